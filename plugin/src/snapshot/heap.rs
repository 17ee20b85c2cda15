//! The extents of the blocks in glibc's main heap.
//!
//! Each block starts with its size, and the last one ends at the program break. The blocks are
//! believed only if the chain of sizes lands exactly there and glibc owns the whole range, so with
//! another allocator the heap simply stays one object.

use super::usage;
use std::fs::File;
use std::os::unix::fs::FileExt;
use tweto_protocol::{Address, Span};

const ALIGNMENT: u64 = 16;
/// From the start of a block to the memory that malloc returns.
const HEADER: u64 = 16;
const WINDOW: u64 = 1 << 16;
/// After a block of this size, only the next header is read, since more such blocks often follow.
const LARGE_BLOCK: u64 = 1 << 13;

pub(crate) struct Heap {
    start: Address,
    end: Address,
    /// One bit for each aligned position: whether a block starts there.
    starts: Vec<u64>,
}

impl Heap {
    /// `memory` is /proc/self/mem.
    pub fn index(mapping: Address, memory: &File) -> Option<Heap> {
        // SAFETY: the call changes nothing.
        let (end, owned) = (unsafe { libc::sbrk(0) } as u64, usage::of_malloc().heap_bytes);
        let size = end.checked_sub(mapping.0).filter(|&size| size <= owned)?;
        let mut starts = vec![0u64; (size / ALIGNMENT / 64 + 1) as usize];
        let mut window = vec![0u8; WINDOW as usize];
        let (mut block, mut loaded, mut ahead) = (mapping.0, 0..0, WINDOW);
        while block < end {
            if !loaded.contains(&block) {
                loaded = block..end.min(block + ahead);
                memory.read_exact_at(&mut window[..(loaded.end - block) as usize], block).ok()?;
            }
            let size = window.get((block - loaded.start) as usize + 8..)?.first_chunk()?;
            let size = u64::from_le_bytes(*size) & !1;
            if size < 2 * ALIGNMENT || !size.is_multiple_of(ALIGNMENT) {
                return None;
            }
            let position = ((block - mapping.0) / ALIGNMENT) as usize;
            *starts.get_mut(position / 64)? |= 1 << (position % 64);
            block = block.checked_add(size)?;
            ahead = if size >= LARGE_BLOCK { HEADER } else { WINDOW.min(2 * ahead) };
        }
        (block == end).then_some(Heap { start: mapping + HEADER, end: Address(end), starts })
    }

    /// From where the user's memory starts to where the next block's does, which keeps a pointer
    /// just past an array with that array.
    pub fn block(&self, address: Address) -> Option<Span> {
        if !(self.start..self.end).contains(&address) {
            return None;
        }
        let position = ((address.0 - self.start.0) / ALIGNMENT) as usize;
        let (word, up_to_here) = (position / 64, u64::MAX >> (63 - position % 64));
        let masked = |index: usize, mask: u64| {
            Some((index, self.starts[index] & if index == word { mask } else { u64::MAX }))
                .filter(|&(_, bits)| bits != 0)
        };
        let at = |index: usize, bit: u32| self.start + (index as u64 * 64 + bit as u64) * ALIGNMENT;
        let (index, bits) = (0..=word).rev().find_map(|index| masked(index, up_to_here))?;
        let next = (word..self.starts.len()).find_map(|index| masked(index, !up_to_here));
        Some(Span {
            start: at(index, bits.ilog2()),
            end: next.map_or(self.end, |(index, bits)| at(index, bits.trailing_zeros())),
        })
    }
}
