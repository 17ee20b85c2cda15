//! The traces of one interpreter: where each starts, what it leads to, and when another is due.

use crate::budget;
use crate::emit::{self, Emitted, Space};
use crate::knowledge::Knowledge;
use crate::machine::Stop;
use crate::trace::{Expectation, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

const HEAT_BITS: u32 = 16;

/// One of the traces that start at a counter. If it cannot run a step, it jumps to the next.
struct Version {
    entry: u64,
    failure: u64,
    expectations: Vec<Expectation>,
}

#[derive(Default)]
struct Start {
    /// The entry of the first version that it ever had, and the checked one.
    entries: Option<[u64; 2]>,
    /// The jump that ends the chain of versions.
    last_failure: u64,
    versions: Vec<Version>,
    /// Jumps that are to lead here.
    waiting: Vec<u64>,
    /// How often the loop has had to run this step since it was first traced, and at what count to
    /// trace it again.
    visits: u64,
    patience: u64,
    refusal: Option<Stop>,
}

pub(crate) struct Traces {
    pub space: Space,
    starts: FxHashMap<u64, Start>,
    /// The counters of all steps that are in a trace.
    covered: FxHashSet<u64>,
    /// How often the loop has run each step, by a hash of the counter.
    heat: Box<[u8]>,
    /// The visits since a trace last ran.
    misses: u64,
    pub count: u64,
}

impl Traces {
    pub fn new(space: Space) -> Traces {
        let (starts, covered) = Default::default();
        Traces { space, starts, covered, heat: vec![0; 1 << HEAT_BITS].into(), misses: 0, count: 0 }
    }

    pub fn clear(&mut self) {
        self.space.clear();
        self.starts.clear();
        self.covered.clear();
    }

    /// Also lets computed jumps find it, in place of another trace with the same entry in their table.
    pub fn entry(&mut self, counter: u64) -> Option<u64> {
        let [entry, checked] = self.starts.get(&counter)?.entries?;
        self.space.list(counter, checked);
        self.misses = 0;
        Some(entry)
    }

    /// Notes that the loop has to run the step at `counter`. Returns whether it is time to trace it.
    pub fn warm(&mut self, counter: u64, follows_trace: bool, is_eager: bool) -> bool {
        let hash = counter.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HEAT_BITS);
        let heat = &mut self.heat[hash as usize];
        *heat = heat.saturating_add(1);
        self.misses += 1;
        if let Some(start) = self.starts.get_mut(&counter).filter(|start| start.patience > 0) {
            start.visits += 1;
            return start.visits >= start.patience;
        }
        let is_within = || !follows_trace && self.covered.contains(&counter);
        is_eager || *heat >= budget::HOT && (self.misses > budget::LOST || !is_within())
    }

    /// A trace ends where another starts, where it comes round, and where new code joins old.
    pub fn ends(&self, counter: u64, trace: &Trace) -> bool {
        let is_new = |counter| !self.covered.contains(counter);
        self.starts.get(&counter).is_some_and(|start| start.entries.is_some())
            || trace.counters.contains(&counter)
            || trace.counters.last().is_some_and(is_new) && !is_new(&counter)
    }

    pub fn refuse(&mut self, counter: u64, reason: Stop) {
        let start = self.starts.entry(counter).or_default();
        (start.patience, start.refusal) = (4 * start.visits + 1, Some(reason));
    }

    /// Why the step that the loop has run most often has no trace.
    pub fn commonest_refusal(&self) -> Option<Stop> {
        let refused = self.starts.values().filter(|start| start.refusal.is_some());
        refused.max_by_key(|start| start.visits)?.refusal
    }

    pub fn add(&mut self, trace: Trace, knowledge: &mut Knowledge) -> Result<(), Stop> {
        let counter = trace.counters[0];
        self.retire_stale(counter, &trace, knowledge);
        if self.starts.entry(counter).or_default().versions.len() >= budget::VERSIONS {
            return Err(Stop::Because("a step that goes too many ways"));
        }
        let Emitted { entry, checked, failure, links } =
            emit::emit(&mut self.space, &trace, knowledge.counter)
                .ok_or(Stop::Because("a step with too many values"))?;
        let start = self.starts.entry(counter).or_default();
        match start.entries {
            Some(_) => self.space.link(start.last_failure, entry),
            None => start.entries = Some([entry, checked]),
        }
        start.waiting.drain(..).for_each(|place| self.space.link(place, entry));
        start.versions.push(Version { entry, failure, expectations: trace.expectations });
        (start.last_failure, start.refusal) = (failure, None);
        start.patience = start.visits + u64::from(budget::HOT) * start.versions.len() as u64;
        for (target, place) in links {
            let target = self.starts.entry(target).or_default();
            match target.entries {
                Some([entry, _]) => self.space.link(place, entry),
                None => target.waiting.push(place),
            }
        }
        self.covered.extend(trace.counters);
        self.count += 1;
        Ok(())
    }

    /// Bypasses the versions that expect other code than `trace` has just seen.
    fn retire_stale(&mut self, counter: u64, trace: &Trace, knowledge: &mut Knowledge) {
        let Some(start) = self.starts.get_mut(&counter).filter(|it| !it.versions.is_empty()) else {
            return;
        };
        let seen: FxHashMap<_, _> = trace.expectations.iter().flat_map(|it| it.bytes()).collect();
        let mut changed = FxHashSet::default();
        start.versions.retain(|version| {
            let expected = version.expectations.iter().flat_map(|it| it.bytes());
            let differing = expected.filter(|(at, old)| seen.get(at).is_some_and(|new| new != old));
            let differing: Vec<_> = differing.map(|(address, _)| address).collect();
            if !differing.is_empty() {
                self.space.bypass(version.entry, version.failure);
            }
            changed.extend(differing.iter().copied());
            differing.is_empty()
        });
        changed.into_iter().for_each(|address| knowledge.note_change(address));
    }
}
