//! Finds the specialised code for each process that is spawned while simulation runs, and notes the
//! entries of all.
//!
//! The listener runs on a process's stack, in the middle of the model's code. It allocates nothing
//! and leaves `errno` alone.

use crate::guard::{catching_panics, keeping_errno};
use std::sync::Mutex;
use tweto_protocol::Address;
use tweto_protocol::observation::{CAPTURED_FUNCTORS, CAPTURED_WORDS};

/// Entries beyond this many run natively, and go unnoted.
const KINDS: usize = 256;

/// The processes that have one entry.
#[derive(Clone, Default)]
pub(crate) struct Kind {
    pub entry: Address,
    pub specialised: Address,
    pub count: usize,
    /// The first words of the first few receivers.
    pub functors: [[u64; CAPTURED_WORDS]; CAPTURED_FUNCTORS],
}

/// In the order of their entries.
static SEEN: Mutex<Vec<Kind>> = Mutex::new(Vec::new());

/// Takes each native entry that has specialised code, with that code.
pub(crate) fn install(pairs: Vec<(Address, Address)>) {
    let mut kinds = Vec::with_capacity(pairs.len() + KINDS);
    let kind = |(entry, specialised)| Kind { entry, specialised, ..Kind::default() };
    kinds.extend(pairs.into_iter().map(kind));
    kinds.sort_by_key(|kind| kind.entry);
    SEEN.lock().into_iter().for_each(|mut seen| *seen = std::mem::take(&mut kinds));
}

pub(crate) fn kinds() -> Vec<Kind> {
    let kinds = SEEN.try_lock().map(|kinds| kinds.clone()).unwrap_or_default();
    kinds.into_iter().filter(|kind| kind.count > 0).collect()
}

pub(crate) extern "C" fn listen(entry: u64, receiver: u64) -> u64 {
    catching_panics(|| note(Address(entry), receiver)).flatten().unwrap_or_default().0
}

fn note(entry: Address, receiver: u64) -> Option<Address> {
    let mut kinds = SEEN.try_lock().ok()?;
    let index = kinds.partition_point(|kind| kind.entry < entry);
    if kinds.get(index).is_none_or(|kind| kind.entry != entry) {
        (kinds.len() < kinds.capacity()).then_some(())?;
        kinds.insert(index, Kind { entry, ..Kind::default() });
    }
    let kind = &mut kinds[index];
    if let Some(words) = kind.functors.get_mut(kind.count) {
        let iov_len = size_of_val(words);
        let to = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len };
        let from = libc::iovec { iov_base: receiver as *mut _, iov_len };
        // SAFETY: the destination is ours. The functor may be shorter, so the kernel reads it.
        keeping_errno(|| unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) });
    }
    kind.count += 1;
    Some(kind.specialised)
}
