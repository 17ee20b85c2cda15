//! What is known of the simulation from the end of elaboration on.

use crate::cache::observations::{self, ENOUGH_WORK};
use crate::settings::Settings;
use tweto_bridge::{Elaboration, Topology};
use tweto_cache::Bucket;
use tweto_protocol::observation::Observation;
use tweto_protocol::snapshot::Snapshot;

pub(crate) struct Simulation {
    pub settings: Settings,
    pub elaboration: Elaboration<'static>,
    pub snapshot: Snapshot,
    /// Empty unless a report is to be written.
    pub topology: Topology,
    /// Absent if there is no cache.
    pub key: Option<u128>,
}

impl Simulation {
    pub fn bucket(&self) -> Option<Bucket> {
        Some(self.settings.cache.as_ref()?.bucket(self.key?))
    }

    /// The settled observation of this build, if there is one.
    pub fn known(&self) -> Option<Observation> {
        observations::settled(&self.bucket().filter(|_| !self.settings.is_stress_test)?)
    }

    pub fn learn(&self, seen: Observation, is_complete: bool) {
        let enough_work = if self.settings.trusts_any_run { 1 } else { ENOUGH_WORK };
        if let Some(bucket) = self.bucket() {
            observations::add(&bucket, seen, is_complete, enough_work);
        }
    }
}
