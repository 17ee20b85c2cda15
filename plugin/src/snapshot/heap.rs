//! The extents of the blocks in glibc's main heap.
//!
//! Each block starts with its size, and the last one ends at the program break. The blocks are
//! believed only if the chain of sizes lands exactly there and glibc owns the whole range, so with
//! another allocator the heap simply stays one object.

use super::usage;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::{Address, Span};

const ALIGNMENT: u64 = 16;
/// From the start of a block to the memory that malloc returns.
const HEADER: u64 = 16;

pub(crate) struct Heap {
    start: Address,
    end: Address,
    /// One bit for each aligned position: whether a block starts there.
    starts: Vec<u64>,
}

impl Heap {
    /// From the start of its `mapping` to the program break, if glibc owns all of that.
    pub fn extent(mapping: Address) -> Option<Span> {
        // SAFETY: the call changes nothing.
        let (end, owned) = (unsafe { libc::sbrk(0) } as u64, usage::of_malloc().heap_bytes);
        end.checked_sub(mapping.0)
            .filter(|&size| size <= owned)
            .map(|size| Span::new(mapping, size))
    }

    pub fn index(extent: Span, memory: &dyn Memory) -> Option<Heap> {
        let (mapping, end) = (extent.start, extent.end.0);
        let mut starts = vec![0u64; (extent.size() / ALIGNMENT / 64 + 1) as usize];
        let mut block = mapping.0;
        while block < end {
            let size = memory.integer(Address(block + 8), 8)? & !1;
            if size < 2 * ALIGNMENT || !size.is_multiple_of(ALIGNMENT) {
                return None;
            }
            let position = ((block - mapping.0) / ALIGNMENT) as usize;
            *starts.get_mut(position / 64)? |= 1 << (position % 64);
            block = block.checked_add(size)?;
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
