//! Measures the run: by probes, for the optimiser, and by samples, for the user.

pub(crate) mod observer;
mod probes;
pub(crate) mod profile;
mod recorder;
pub(crate) mod sampler;

use crate::cache::observations::{self, ENOUGH_WORK};
use crate::settings::Settings;
use observer::Observer;
use tweto_cache::Bucket;
use tweto_protocol::observation::Observation;

/// A run whose probes count, and the cache that is to keep what they show.
pub(crate) struct Observing {
    observer: Observer,
    bucket: Bucket,
    is_complete: bool,
    enough_work: u64,
}

impl Observing {
    /// `known` is the observation that guided this run's code.
    pub fn start(
        observer: Observer,
        bucket: Bucket,
        known: Option<&Observation>,
        settings: &Settings,
    ) -> Option<Observing> {
        // Counting costs time, which is wasted where the counts cannot be kept.
        tempfile::tempfile_in(bucket.path("")).ok()?;
        observer
            .start(known)
            .map_err(|error| log::warn!("cannot observe the run: {error}"))
            .ok()?;
        let enough_work = if settings.trusts_any_run { 1 } else { ENOUGH_WORK };
        Some(Observing { observer, bucket, is_complete: known.is_none(), enough_work })
    }

    pub fn finish(self) {
        if let Some(seen) = self.observer.finish(self.is_complete) {
            observations::add(&self.bucket, seen, self.is_complete, self.enough_work);
        }
    }
}
