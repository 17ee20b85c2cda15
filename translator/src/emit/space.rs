//! The memory that holds one interpreter's machine code, and the way into and out of that code.

use super::registers::{SAVED_BYTES, SLOTS};
use super::x86::{
    Arithmetic, Assembler, Operand, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP, Register,
};
use crate::budget::AREA;
use rustc_hash::FxHashMap;

/// The steps that are left before the code must return.
pub(super) const FUEL: Register = 14;
/// These hold `Space::bases`.
pub(super) const BASES: [Register; 2] = [15, 13];
const SAVED: [Register; 5] = [RBX, 12, 13, 14, 15];
const PUSH: &[u8] = &[0x50];
const POP: &[u8] = &[0x58];
/// The table for computed jumps has an entry for each value of the counter's lowest 16 bits.
const TABLE: usize = 4 << 16;

pub const SPACE: usize = 3 * AREA;

/// Why translated code has returned.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u64)]
pub(crate) enum Outcome {
    /// It knows of no trace that starts at the counter.
    Missed,
    /// None of those that start there fits.
    Failed,
    /// Its fuel or the quantum is about to end.
    Due,
}

#[repr(C)]
struct Returned(Outcome, i64);

pub(crate) struct Space {
    /// The areas follow one another from here. The one for constants starts with the table.
    start: u64,
    pub(super) hot: u64,
    pub(super) cold: u64,
    constants: u64,
    known_constants: FxHashMap<u128, u64>,
    /// Addresses that the code reaches most others from: the counter's, and one of guest code.
    pub(super) bases: [u64; 2],
    /// Where each [`Outcome`] returns. The first is at `start`, to which an empty entry of the table leads.
    leaves: [u64; 3],
    entry: u64,
}

impl Space {
    /// # Safety
    /// `start` must have [`SPACE`] zeroed bytes that can be written and run, for good.
    pub unsafe fn new(start: u64) -> Space {
        let mut code = Assembler::at(start);
        let leaves = [Outcome::Missed, Outcome::Failed, Outcome::Due].map(|outcome| {
            let leave = code.here();
            code.set(RAX, outcome as u64);
            code.load(8, RDX, Operand::Register(FUEL));
            code.address_of(8, RSP, Operand::Memory(RBP, None, -SAVED_BYTES));
            SAVED.iter().rev().chain(&[RBP]).for_each(|&it| code.short(4, POP, it));
            code.put(&[0xc3]);
            leave
        });
        // The frame pointer lets a debugger find the caller.
        let entry = code.here();
        code.short(4, PUSH, RBP);
        code.load(8, RBP, Operand::Register(RSP));
        SAVED.iter().for_each(|&it| code.short(4, PUSH, it));
        code.with_number(8, Arithmetic::Subtract, Operand::Register(RSP), 8 * SLOTS as u64);
        for (to, from) in [(FUEL, RSI), (BASES[0], RDX), (BASES[1], RCX)] {
            code.load(8, to, Operand::Register(from));
        }
        code.jump_to(RDI);
        let (hot, cold, constants, known_constants, bases) = Default::default();
        let mut space =
            Space { start, hot, cold, constants, known_constants, bases, leaves, entry };
        space.write(start, &code.bytes);
        space.clear();
        space
    }

    /// Drops every trace.
    pub fn clear(&mut self) {
        const ROUTINES: u64 = 256;
        if self.constants != 0 {
            self.write(self.table(), &vec![0; TABLE]);
        }
        (self.hot, self.cold) = (self.start + ROUTINES, self.start + AREA as u64);
        (self.constants, self.bases) = (self.table() + TABLE as u64, [0; 2]);
        self.known_constants.clear();
    }

    /// Whether there is no room for the longest trace.
    pub fn is_full(&self) -> bool {
        let mut areas = [self.hot, self.cold, self.constants].into_iter().zip(1..);
        areas.any(|(used, number)| self.start + number * AREA as u64 - used < AREA as u64 / 8)
    }

    pub(super) fn table(&self) -> u64 {
        self.start + 2 * AREA as u64
    }

    pub(super) fn leave(&self, outcome: Outcome) -> u64 {
        self.leaves[outcome as usize]
    }

    /// The address of an aligned copy of `bits`.
    pub(super) fn constant(&mut self, bits: u128) -> u64 {
        let address = *self.known_constants.entry(bits).or_insert(self.constants);
        if address == self.constants {
            self.write(address, &bits.to_le_bytes());
            self.constants += 16;
        }
        address
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) {
        let area = |address: u64| (address - self.start) / AREA as u64;
        assert!(area(address) < 3 && area(address) == area(address + bytes.len() as u64));
        // SAFETY: it lies within the space, and no code runs meanwhile.
        unsafe { (address as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// Makes the jump whose distance lies at `place` go to `target`.
    pub fn link(&mut self, place: u64, target: u64) {
        self.write(place, &(target.wrapping_sub(place + 4) as u32).to_le_bytes());
    }

    /// Makes the trace that starts at `entry` go straight to the jump at `place`.
    pub fn bypass(&mut self, entry: u64, place: u64) {
        let mut code = Assembler::at(entry);
        code.jump(place - 1);
        self.write(entry, &code.bytes);
    }

    /// Sends computed jumps to `counter` to a trace's `checked` entry.
    pub fn list(&mut self, counter: u64, checked: u64) {
        let place = self.table() + 4 * (counter & 0xffff);
        self.write(place, &((checked - self.start) as u32).to_le_bytes());
    }

    /// Returns how many steps have run, too.
    ///
    /// # Safety
    /// `entry` must be that of a trace, whose counter and settings have their values.
    pub unsafe fn run(&self, entry: u64, fuel: u64) -> (Outcome, u64) {
        // SAFETY: `new` wrote such a function there, and the rest is the caller's promise.
        let Returned(outcome, left) = unsafe {
            let enter: extern "C" fn(u64, u64, u64, u64) -> Returned =
                std::mem::transmute(self.entry as *const u8);
            enter(entry, fuel, self.bases[0], self.bases[1])
        };
        (outcome, fuel.wrapping_sub(left as u64))
    }
}
