//! The run-time side of watched memory: the checks that specialised code calls.
//!
//! These run on a process's stack, in the middle of the model's code, so they leave `errno` alone
//! and never fault, even on a word whose memory has gone or is protected. A word is read directly
//! only while its page is known to be readable, and otherwise through the kernel.

use crate::allocator::PAGE;
use crate::cache::unstable_words::WordPath;
use crate::guard::{self, catching_panics, keeping_errno};
use crate::install::VERSIONS;
use crate::snapshot::binding::Places;
use crate::snapshot::mappings::{Mappings, Permanence};
use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use tweto_protocol::manifest::{self, Gate, Layout};
use tweto_protocol::{Address, Span, Spans};

/// Room for a check, and for a panic in one. An unstable word is recorded on another stack.
pub(crate) const STACK: u64 = 32 << 10;
/// A gate whose checks do not pay is passed at most this many times between two of them.
const MAX_PATIENCE: u64 = (1 << 12) - 1;
/// A watch is withdrawn if its gates were passed in vain this often, and this many times for each
/// iteration of its watched code.
const FUTILE_PASSES: u64 = 100_000;
const FUTILE_RATIO: u64 = 4;
/// A pass of a gate counts as at least this many instructions, since the size that the optimiser
/// gives leaves out the loop's callees.
const LEAST_PASS_SIZE: u64 = 128;
/// Costs, in loop iterations of watched code that it takes to repay them.
const WORDS_PER_ITERATION: usize = 3;
const CALL_COST: u64 = 8;
const SYSTEM_CALL_COST: u64 = 200;
const SYSTEM_WORD_COST: u64 = 10;

struct Word {
    span: Span,
    value: u64,
    path: WordPath,
    has_changed: AtomicBool,
}

/// The watched bytes among eight aligned ones, which lie in one page.
#[derive(Default)]
struct Cell {
    address: u64,
    mask: u64,
    value: u64,
}

#[derive(Default)]
struct Watch {
    /// The code does not fit this run's objects, so every check fails.
    is_shut: bool,
    /// Words whose memory stays mapped, or does while the program break is above `heap_end`.
    direct: Vec<Word>,
    heap_end: u64,
    /// The same words again, as they are read.
    cells: Vec<Cell>,
    /// The page of a direct word may have become unreadable, so they too are read through the kernel.
    is_at_risk: AtomicBool,
    /// Words that are read through the kernel.
    unmappable: Vec<Word>,
    cost: u64,
    passed: AtomicU64,
    failed: AtomicU64,
    /// Loop iterations in watched code, and in general code behind a gate that did not pay.
    gained: AtomicU64,
    wasted: AtomicU64,
    /// Roughly how many instructions have run in general code because a check had failed.
    shut_out: AtomicU64,
}

impl Watch {
    fn words(&self) -> impl Iterator<Item = &Word> {
        self.direct.iter().chain(&self.unmappable)
    }

    fn is_futile(&self) -> bool {
        let (gained, wasted) = (self.gained.load(Relaxed), self.wasted.load(Relaxed));
        wasted >= FUTILE_PASSES.max(FUTILE_RATIO * gained)
    }
}

pub(crate) struct Options {
    pub version: usize,
    pub is_stress_test: bool,
    /// Whether the watched code fits this run's objects.
    pub may_watch: bool,
    /// Whether `pages_at_risk` will be called for all of the program.
    pub hears_of_pages: bool,
}

type Learn = Box<dyn Fn(Vec<WordPath>) + Send + Sync>;

struct Watching {
    watches: Vec<Watch>,
    /// In order. No two touch.
    all: Vec<Span>,
    filter: Vec<u8>,
    max_patience: u64,
    learn: Learn,
}

impl Watching {
    fn overlaps(&self, span: Span) -> bool {
        let next = self.all.partition_point(|watched| watched.end <= span.start);
        span.size() > 0 && self.all.get(next).is_some_and(|watched| watched.overlaps(span))
    }
}

/// For each version of the code. A thread may stay in one that has been withdrawn.
static WATCHING: [OnceLock<Watching>; VERSIONS] = [const { OnceLock::new() }; VERSIONS];

fn all_versions() -> impl DoubleEndedIterator<Item = &'static Watching> {
    WATCHING.iter().filter_map(OnceLock::get)
}

/// Returns the symbols that the code needs. `learn` hears of each word that changes, once.
pub(crate) fn install(
    layout: &Layout,
    places: &Places,
    mappings: &Mappings,
    options: Options,
    learn: Learn,
) -> Option<[(&'static str, u64); 3]> {
    let (mut watches, mut all) = (Vec::new(), Spans::default());
    let mut filter = vec![0; manifest::FILTER_SIZE as usize];
    for facts in &layout.watches {
        let mut watch = Watch { is_shut: !options.may_watch, ..Watch::default() };
        for fact in &facts.words {
            let (span, path) = (places.span(fact)?, WordPath::about(fact, &layout.objects));
            let word = Word { span, value: places.value(fact.2)?, path, has_changed: false.into() };
            match mappings.permanence(span.start) {
                _ if !options.hears_of_pages => watch.unmappable.push(word),
                Permanence::Permanent => watch.direct.push(word),
                Permanence::BelowBreak => {
                    watch.heap_end = watch.heap_end.max(span.end.0);
                    watch.direct.push(word);
                }
                Permanence::None => watch.unmappable.push(word),
            }
            all.insert(span);
            for granule in (span.start.0 - 7) / 8..=(span.end.0 - 1) / 8 {
                filter[(granule % manifest::FILTER_SIZE) as usize] = 1;
            }
        }
        watch.cells = cells(&watch.direct);
        watch.cost = CALL_COST + (watch.cells.len() / WORDS_PER_ITERATION) as u64;
        watch.cost += cost_through_kernel(&watch.unmappable);
        watches.push(watch);
    }
    let all = all.iter().collect();
    let max_patience = if options.is_stress_test { 0 } else { MAX_PATIENCE };
    let watching = WATCHING[options.version].get_or_init(|| Watching {
        watches,
        all,
        filter,
        max_patience,
        learn,
    });
    let checks: [_; VERSIONS] = [check::<0>, check::<1>, check::<2>];
    let tests: [_; VERSIONS] = [overlaps::<0>, overlaps::<1>, overlaps::<2>];
    Some([
        (manifest::CHECK_SYMBOL, checks[options.version] as *const () as u64),
        (manifest::OVERLAPS_SYMBOL, tests[options.version] as *const () as u64),
        (manifest::FILTER_SYMBOL, watching.filter.as_ptr() as u64),
    ])
}

fn cells(words: &[Word]) -> Vec<Cell> {
    let mut cells = BTreeMap::<u64, Cell>::new();
    for word in words {
        for (at, byte) in (word.span.start.0..word.span.end.0).zip(word.value.to_le_bytes()) {
            let (address, shift) = (at / 8 * 8, at % 8 * 8);
            let cell = cells.entry(address).or_insert(Cell { address, ..Cell::default() });
            cell.mask |= 0xff << shift;
            cell.value |= u64::from(byte) << shift;
        }
    }
    cells.into_values().collect()
}

fn cost_through_kernel(words: &[Word]) -> u64 {
    if words.is_empty() { 0 } else { SYSTEM_CALL_COST + SYSTEM_WORD_COST * words.len() as u64 }
}

/// The runtime calls this before the program protects, unmaps or replaces these pages.
pub(crate) extern "C" fn pages_at_risk(start: u64, size: u64) {
    super::readable::note_change();
    catching_panics(|| {
        let end = start.saturating_add(size).saturating_add(PAGE as u64 - 1) & !(PAGE as u64 - 1);
        let pages = Span { start: Address(start.min(end)), end: Address(end) };
        let watching = all_versions().filter(|watching| watching.overlaps(pages));
        for watch in watching.flat_map(|watching| &watching.watches) {
            if watch.direct.iter().any(|word| word.span.overlaps(pages)) {
                watch.is_at_risk.store(true, Relaxed);
            }
        }
    });
}

/// In doubt, the answer sends control to the general code.
extern "C" fn overlaps<const VERSION: usize>(address: u64, size: u64) -> bool {
    let test = || Some(WATCHING[VERSION].get()?.overlaps(Span::new(Address(address), size)));
    catching_panics(test).flatten().unwrap_or(true)
}

/// As above. After a panic, the gate stays shut.
extern "C" fn check<const VERSION: usize>(index: usize, gate: &mut Gate) -> bool {
    let Some(watching) = WATCHING[VERSION].get() else { return false };
    catching_panics(|| check_words(watching, &watching.watches[index], gate)).unwrap_or_else(|| {
        gate.skip = i64::MAX as u64;
        false
    })
}

fn check_words(watching: &Watching, watch: &Watch, gate: &mut Gate) -> bool {
    let hold_safely = |words: &[Word]| words.is_empty() || keeping_errno(|| all_hold_safely(words));
    let (direct_words_hold, cost) = if watch.is_at_risk.load(Relaxed) {
        (hold_safely(&watch.direct), watch.cost + cost_through_kernel(&watch.direct))
    } else {
        // SAFETY: sbrk(0) changes nothing.
        let is_mapped = watch.heap_end <= unsafe { libc::sbrk(0) } as u64;
        // SAFETY: each direct word is readable, by its permanence and the two tests above.
        let differs =
            |it: &Cell| unsafe { (it.address as *const u64).read_volatile() & it.mask ^ it.value };
        (is_mapped && watch.cells.iter().fold(0, |any, cell| any | differs(cell)) == 0, watch.cost)
    };
    let holds = !watch.is_shut && direct_words_hold && hold_safely(&watch.unmappable);
    let count = if holds { &watch.passed } else { &watch.failed };
    count.store(count.load(Relaxed) + 1, Relaxed);
    let work = if holds { std::mem::take(&mut gate.work) } else { 0 };
    let has_paid = holds && work >= cost;
    let add =
        |total: &AtomicU64, more| total.store(total.load(Relaxed).wrapping_add(more), Relaxed);
    if holds {
        add(&watch.gained, work);
        add(&watch.wasted, gate.patience);
    } else {
        add(&watch.shut_out, (gate.patience + 1).wrapping_mul(gate.pass_size.max(LEAST_PASS_SIZE)));
    }
    gate.patience = if has_paid { 0 } else { (2 * gate.patience + 1).min(watching.max_patience) };
    gate.skip = gate.patience;
    // Looking at every word is slow, so it is done less and less often.
    if !holds && count.load(Relaxed).is_power_of_two() {
        // Without memory, nothing is learnt.
        guard::run("", || note_changes(watch, &watching.learn));
    }
    holds
}

fn note_changes(watch: &Watch, learn: &Learn) {
    let is_new = |word: &&Word| {
        !word.has_changed.load(Relaxed)
            && !all_hold_safely(std::slice::from_ref(word))
            && !word.has_changed.swap(true, Relaxed)
    };
    let changed: Vec<_> = watch.words().filter(is_new).map(|word| word.path.clone()).collect();
    if !changed.is_empty() {
        learn(changed);
    }
}

fn all_hold_safely(words: &[Word]) -> bool {
    const BATCH: usize = 64;
    words.chunks(BATCH).all(|words| {
        let mut values = [0u64; BATCH];
        let empty = libc::iovec { iov_base: std::ptr::null_mut(), iov_len: 0 };
        let (mut to, mut from) = ([empty; BATCH], [empty; BATCH]);
        for (index, (word, value)) in words.iter().zip(&mut values).enumerate() {
            let iov_len = word.span.size() as usize;
            to[index] = libc::iovec { iov_base: std::ptr::from_mut(value).cast(), iov_len };
            from[index] = libc::iovec { iov_base: word.span.start.0 as *mut _, iov_len };
        }
        let count = words.len() as u64;
        // SAFETY: each destination is one of `values`, and the kernel checks the sources.
        let read = unsafe {
            libc::process_vm_readv(libc::getpid(), to.as_ptr(), count, from.as_ptr(), count, 0)
        };
        read as u64 == words.iter().map(|word| word.span.size()).sum::<u64>()
            && words.iter().zip(values).all(|(word, value)| word.value == value)
    })
}

/// For the end of a run. The next compile then leaves out the watches that did not pay.
pub(crate) fn withdraw_futile() {
    all_versions().next_back().into_iter().for_each(Watching::withdraw_futile);
}

impl Watching {
    fn withdraw_futile(&self) {
        let (futile, useful): (Vec<_>, _) = self.watches.iter().partition(|it| it.is_futile());
        let needed: HashSet<_> =
            useful.into_iter().flat_map(Watch::words).map(|it| it.span).collect();
        let words =
            futile.into_iter().flat_map(Watch::words).filter(|it| !needed.contains(&it.span));
        let paths: Vec<_> = words.map(|word| word.path.clone()).collect();
        if !paths.is_empty() {
            (self.learn)(paths);
        }
    }
}

/// Roughly how many instructions failed checks have kept out of this `version`'s watched code.
pub(crate) fn shut_out(version: usize) -> u64 {
    let watches = WATCHING[version].get().into_iter().flat_map(|watching| &watching.watches);
    let counts = watches.filter(|watch| !watch.is_shut).map(|watch| watch.shut_out.load(Relaxed));
    counts.fold(0, u64::wrapping_add)
}

pub(crate) fn update(report: &mut tweto_protocol::report::Watching) {
    let Some(watching) = all_versions().next_back() else { return };
    let mut distinct = HashSet::new();
    for (watch, line) in watching.watches.iter().zip(&mut report.list) {
        distinct.extend(watch.words().map(|word| word.span));
        line.passed_checks = watch.passed.load(Relaxed);
        line.failed_checks = watch.failed.load(Relaxed);
        line.changed_words = watch.words().filter(|word| word.has_changed.load(Relaxed)).count();
    }
    report.words = distinct.len();
    report.failed_checks = report.list.iter().map(|line| line.failed_checks).sum();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching_nothing() -> Watching {
        let (watches, all, filter) = Default::default();
        Watching { watches, all, filter, max_patience: 0, learn: Box::new(drop) }
    }

    #[test]
    fn a_shut_watch_fails_although_no_word_differs() {
        for is_shut in [false, true] {
            let watch = Watch { is_shut, ..Watch::default() };
            let mut gate = Gate::default();
            assert_eq!(check_words(&watching_nothing(), &watch, &mut gate), !is_shut);
        }
    }

    #[test]
    fn failed_checks_count_the_work_behind_them_however_long_the_loop_is() {
        const WORK: u64 = 1 << 30;
        let watching = Watching { max_patience: MAX_PATIENCE, ..watching_nothing() };
        for pass_size in [1 << 8, 1 << 14] {
            let watch = Watch { is_shut: true, ..Watch::default() };
            let (mut gate, mut passes) = (Gate { pass_size, ..Gate::default() }, 0);
            while passes * pass_size < WORK {
                passes += gate.skip + 1;
                check_words(&watching, &watch, &mut gate);
            }
            assert_eq!(watch.shut_out.load(Relaxed) / (WORK / 10), 10, "{pass_size}");
        }
    }

    #[test]
    fn a_check_reads_each_watched_byte_and_no_other() {
        let mut memory = [u64::MAX; 3];
        let (start, size) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(&memory));
        let word = |(offset, size): (u64, u64)| Word {
            span: Span::new(Address(start as u64 + offset), size),
            value: u64::MAX >> (64 - 8 * size),
            path: WordPath::default(),
            has_changed: true.into(),
        };
        let words = [(1, 1), (6, 4), (12, 8)].map(word);
        let watch = Watch { cells: cells(&words), ..Watch::default() };
        for offset in 0..size {
            let mut gate = Gate::default();
            // SAFETY: the byte is within `memory`.
            let set = |byte| unsafe { start.add(offset).write(byte) };
            set(0x7f);
            let is_watched =
                words.iter().any(|it| it.span.contains(Address(start as u64 + offset as u64)));
            assert_eq!(
                check_words(&watching_nothing(), &watch, &mut gate),
                !is_watched,
                "{offset}"
            );
            set(0xff);
        }
    }

    #[test]
    fn only_a_watch_that_does_not_pay_is_withdrawn() {
        static VALUE: u64 = 7;
        for (work, is_withdrawn) in [(1, true), (1000, false)] {
            let span = Span::new(Address(&raw const VALUE as u64), 8);
            let word =
                Word { span, value: VALUE, path: WordPath::default(), has_changed: false.into() };
            let (tell, told) = std::sync::mpsc::channel();
            let watching = Watching {
                watches: vec![Watch { direct: vec![word], cost: CALL_COST, ..Watch::default() }],
                max_patience: MAX_PATIENCE,
                learn: Box::new(move |words| tell.send(words.len()).unwrap()),
                ..watching_nothing()
            };
            let mut gate = Gate::default();
            for _ in 0..100 {
                assert!(check_words(&watching, &watching.watches[0], &mut gate));
                gate.work = work;
            }
            watching.withdraw_futile();
            assert_eq!(told.try_recv().is_ok(), is_withdrawn);
        }
    }

    #[test]
    fn a_panic_in_a_check_shuts_its_gate() {
        WATCHING[0].get_or_init(watching_nothing);
        let mut gate = Gate::default();
        assert!(!check::<0>(1, &mut gate) && gate.skip > MAX_PATIENCE);
    }
}
