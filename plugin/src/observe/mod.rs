//! Measures the run: by probes, for the optimiser, and by samples, for the user.

pub(crate) mod loops;
pub(crate) mod observer;
pub(crate) mod probes;
pub(crate) mod profile;
mod recorder;
pub(crate) mod sampler;

use observer::Observer;
use probes::{Kind, Probe, Probes};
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
}

impl Observing {
    /// `known` is the observation that guided this run's code.
    pub fn start(observer: Observer, known: Option<&Observation>) -> Option<Observing> {
        let started = observer.probes(known).and_then(|mut it| it.set(|_| true).map(|()| it));
        let probes = started.map_err(|error| log::warn!("cannot observe the run: {error}")).ok()?;
        Some(Observing { observer, probes, is_complete: known.is_none() })
    }

    /// Stops counting where that costs time. Returns about how many blocks have been counted.
    pub fn rest(&mut self) -> u64 {
        for probe in self.probes.loaded() {
            probe.before_rest = Some(probe.count()).filter(|&count| count < SELDOM);
        }
        let _ = self.probes.set(|probe| probe.before_rest.is_some());
        self.work()
    }

    /// How many blocks have been counted.
    pub fn work(&mut self) -> u64 {
        let blocks = self.probes.loaded().filter(|probe| probe.kind == Kind::Block);
        blocks.map(|probe| probe.count()).sum()
    }

    pub fn resume(&mut self) {
        self.discount_rest();
        let _ = self.probes.set(|_| true);
    }

    /// Brings what was counted during a rest into proportion with the windows.
    fn discount_rest(&mut self) {
        // Copies of a block share a counter, so all are read before any is written.
        let discounted = |probe: &mut Probe| {
            let before = probe.before_rest.take()?;
            let gain = probe.count().checked_sub(before).filter(|&gain| gain > 0)?;
            Some((probe.tally(), before + gain.div_ceil(REST.into())))
        };
        for (tally, count) in self.probes.loaded().filter_map(discounted).collect::<Vec<_>>() {
            // SAFETY: the counter is that of a loaded image.
            unsafe { tally.write_volatile(count) };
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
