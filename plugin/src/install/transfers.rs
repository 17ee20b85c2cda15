//! Lets running threads into their continuations: see [`tweto_protocol::transfers`].
//!
//! `at_loop` runs on a thread's stack, in the middle of the model's code. It allocates nothing and
//! leaves `errno` alone.

use crate::guard::catching_panics;
use crate::observe::{loops, probes};
use crate::snapshot::images;
use crate::snapshot::memory::read_words;
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use tweto_protocol::manifest::Transfer;
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::transfers::{MOST_STEADY, Place};
use tweto_protocol::{Address, Span};

/// A point is closed after turning threads away this many times in a row.
const MOST_REFUSALS: u32 = 1 << 20;
/// Room for threads that are spawned during the run. Any more stay native.
const SPAWNED_THREADS: usize = 4096;

/// A flag's value if it is set only for noting. The companion's requests set it to one.
const FOR_NOTING: u8 = 2;

struct Point {
    /// Each with its code.
    ways: Vec<(Transfer<Address>, Address)>,
    refusals: u32,
}

#[derive(Default)]
struct Transfers {
    /// The flags of each unit that has some, with the unit's index.
    flags: Vec<(Span, usize)>,
    open: FxHashMap<Address, Point>,
    /// By thread.
    moved: FxHashMap<u64, Move>,
}

#[derive(Default)]
struct Move {
    /// The native frame that it left, unless it has been handed back.
    frame: Option<Address>,
    /// Its flag and its index among that point's ways, unless newer code has come since.
    way: Option<(Address, usize)>,
}

static TRANSFERS: Mutex<Option<Transfers>> = Mutex::new(None);

fn with<T>(action: impl FnOnce(&mut Transfers) -> T) -> Option<T> {
    TRANSFERS.try_lock().ok()?.as_mut().map(action)
}

/// Points each unit at the runtime's `hook`, after which any flag may be set. Returns the flags.
pub(crate) fn connect(snapshot: &Snapshot, memory: &dyn Memory, hook: Address) -> Vec<Span> {
    let Ok(mut transfers) = TRANSFERS.lock() else { return Vec::new() };
    let transfers = transfers.get_or_insert_with(|| {
        let mut flags = Vec::new();
        for (index, unit) in snapshot.units.iter().enumerate() {
            let found = probes::flags_of(unit, &snapshot.images[unit.image], memory);
            flags.extend(found.filter(|span| span.size() > 0).map(|span| (span, index)));
        }
        for (span, _) in &flags {
            // SAFETY: the word before a unit's flags is its hook.
            unsafe { (span.start.offset(-8).0 as *mut u64).write_volatile(hook.0) };
        }
        Transfers { flags, ..Transfers::default() }
    });
    transfers.flags.iter().map(|&(span, _)| span).collect()
}

pub(crate) fn unit_of(flag: Address) -> Option<usize> {
    with(|transfers| Some(transfers.flags.iter().find(|it| it.0.contains(flag))?.1)).flatten()
}

/// Takes each continuation with its code. `threads` is how many the design has.
pub(crate) fn install(ways: Vec<(Transfer<Address>, Address)>, threads: usize) {
    with(|transfers| {
        transfers.moved.reserve(threads + SPAWNED_THREADS);
        transfers.moved.values_mut().for_each(|it| it.way = None);
        transfers.open.clear();
        for way in ways {
            let fresh = || Point { ways: Vec::new(), refusals: 0 };
            transfers.open.entry(way.0.flag).or_insert_with(fresh).ways.push(way);
        }
    });
    set_flags();
}

/// Leaves just those points on that are wanted: all while loops are being noted, and any that has
/// a continuation.
pub(crate) fn set_flags() {
    let (is_loaded, all) = (images::still_loaded(), loops::are_noted());
    with(|transfers| {
        for &(span, _) in transfers.flags.iter().filter(|(span, _)| is_loaded(span.start)) {
            for flag in (span.start.0..span.end.0).map(Address) {
                let is_open = transfers.open.get(&flag).is_some_and(Point::is_wanted);
                byte_of(flag)
                    .store(if all && !is_open { FOR_NOTING } else { is_open.into() }, Relaxed);
            }
        }
    });
}

pub(crate) fn close_all() {
    with(|transfers| transfers.open.values_mut().for_each(|it| it.refusals = MOST_REFUSALS));
    set_flags();
}

fn byte_of(flag: Address) -> &'static AtomicU8 {
    // SAFETY: the byte is a flag of a loaded unit, and its hook is set.
    unsafe { AtomicU8::from_ptr(flag.0 as *mut u8) }
}

/// The kernel's object for each thread that has switched over, with the call sites of its code.
pub(crate) fn moved() -> Vec<(u64, Vec<usize>)> {
    let list = |transfers: &mut Transfers| {
        let sites = |(flag, way): (_, usize)| transfers.open[&flag].ways[way].0.sites.clone();
        transfers.moved.iter().filter_map(|(&thread, it)| Some((thread, sites(it.way?)))).collect()
    };
    with(list).unwrap_or_default()
}

/// Returns the continuation for this thread, or zero. Without a `flag`, it has been handed back.
pub(crate) extern "C" fn at_loop(
    flag: u64,
    words: u64,
    place: u64,
    thread: u64,
    receiver: u64,
) -> u64 {
    let (flag, frame) = (Address(flag), Address(words));
    // SAFETY: a point has room for at least this many words. The rest may never have been set.
    let read = |index| Address(unsafe { (words as *const u64).add(index).read_volatile() });
    let steady =
        std::array::from_fn(|it| if it < Place(place).steady() { read(it) } else { Address::NULL });
    let answer = || {
        if flag.is_null() {
            with(|transfers| transfers.moved.get_mut(&thread).map(|it| it.frame = None));
            return None;
        }
        let visit = loops::Visit { flag, frame, place: Place(place), steady };
        if loops::note(visit, thread, Address(receiver)) {
            _ = byte_of(flag).compare_exchange(FOR_NOTING, 0, Relaxed, Relaxed);
        }
        with(|transfers| transfers.admit(flag, frame, &steady, thread)).flatten()
    };
    catching_panics(answer).flatten().unwrap_or_default().0
}

impl Point {
    fn is_wanted(&self) -> bool {
        self.refusals < MOST_REFUSALS
    }
}

impl Transfers {
    fn admit(
        &mut self,
        flag: Address,
        frame: Address,
        steady: &[Address; MOST_STEADY],
        thread: u64,
    ) -> Option<Address> {
        let point = self.open.get_mut(&flag).filter(|point| point.is_wanted())?;
        // Below the frame that it left, a thread may be inside a continuation, and the stack has
        // room for only one.
        let has_room = match self.moved.get(&thread) {
            Some(moved) => moved.frame.is_none_or(|left| frame >= left),
            None => self.moved.len() < self.moved.capacity(),
        };
        let holds = |&(index, value, class): &(usize, Address, Option<Address>)| {
            steady.get(index) == Some(&value)
                && class.is_none_or(|class| {
                    let mut vptr = [0];
                    read_words(value, &mut vptr);
                    vptr == [class.0]
                })
        };
        let way = point.ways.iter().position(|(it, _)| has_room && it.fixed.iter().all(holds));
        point.refusals = if way.is_some() { 0 } else { point.refusals.saturating_add(1) };
        if !point.is_wanted() {
            byte_of(flag).store(0, Relaxed);
        }
        let way = way?;
        // Unlike `insert`, this never makes room for a key that is there.
        *self.moved.entry(thread).or_default() =
            Move { frame: Some(frame), way: Some((flag, way)) };
        Some(point.ways[way].1)
    }
}
