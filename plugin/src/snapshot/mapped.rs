//! The extents of the large blocks that glibc maps one by one, and the kernel then merges.
//!
//! Each starts on a page with a header that gives its size. Data could imitate one, so the blocks
//! are believed only if their number and total size are exactly what glibc reports.

use super::usage;
use std::fs::File;
use std::os::unix::fs::FileExt;
use tweto_protocol::{Address, Span};

const PAGE: u64 = 4096;
const IS_MAPPED: u64 = 2;
/// Pages of other anonymous memory to step over, in all.
const STRAY_PAGES: usize = 2048;

/// The blocks in `anonymous`, in order, or none. `memory` is /proc/self/mem.
pub(crate) fn blocks(anonymous: &[Span], memory: &File) -> Vec<Span> {
    let claimed = usage::of_malloc();
    let (mut found, mut strays) = (Vec::new(), 0);
    for mapping in anonymous {
        let mut at = mapping.start;
        while at < mapping.end && found.len() < claimed.mapped_blocks && strays < STRAY_PAGES {
            match block_at(at, memory).filter(|&block| mapping.covers(block)) {
                Some(block) => {
                    found.push(block);
                    at = block.end;
                }
                None => (at, strays) = (at + PAGE, strays + 1),
            }
        }
    }
    let total: u64 = found.iter().map(|block| block.size()).sum();
    if found.len() == claimed.mapped_blocks && total == claimed.mapped_bytes {
        found
    } else {
        Vec::new()
    }
}

fn block_at(start: Address, memory: &File) -> Option<Span> {
    let mut header = [0; 16];
    memory.read_exact_at(&mut header, start.0).ok()?;
    let header = u128::from_le_bytes(header);
    let (before, size) = (header as u64, (header >> 64) as u64);
    (before == 0 && size > PAGE && size % PAGE == IS_MAPPED)
        .then(|| Span::new(start, size - IS_MAPPED))
}
