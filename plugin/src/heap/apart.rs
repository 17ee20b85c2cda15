//! The plugin's own allocator, which stays out of a `malloc` that the program has replaced. That
//! one may count its calls, never reuse memory, or have little of it.
//!
//! glibc's is no way round, since both may move the program break.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

const PAGE: usize = 4096;
/// Blocks up to this size are rounded to a power of two, and cut from mappings of this size.
const CHUNK: usize = 1 << 16;

unsafe extern "C" {
    fn __libc_malloc(size: usize) -> *mut c_void;
}

struct Apart {
    /// For each power of two, the address of a free block. Its first word is that of the next.
    free: Mutex<[usize; CHUNK.ilog2() as usize + 1]>,
}

#[global_allocator]
static ALLOCATOR: Apart = Apart { free: Mutex::new([0; CHUNK.ilog2() as usize + 1]) };

fn is_glibcs() -> bool {
    // The compiler takes two names for two functions.
    std::hint::black_box(libc::malloc as *const ()) == __libc_malloc as *const ()
}

fn block_size(layout: Layout) -> usize {
    let size = layout.size().max(layout.align()).max(size_of::<usize>());
    if size <= CHUNK { size.next_power_of_two() } else { size }
}

fn map(size: usize) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: a new mapping disturbs nothing.
    let start = unsafe { libc::mmap(null_mut(), size, access, kind, -1, 0) };
    if start == libc::MAP_FAILED { null_mut() } else { start.cast() }
}

// SAFETY: a block is on its list only while it is free, and it is aligned to its size or to a page.
unsafe impl GlobalAlloc for Apart {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = block_size(layout);
        if is_glibcs() {
            // SAFETY: the caller's promises are the same.
            return unsafe { System.alloc(layout) };
        } else if layout.align() > PAGE {
            return null_mut();
        } else if size > CHUNK {
            return map(size);
        }
        let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let first = &mut free[size.ilog2() as usize];
        if *first == 0 {
            *first = map(CHUNK) as usize;
            if *first == 0 {
                return null_mut();
            }
            for block in (*first..*first + CHUNK - size).step_by(size) {
                // SAFETY: the block is in the new mapping, whose last link is zero already.
                unsafe { *(block as *mut usize) = block + size };
            }
        }
        // SAFETY: the block is free, so it holds a link.
        std::mem::replace(first, unsafe { *(*first as *const usize) }) as *mut u8
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let size = block_size(layout);
        // SAFETY: `alloc` made the block in the same way.
        unsafe {
            if is_glibcs() {
                System.dealloc(block, layout);
            } else if size > CHUNK {
                libc::munmap(block.cast(), size);
            } else {
                let mut free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
                *block.cast() = std::mem::replace(&mut free[size.ilog2() as usize], block as usize);
            }
        }
    }

    /// Untouched pages of a large block cost nothing.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same, and the block has that size.
        unsafe {
            if is_glibcs() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() && layout.size() <= CHUNK {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }
}
