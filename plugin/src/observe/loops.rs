//! Notes the loops that each thread goes round, and chooses where it is to switch over.
//!
//! `note` runs on a thread's stack, and allocates nothing.

use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tweto_protocol::Address;
use tweto_protocol::transfers::{MOST_STEADY, Place, RunningThread, Sighting};

/// Pairs of a thread and a loop. Any more go unnoted.
const ROOM: usize = 7000;
/// The optimiser gets so many of a thread's loops to choose from.
const CHOICES: usize = 4;

pub(crate) struct Visit {
    pub flag: Address,
    /// An address in the frame of the loop's function.
    pub frame: Address,
    pub place: Place,
    pub steady: [Address; MOST_STEADY],
}

struct Visits {
    common: Visit,
    receiver: Address,
    count: u64,
}

static ARE_NOTED: AtomicBool = AtomicBool::new(false);
static SEEN: Mutex<Option<FxHashMap<(u64, Address), Visits>>> = Mutex::new(None);

pub(crate) fn are_noted() -> bool {
    ARE_NOTED.load(Relaxed)
}

pub(crate) fn set_noted(are_noted: bool) {
    if let Some(mut seen) = SEEN.try_lock().ok().filter(|_| are_noted) {
        seen.get_or_insert_with(|| FxHashMap::with_capacity_and_hasher(ROOM, Default::default()));
    }
    ARE_NOTED.store(are_noted, Relaxed);
}

pub(crate) fn note(visit: Visit, thread: u64, receiver: Address) -> Option<()> {
    let mut seen = are_noted().then(|| SEEN.try_lock().ok())??;
    let seen = seen.as_mut()?;
    if let Some(Visits { common, count, .. }) = seen.get_mut(&(thread, visit.flag)) {
        *count += 1;
        common.frame = common.frame.max(visit.frame);
        let pairs = common.steady.iter_mut().zip(visit.steady);
        pairs.filter(|(old, new)| **old != *new).for_each(|(old, _)| *old = Address::NULL);
    } else if seen.len() < ROOM {
        seen.insert((thread, visit.flag), Visits { common: visit, receiver, count: 1 });
    }
    Some(())
}

/// A thread does best to leave from the outermost loop that still goes round, since all that it
/// calls from there is specialised too. With a `seed`, a test gets any loop that was reached.
pub(crate) fn choose(
    unit_of: fn(Address) -> Option<usize>,
    seed: Option<u64>,
) -> Vec<RunningThread> {
    let seen = SEEN.try_lock().ok().and_then(|mut seen| seen.take()).unwrap_or_default();
    let mut threads = BTreeMap::<_, Vec<Visit>>::new();
    for ((thread, _), visits) in seen.into_iter().filter(|it| it.1.count > 1 || seed.is_some()) {
        threads.entry((visits.receiver, thread)).or_default().push(visits.common);
    }
    let describe = |((receiver, _), mut visits): (_, Vec<Visit>)| {
        visits.sort_by_key(|it| (Reverse(it.frame), it.place.depth(), it.flag));
        let first = seed.unwrap_or(0) as usize % visits.len();
        visits.rotate_left(first);
        let loops = visits.into_iter().filter_map(|Visit { flag, place, steady, .. }| {
            Some(Sighting { flag, unit: unit_of(flag)?, place, steady })
        });
        RunningThread { receiver, loops: loops.take(CHOICES).collect() }
    };
    threads.into_iter().map(describe).collect()
}
