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
/// An inner loop is noted for this many rounds of one thread in each window.
const INNER_ROUNDS: u64 = 128;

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
    /// The thread has been seen to go round a loop further out.
    is_inner: bool,
}

impl Visit {
    /// Least for a thread's outermost loop.
    fn rank(&self) -> (Reverse<Address>, u8) {
        (Reverse(self.frame), self.place.depth())
    }
}

/// By thread and flag.
type Seen = FxHashMap<(u64, Address), Visits>;

static ARE_NOTED: AtomicBool = AtomicBool::new(false);
static SEEN: Mutex<Option<Seen>> = Mutex::new(None);

pub(crate) fn are_noted() -> bool {
    ARE_NOTED.load(Relaxed)
}

pub(crate) fn set_noted(are_noted: bool) {
    if let Some(mut seen) = SEEN.try_lock().ok().filter(|_| are_noted) {
        seen.get_or_insert_with(|| FxHashMap::with_capacity_and_hasher(ROOM, Default::default()));
    }
    ARE_NOTED.store(are_noted, Relaxed);
}

/// Returns whether enough has been seen of this loop for the rest of the window.
pub(crate) fn note(visit: Visit, thread: u64, receiver: Address) -> bool {
    let seen = are_noted().then(|| SEEN.try_lock().ok()).flatten();
    seen.and_then(|mut seen| Some(add(seen.as_mut()?, visit, thread, receiver))).unwrap_or(false)
}

fn add(seen: &mut Seen, visit: Visit, thread: u64, receiver: Address) -> bool {
    let key = (thread, visit.flag);
    let Some(Visits { common, count, is_inner, .. }) = seen.get_mut(&key) else {
        if seen.len() < ROOM {
            seen.insert(key, Visits { common: visit, receiver, count: 1, is_inner: false });
        }
        return false;
    };
    *count += 1;
    common.frame = common.frame.max(visit.frame);
    let pairs = common.steady.iter_mut().zip(visit.steady);
    pairs.filter(|(old, new)| **old != *new).for_each(|(old, _)| *old = Address::NULL);
    if *count % INNER_ROUNDS != 0 {
        return false;
    }
    // The search is long, so a thread's outermost loop makes it less and less often.
    if *is_inner || !count.is_power_of_two() {
        return *is_inner;
    }
    let rank = common.rank();
    let mut own = seen.iter().filter(|(key, it)| key.0 == thread && it.count > 1);
    let is_inner = own.any(|(_, it)| it.common.rank() < rank);
    seen.entry(key).and_modify(|it| it.is_inner = is_inner);
    is_inner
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
        visits.sort_by_key(|it| (it.rank(), it.flag));
        let first = seed.unwrap_or(0) as usize % visits.len();
        visits.rotate_left(first);
        let loops = visits.into_iter().filter_map(|Visit { flag, place, steady, .. }| {
            Some(Sighting { flag, unit: unit_of(flag)?, place, steady })
        });
        RunningThread { receiver, loops: loops.take(CHOICES).collect() }
    };
    threads.into_iter().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In how many of a thousand rounds enough had been seen.
    fn go_round(seen: &mut Seen, thread: u64, flag: u64, frame: u64) -> usize {
        let (flag, frame, steady) = (Address(flag), Address(frame), [Address::NULL; MOST_STEADY]);
        let visit = || Visit { flag, frame, place: Place(0x10), steady };
        (0..1000).filter(|_| add(seen, visit(), thread, Address::NULL)).count()
    }

    #[test]
    fn only_an_inner_loop_is_ever_seen_enough() {
        let seen = &mut Seen::default();
        assert_eq!(go_round(seen, 1, 7, 0x9000), 0);
        assert_eq!(go_round(seen, 1, 8, 0x8000), 1000 / INNER_ROUNDS as usize);
        assert_eq!(go_round(seen, 1, 7, 0x9000), 0);
        assert_eq!(go_round(seen, 2, 8, 0x4000), 0, "it is this thread's outermost");
    }
}
