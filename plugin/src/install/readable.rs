//! Tells whether some pages can still be read, without a fault and usually without a system call.

use crate::allocator::PAGE;
use crate::snapshot::mappings::Mappings;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tweto_protocol::{Address, Span};

/// What it costs to ask the kernel, in nanoseconds: for the call, and for each page.
const CALL_COST: u64 = 500;
const PAGE_COST: u64 = 100;
const BATCH: usize = 32;

/// How often the program has protected, unmapped or replaced pages.
static CHANGES: AtomicU64 = AtomicU64::new(1);

pub(crate) fn note_change() {
    CHANGES.fetch_add(1, Relaxed);
}

/// Memory that stays readable unless `note_change` is called.
#[derive(Default)]
pub(crate) struct Lasting {
    permanent: Vec<Span>,
    /// From here up to the program break.
    heap: Option<Address>,
}

impl Lasting {
    pub fn of(mappings: &Mappings) -> Lasting {
        let permanent = mappings.permanent.iter().chain(&mappings.stack).copied().collect();
        Lasting { permanent, heap: mappings.heap.map(|heap| heap.start) }
    }
}

#[derive(Default)]
pub(crate) struct Pages {
    lasting: Vec<u64>,
    heap_end: u64,
    /// Such as those of a large block, which `free` unmaps unheard.
    fragile: Vec<u64>,
    /// `CHANGES` when the kernel last read the lasting ones.
    checked_at: u64,
}

fn program_break() -> u64 {
    // SAFETY: sbrk(0) changes nothing.
    unsafe { libc::sbrk(0) as u64 }
}

impl Pages {
    /// The addresses have just been read. `in_use` is one that is valid whenever `check` is called.
    pub fn of(lasting: &Lasting, in_use: u64, addresses: impl Iterator<Item = u64>) -> Pages {
        let page = |address: u64| address & !(PAGE as u64 - 1);
        let mut all: Vec<_> = addresses.map(page).filter(|&it| it != page(in_use)).collect();
        all.sort_unstable();
        all.dedup();
        let heap = lasting.heap.map_or(0..0, |start| start.0..program_break());
        let heap_end = all.iter().rfind(|page| heap.contains(page)).map_or(0, |page| page + 1);
        let lasts = |page: &u64| {
            heap.contains(page) || lasting.permanent.iter().any(|it| it.contains(Address(*page)))
        };
        let (lasting, fragile) = all.into_iter().partition(lasts);
        Pages { lasting, heap_end, fragile, checked_at: 0 }
    }

    /// If all can be read, what it has cost to find that out. It may change `errno`.
    pub fn check(&mut self) -> Option<u64> {
        (self.heap_end <= program_break()).then_some(())?;
        let changes = CHANGES.load(Relaxed);
        let cost = if changes == self.checked_at { 0 } else { ask_kernel(&self.lasting)? };
        self.checked_at = changes;
        Some(cost + ask_kernel(&self.fragile)?)
    }
}

fn ask_kernel(pages: &[u64]) -> Option<u64> {
    pages.chunks(BATCH).try_fold(0, |cost, pages| {
        let mut bytes = [0u8; BATCH];
        let to = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: pages.len() };
        let mut from = [to; BATCH];
        for (part, &page) in from.iter_mut().zip(pages) {
            *part = libc::iovec { iov_base: page as *mut _, iov_len: 1 };
        }
        let count = pages.len() as u64;
        // SAFETY: the destination is `bytes`, and the kernel checks the sources.
        let read =
            unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, from.as_ptr(), count, 0) };
        (read as u64 == count).then_some(cost + CALL_COST + PAGE_COST * count)
    })
}
