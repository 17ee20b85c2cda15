//! The plugin's allocator, which stays out of the program's `malloc`.
//!
//! A program can see the order of its blocks' addresses, so neither its heap nor the gaps between
//! its mappings may change. These mappings therefore lie far below all others.

use crate::way_out;
use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
/// Blocks up to this size are rounded to a power of two, and cut from mappings of this size.
const CHUNK: usize = 1 << 16;
const CLASSES: usize = CHUNK.ilog2() as usize + 1;
/// From the loader down to the first mapping. `bridge/runtime/own_memory.h` goes half as far.
const DISTANCE: usize = 1 << 40;

/// Follows the blocks of each mapping, and leads to that of the one mapped before.
#[derive(Clone, Copy)]
struct Trailer {
    earlier: *mut Trailer,
    size: usize,
}

/// The blocks of one size.
#[derive(Clone, Copy)]
struct Class {
    /// The address of a free block, or zero. Its first word is that of the next.
    free: usize,
    /// The part of the latest chunk that has never been used.
    fresh: usize,
    end: usize,
}

struct State {
    classes: [Class; CLASSES],
    latest: *mut Trailer,
    is_closed: bool,
}

// SAFETY: the mappings belong to no thread.
unsafe impl Send for State {}

struct Allocator(Mutex<State>);

#[global_allocator]
static ALLOCATOR: Allocator = Allocator::new();
/// How much of the distant addresses has been handed out. None is used twice.
static USED: AtomicUsize = AtomicUsize::new(0);

/// Leaves distant addresses to so many earlier copies of the plugin.
pub(crate) fn pass_over(copies: usize) {
    const SHARE: usize = 1 << 33;
    USED.fetch_add(copies * SHARE, Relaxed);
}

/// The mappings that existed at some moment. The latest must be a chunk, which stays.
#[derive(Clone, Copy)]
pub(crate) struct Mark(*mut Trailer);

pub(crate) fn mark() -> Mark {
    let state = ALLOCATOR.lock();
    Mark(state.trailers().find(|&(_, size)| size == CHUNK).map_or(null_mut(), |(at, _)| at))
}

/// Gives back all that was mapped after `mark`. Nothing is allocated afterwards.
///
/// # Safety
/// No block from after the mark may be used again.
pub(crate) unsafe fn close(mark: Mark) {
    let mut state = ALLOCATOR.lock();
    state.is_closed = true;
    while !state.latest.is_null() && state.latest != mark.0 {
        let latest = state.latest;
        // SAFETY: by the caller's promise.
        unsafe { state.unmap(latest) };
    }
}

pub(crate) fn mapped_bytes() -> usize {
    ALLOCATOR.lock().trailers().map(|(_, size)| size + PAGE).sum()
}

/// Whether `address` is among the distant mappings of the plugin.
pub(crate) fn is_distant(address: usize) -> bool {
    first_address().is_some_and(|first| (first..first + USED.load(Relaxed)).contains(&address))
}

fn first_address() -> Option<usize> {
    // SAFETY: getauxval has no preconditions.
    let loader = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    (loader > 2 * DISTANCE).then(|| loader - DISTANCE)
}

/// The program may have an `mmap` of its own, so this asks the system, which ignores a hint that it
/// cannot use.
pub(crate) fn map_pages(size: usize) -> Option<*mut u8> {
    let size = size.checked_next_multiple_of(PAGE).filter(|&size| size < DISTANCE / 4)?;
    let hint = first_address().map_or(0, |first| first + USED.fetch_add(size, Relaxed));
    let access = i64::from(libc::PROT_READ | libc::PROT_WRITE);
    let kind = i64::from(libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: a new mapping disturbs nothing.
    let start = unsafe { libc::syscall(libc::SYS_mmap, hint, size, access, kind, -1i64, 0i64) };
    // Starting a large design would otherwise spend a third of its time on page faults.
    if start != -1 && size >= HUGE_PAGE {
        // SAFETY: the mapping is ours, and the advice changes no content.
        unsafe { libc::syscall(libc::SYS_madvise, start, size, i64::from(libc::MADV_HUGEPAGE)) };
    }
    (start != -1).then_some(start as *mut u8)
}

/// # Safety
/// The pages must be from `map_pages`, and unused.
pub(crate) unsafe fn unmap_pages(start: *mut u8, size: usize) {
    // SAFETY: by the caller's promise.
    unsafe { libc::syscall(libc::SYS_munmap, start, size) };
}

fn block_size(layout: Layout) -> usize {
    let size = layout.size().max(layout.align()).max(size_of::<usize>());
    if size <= CHUNK {
        size.next_power_of_two()
    } else {
        size.next_multiple_of(align_of::<Trailer>())
    }
}

impl State {
    /// With the size of their blocks, the latest first.
    fn trailers(&self) -> impl Iterator<Item = (*mut Trailer, usize)> {
        let mut next = self.latest;
        std::iter::from_fn(move || {
            // SAFETY: each trailer on the list is mapped.
            let Trailer { earlier, size } = *unsafe { next.as_ref() }?;
            Some((std::mem::replace(&mut next, earlier), size))
        })
    }

    fn map(&mut self, size: usize) -> Option<usize> {
        let start = map_pages(size + size_of::<Trailer>())? as usize;
        let trailer = (start + size) as *mut Trailer;
        // SAFETY: the mapping has room for it.
        unsafe { trailer.write(Trailer { earlier: self.latest, size }) };
        self.latest = trailer;
        Some(start)
    }

    /// # Safety
    /// The trailer must be on the list, and its blocks unused.
    unsafe fn unmap(&mut self, trailer: *mut Trailer) {
        let mut link = &raw mut self.latest;
        // SAFETY: by the caller's promise.
        unsafe {
            while *link != trailer {
                link = &raw mut (**link).earlier;
            }
            let Trailer { earlier, size } = *trailer;
            *link = earlier;
            unmap_pages(trailer.cast::<u8>().sub(size), size + size_of::<Trailer>());
        }
    }

    fn take(&mut self, size: usize) -> Option<usize> {
        if self.is_closed {
            return None;
        } else if size > CHUNK {
            return self.map(size);
        }
        let index = size.ilog2() as usize;
        let Class { free, mut fresh, mut end } = self.classes[index];
        if free != 0 {
            // SAFETY: the block is free, so it holds a link.
            self.classes[index].free = unsafe { *(free as *const usize) };
            return Some(free);
        }
        if fresh == end {
            fresh = self.map(CHUNK)?;
            end = fresh + CHUNK;
        }
        self.classes[index] = Class { free, fresh: fresh + size, end };
        Some(fresh)
    }
}

impl Allocator {
    const fn new() -> Self {
        let classes = [Class { free: 0, fresh: 0, end: 0 }; CLASSES];
        Allocator(Mutex::new(State { classes, latest: null_mut(), is_closed: false }))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

// SAFETY: a block is on its list only while it is free, and it is aligned to its size or to a page.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = (layout.align() <= PAGE).then(|| self.lock().take(block_size(layout)));
        block.flatten().map(|block| block as *mut u8).unwrap_or_else(|| {
            // Rust would end the program.
            way_out::abandon();
            null_mut()
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (size, mut state) = (block_size(layout), self.lock());
        if state.is_closed {
            return;
        }
        // SAFETY: `alloc` made the block in the same way.
        unsafe {
            if size > CHUNK {
                state.unmap(block.add(size).cast());
            } else {
                let free = &mut state.classes[size.ilog2() as usize].free;
                *block.cast() = std::mem::replace(free, block as usize);
            }
        }
    }

    /// Untouched pages of a large block cost nothing.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same, and the block has that size.
        unsafe {
            let block = self.alloc(layout);
            if !block.is_null() && layout.size() <= CHUNK {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_apart_and_large_ones_are_given_back() {
        let allocator = Allocator::new();
        let sizes = [1, 24, 4096, CHUNK, CHUNK + 1, 3 * CHUNK].repeat(20);
        let layouts = sizes.iter().map(|&size| Layout::from_size_align(size, 64).unwrap());
        // SAFETY: each block is used within its size, and freed once.
        unsafe {
            let blocks: Vec<_> = layouts.map(|it| (allocator.alloc_zeroed(it), it)).collect();
            for (fill, &(block, layout)) in (1..).zip(&blocks) {
                assert!((block as usize).is_multiple_of(64) && *block == 0);
                block.write_bytes(fill, layout.size());
            }
            for (fill, &(block, layout)) in (1..).zip(&blocks) {
                assert!(
                    std::slice::from_raw_parts(block, layout.size()).iter().all(|&b| b == fill)
                );
                allocator.dealloc(block, layout);
            }
        }
        assert!(allocator.lock().trailers().all(|(_, size)| size == CHUNK));
    }
}
