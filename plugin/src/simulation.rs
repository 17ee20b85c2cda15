//! What is known of the simulation from the end of elaboration on.

use crate::cache::keys::Keys;
use crate::cache::observations::{self, ENOUGH_WORK};
use crate::settings::Settings;
use crate::snapshot::binding::Live;
use crate::snapshot::sources::Directory;
use tweto_bridge::{Elaboration, Topology};
use tweto_cache::Bucket;
use tweto_protocol::observation::Observation;
use tweto_protocol::snapshot::{Memory, Snapshot};

pub(crate) struct Simulation {
    pub settings: Settings,
    pub elaboration: Elaboration<'static>,
    pub snapshot: Snapshot,
    pub directory: Directory,
    /// Empty unless a report is to be written.
    pub topology: Topology,
    /// Absent if there is no cache.
    pub keys: Option<Keys>,
}

impl Simulation {
    pub fn live<'l>(&'l self, memory: &'l dyn Memory) -> Live<'l> {
        Live { snapshot: &self.snapshot, directory: &self.directory, memory }
    }

    pub fn bucket(&self) -> Option<Bucket> {
        Some(self.settings.cache.as_ref()?.bucket(self.keys?.build))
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
