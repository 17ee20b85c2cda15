//! Finds the specialised code for each process that is spawned while simulation runs, and notes the
//! entries of all.
//!
//! The listener runs on a process's stack, in the middle of the model's code. It allocates nothing
//! and leaves `errno` alone.

use crate::guard::catching_panics;
use crate::snapshot::memory::read_words;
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
    /// How many of them got the specialised code.
    pub optimized: usize,
    /// The first words of the first few receivers.
    pub functors: [[u64; CAPTURED_WORDS]; CAPTURED_FUNCTORS],
}

/// In the order of their entries.
static SEEN: Mutex<Vec<Kind>> = Mutex::new(Vec::new());

/// Takes each native entry that has specialised code, with that code.
pub(crate) fn install(pairs: Vec<(Address, Address)>) {
    let Ok(mut kinds) = SEEN.lock() else { return };
    kinds.reserve(pairs.len() + KINDS);
    for (entry, specialised) in pairs {
        find(&mut kinds, entry).into_iter().for_each(|kind| kind.specialised = specialised);
    }
}

pub(crate) fn withdraw() {
    let Ok(mut kinds) = SEEN.lock() else { return };
    kinds.iter_mut().for_each(|kind| (kind.specialised, kind.optimized) = (Address::NULL, 0));
}

/// The code for a method that was spawned before there was any.
pub(crate) fn adopt(entry: Address) -> Option<Address> {
    let mut kinds = SEEN.lock().ok()?;
    let kind = kinds.iter_mut().find(|it| it.entry == entry && !it.specialised.is_null())?;
    kind.optimized += 1;
    Some(kind.specialised)
}

/// Adds a kind if there is room.
fn find(kinds: &mut Vec<Kind>, entry: Address) -> Option<&mut Kind> {
    let index = kinds.partition_point(|kind| kind.entry < entry);
    if kinds.get(index).is_none_or(|kind| kind.entry != entry) {
        (kinds.len() < kinds.capacity()).then_some(())?;
        kinds.insert(index, Kind { entry, ..Kind::default() });
    }
    Some(&mut kinds[index])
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
    let kind = find(&mut kinds, entry)?;
    if let Some(words) = kind.functors.get_mut(kind.count) {
        // The functor may be shorter.
        read_words(Address(receiver), words);
    }
    kind.count += 1;
    kind.optimized += usize::from(!kind.specialised.is_null());
    Some(kind.specialised)
}
