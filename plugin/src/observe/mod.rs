//! Measures the run: by probes, for the optimiser, and by samples, for the user.

pub(crate) mod loops;
pub(crate) mod observer;
pub(crate) mod probes;
pub(crate) mod profile;
mod recorder;
pub(crate) mod sampler;

use observer::Observer;
use probes::{Kind, Probes};
use rustc_hash::FxHashMap;
use tweto_protocol::observation::Observation;

/// A rest between two windows of counting is this many times as long as a window.
pub(crate) const REST: u32 = 9;
/// A probe that has run fewer times counts through the rests too. That costs nothing, and shows the
/// calls that are made only once, which lead to all the hot code.
const SELDOM: u64 = 16;

/// A run whose probes count.
pub(crate) struct Observing {
    observer: Observer,
    probes: Probes,
    /// Whether it counts all blocks, or only those that were rare.
    pub is_complete: bool,
    /// During a rest: the counts that still grow, by their addresses, as the rest found them.
    before_rest: FxHashMap<usize, u64>,
}

impl Observing {
    /// `known` is the observation that guided this run's code.
    pub fn start(observer: Observer, known: Option<&Observation>) -> Option<Observing> {
        let started = observer.probes(known).and_then(|mut it| it.set(|_| true).map(|()| it));
        let probes = started.map_err(|error| log::warn!("cannot observe the run: {error}")).ok()?;
        let (is_complete, before_rest) = (known.is_none(), FxHashMap::default());
        Some(Observing { observer, probes, is_complete, before_rest })
    }

    /// Stops counting where that costs time. Returns about how many blocks have been counted.
    pub fn rest(&mut self) -> u64 {
        for probe in self.probes.loaded() {
            // SAFETY: the counter is that of a loaded image.
            let count = unsafe { probe.tally().read_volatile() };
            self.before_rest.extend((count < SELDOM).then_some((probe.tally() as usize, count)));
        }
        let _ = self.probes.set(|probe| self.before_rest.contains_key(&(probe.tally() as usize)));
        self.work()
    }

    /// How many blocks have been counted.
    pub fn work(&mut self) -> u64 {
        let blocks = self.probes.loaded().filter(|probe| probe.kind == Kind::Block);
        // SAFETY: each counter is that of a loaded image.
        blocks.map(|probe| unsafe { probe.tally().read_volatile() }).sum()
    }

    pub fn resume(&mut self) {
        self.discount_rest();
        let _ = self.probes.set(|_| true);
    }

    /// Brings what was counted during a rest into proportion with the windows.
    fn discount_rest(&mut self) {
        for tally in self.probes.loaded().map(|probe| probe.tally()) {
            let Some(before) = self.before_rest.remove(&(tally as usize)) else { continue };
            // SAFETY: the counter is that of a loaded image.
            unsafe {
                let gain = tally.read_volatile().saturating_sub(before);
                tally.write_volatile(before + gain.div_ceil(REST.into()));
            }
        }
    }

    /// Makes every probe do nothing again, for a run that goes on.
    pub fn switch_off(&mut self) {
        let _ = self.probes.set(|_| false);
    }

    pub fn finish(mut self) -> Option<Observation> {
        self.discount_rest();
        self.observer.finish(self.is_complete)
    }
}
