//! Gets specialised code for this run: from the cache, or from the optimiser.

use crate::cache::entries::{self, Entry, Search};
use crate::cache::keys::Keys;
use crate::cache::{backlog, earlier_builds, unstable_words};
use crate::compile::child;
use crate::guard::Held;
use crate::settings::{Mode, Settings};
use crate::snapshot::binding::{Bound, Live, Places};
use crate::snapshot::cpu;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::time::Instant;
use tweto_cache::Bucket;
use tweto_protocol::observation::Observation;
use tweto_protocol::transfers::RunningThread;
use tweto_protocol::wire::{Guidance, Job};

pub(crate) const MISFIT: &str = "the specialised code does not match the design";

/// Code that is right for this run.
pub(crate) struct Supplied {
    pub entry: Entry,
    pub source: Source,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    /// Where the entry is in the cache, unless it only stands in for a better one.
    pub name: Option<String>,
    /// Absent if it was in the cache.
    pub compile_seconds: Option<f64>,
    /// Where its objects are, as elaboration left them.
    pub places: Places,
    pub may_watch: bool,
}

pub(crate) struct Supplier<'s> {
    pub settings: &'s Settings,
    pub live: Live<'s>,
    pub keys: Option<Keys>,
    pub bucket: Option<&'s Bucket>,
    /// The settled observation of this build, if there is one.
    pub known: Option<&'s Observation>,
    /// Whether the simulation goes on meanwhile.
    pub is_background: bool,
    /// How many times it has switched over so far.
    pub switches: u64,
}

impl Supplier<'_> {
    /// The best code that the cache could have, if it has it.
    pub fn find(&self, warnings: &mut Vec<String>) -> Option<Supplied> {
        let (name, entry) = self.search(false, warnings).found?;
        self.bind(entry, Some(name), None).ok()
    }

    pub fn stand_in(&self) -> Option<Supplied> {
        self.bind(entries::stand_in(self.readable()?, self.live)?, None, None).ok()
    }

    /// Compiles, unless another run does so first. With threads that are `running`, the code is interim.
    pub fn obtain(
        &self,
        running: Vec<RunningThread>,
        warnings: &mut Vec<String>,
    ) -> Result<Supplied> {
        let lock = self.bucket.and_then(|it| it.lock(self.settings.time_limit)).map(Held::new);
        let Search { found, differing, refusal } = self.search(!running.is_empty(), warnings);
        if let Some((name, entry)) = found {
            return self.bind(entry, Some(name), None);
        }
        let mut job = self.job(running);
        // Knowing the unstable words only saves failed checks, which a stress test wants.
        if let Some(bucket) = self.bucket.filter(|_| !job.is_stress_test) {
            let mut known = unstable_words::read(bucket).unwrap_or_default();
            known.extend(differing.iter().cloned());
            let located = unstable_words::locate(&known, self.live);
            job.snapshot.design.changing.extend(located);
            unstable_words::add(bucket, differing);
        }
        if let (Some(store), Some(keys), Some(known)) =
            (&self.settings.cache, self.keys, self.known)
        {
            earlier_builds::register(store, keys, known, self.live);
        }
        let started = Instant::now();
        let compiled = child::optimise(self.settings, &job, self.live.memory);
        let seconds = started.elapsed().as_secs_f64();
        let (manifest, object) = compiled.inspect_err(|error| self.note_failure(error))?;
        let entry = Entry { manifest, object };

        let store = |bucket: &Bucket| {
            let name = bucket.add_entry(&entry.encode());
            name.map_err(|error| log::warn!("cannot write to the cache: {error}")).ok()
        };
        let was_refused = |bucket: &Bucket| refusal.is_some() && bucket.open_folder().is_some();
        let is_complete = entry.manifest.warnings.is_empty();
        // In a folder that is refused, more entries would only push out those that others trust.
        let name = self.bucket.filter(|it| is_complete && !was_refused(it)).and_then(store);
        self.bucket.filter(|_| !entry.manifest.is_interim).into_iter().for_each(backlog::clear);
        drop(lock);
        self.settings.cache.iter().for_each(|store| store.trim());
        self.bind(entry, name, Some(seconds))
    }

    /// Saving the IR takes a compile.
    fn readable(&self) -> Option<&Bucket> {
        self.bucket.filter(|_| self.settings.emit_ir.is_none())
    }

    fn search(&self, is_interim: bool, warnings: &mut Vec<String>) -> Search {
        let guided_by = self.known.map(Observation::work);
        let look = |it| entries::search(it, self.live, guided_by, is_interim);
        let search = self.readable().map(look).unwrap_or_default();
        warnings.extend(search.refusal.clone().filter(|line| !warnings.contains(line)));
        search
    }

    fn job(&self, running: Vec<RunningThread>) -> Job {
        let seconds = self.settings.time_limit.as_secs_f64().ceil() as u64;
        Job {
            snapshot: self.live.snapshot.clone(),
            guidance: match (self.known, self.bucket) {
                (Some(known), _) => Guidance::Observed(known.clone()),
                (None, Some(_)) => Guidance::Probes,
                (None, None) => Guidance::None,
            },
            running,
            switches: self.switches,
            background_limit: self.is_background.then_some(seconds),
            emit_ir: self.settings.emit_ir.clone(),
            is_stress_test: self.settings.is_stress_test,
            translates_all: self.settings.translates_all,
            cpu: cpu::absent_features(),
        }
    }

    /// A machine that has no optimiser says nothing of the others that share its cache.
    fn note_failure(&self, error: &anyhow::Error) {
        let is_lasting = self.settings.mode == Mode::Auto && !error.is::<child::Absent>();
        if let Some(bucket) = self.bucket.filter(|_| is_lasting) {
            backlog::add_failure(bucket, format!("{error:#}"), self.settings.time_limit);
        }
    }

    fn bind(
        &self,
        entry: Entry,
        name: Option<String>,
        compile_seconds: Option<f64>,
    ) -> Result<Supplied> {
        let layout = &entry.manifest.layout;
        let bound = Bound::new(layout, self.live);
        let is_whole = entry.manifest.processes.len() == layout.processes.len();
        ensure!(entry.object.is_empty() || bound.is_valid() && is_whole, MISFIT);
        let (places, may_watch) = (Places::clone(&bound), bound.may_watch());
        Ok(Supplied { entry, source: Source { name, compile_seconds, places, may_watch } })
    }
}
