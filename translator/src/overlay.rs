//! Reads the model's memory, as it is or as it would be after the steps that have been followed.

use crate::machine::LOCALS;
use rustc_hash::FxHashMap;

/// # Safety
/// The `size` bytes, which are at most eight, must be readable.
pub(crate) unsafe fn read(address: u64, size: u8) -> u64 {
    // SAFETY: by the caller's promise.
    unsafe {
        match size {
            1 => (address as *const u8).read().into(),
            2 => (address as *const u16).read_unaligned().into(),
            4 => (address as *const u32).read_unaligned().into(),
            _ => (address as *const u64).read_unaligned(),
        }
    }
}

/// For each aligned group of eight bytes: a mask of those that have been written, and their values.
#[derive(Default)]
pub(crate) struct Overlay(FxHashMap<u64, [u64; 2]>);

/// The two groups that so many bytes at `address` can touch, each with its part of `bits`.
fn spread(address: u64, size: u8, bits: u64) -> impl Iterator<Item = (u64, u32, [u64; 2])> {
    let shift = 8 * (address % 8) as u32;
    let wide = [u64::MAX >> (64 - 8 * size), bits].map(|it| u128::from(it) << shift);
    let half = move |half: u32| {
        (address / 8 + u64::from(half), 64 * half, wide.map(|it| (it >> (64 * half)) as u64))
    };
    (0..2).map(half).filter(|it| it.2[0] != 0)
}

impl Overlay {
    /// The loop is about to make the same access, so it cannot fault unless that one does.
    pub fn read(&self, address: u64, size: u8) -> u64 {
        // SAFETY: as above.
        let real = if address >= LOCALS { 0 } else { unsafe { read(address, size) } };
        let merged = spread(address, size, real).map(|(group, place, [wanted, real])| {
            let [mask, written] = self.0.get(&group).copied().unwrap_or_default();
            u128::from(real & !mask | written & mask & wanted) << place
        });
        (merged.sum::<u128>() >> (8 * (address % 8))) as u64
    }

    pub fn write(&mut self, address: u64, size: u8, value: u64) {
        for (group, _, [new, bits]) in spread(address, size, value) {
            let [mask, written] = self.0.entry(group).or_default();
            (*mask, *written) = (*mask | new, *written & !new | bits & new);
        }
    }
}
