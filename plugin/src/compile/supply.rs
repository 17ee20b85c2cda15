//! Gets specialised code for this run: from the cache, from the optimiser, or not at all.

use crate::cache::entries::{self, Entry, Search};
use crate::cache::history::History;
use crate::cache::unstable_words;
use crate::compile::child;
use crate::guard::Held;
use crate::settings::{Mode, Settings};
use crate::snapshot::cpu;
use anyhow::Result;
use std::time::Instant;
use tweto_cache::Bucket;
use tweto_protocol::observation::Observation;
use tweto_protocol::report::{Cache, Report};
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::wire::{Guidance, Job};

pub(crate) struct Supplied {
    pub entry: Entry,
    /// Where it is in the cache.
    pub name: Option<String>,
}

/// `known` is the settled observation of this build, if there is one.
pub(crate) fn obtain(
    settings: &Settings,
    snapshot: &Snapshot,
    memory: &dyn Memory,
    bucket: Option<&Bucket>,
    known: Option<&Observation>,
    report: &mut Report,
) -> Result<Option<Supplied>> {
    let is_stress_test = settings.is_stress_test;
    let guided_by = known.map(Observation::work);
    let stand_in = || {
        let bucket = bucket.filter(|_| settings.emit_ir.is_none())?;
        entries::stand_in(bucket, snapshot, memory).map(|entry| Supplied { entry, name: None })
    };
    let look = |report: &mut Report| {
        // Saving the IR takes a compile.
        let bucket = bucket.filter(|_| settings.emit_ir.is_none());
        let search = bucket
            .map(|bucket| entries::search(bucket, snapshot, memory, guided_by))
            .unwrap_or_default();
        report
            .warnings
            .extend(search.refusal.clone().filter(|line| !report.warnings.contains(line)));
        search
    };
    let mut search = look(report);
    let mut lock = None;
    if search.found.is_none() {
        report.cache = Cache::Miss;
        let history = settings.cache.as_ref().map(History::of_this_program);
        let may_skip = settings.mode == Mode::Auto && settings.emit_ir.is_none() && !is_stress_test;
        if may_skip && history.is_some_and(|history| history.runs_are_too_short()) {
            if let Some(earlier) = known.and_then(|_| stand_in()) {
                report.cache = Cache::Hit;
                return Ok(Some(earlier));
            }
            report.skipped = Some("earlier runs were too short to repay a compile".into());
            return Ok(None);
        }
        // Whoever held the lock may have compiled just what this run needs.
        lock = bucket.and_then(|bucket| bucket.lock(settings.time_limit)).map(Held::new);
        search = look(report);
    }
    let Search { found, differing, refusal } = search;
    if let Some((name, entry)) = found {
        report.cache = Cache::Hit;
        return Ok(Some(Supplied { entry, name: Some(name) }));
    }

    let mut job = Job {
        snapshot: snapshot.clone(),
        guidance: match (bucket, known) {
            (None, _) => Guidance::None,
            (_, None) => Guidance::Probes,
            (_, Some(known)) => Guidance::Observed(known.clone()),
        },
        emit_ir: settings.emit_ir.clone(),
        is_stress_test,
        cpu: cpu::absent_features(),
    };
    // Knowing the unstable words only saves failed checks, which a stress test wants.
    if let Some(bucket) = bucket.filter(|_| !is_stress_test) {
        let mut known = unstable_words::read(bucket).unwrap_or_default();
        known.extend(differing.iter().cloned());
        job.snapshot.design.changing.extend(unstable_words::locate(&known, snapshot, memory));
        unstable_words::add(bucket, differing);
    }
    let started = Instant::now();
    let compiled = child::optimise(settings, &job, memory);
    report.compile_seconds = started.elapsed().as_secs_f64();
    let (manifest, object) = match compiled {
        Ok(compiled) => compiled,
        Err(error) => {
            drop(lock);
            let Some(earlier) = stand_in() else { return Err(error) };
            let line = format!("{error:#}; using cached code that fits less well");
            // A farm's machines have no optimiser on purpose.
            if error.is::<child::Absent>() {
                log::warn!("{line}");
                report.compile_seconds = 0.0;
            } else {
                report.warnings.push(line);
            }
            report.cache = Cache::Hit;
            return Ok(Some(earlier));
        }
    };
    report.compile_peak_bytes = manifest.peak_bytes;
    let entry = Entry { manifest, object };

    let store = |bucket: &Bucket| {
        let name = bucket.add_entry(&entry.encode());
        name.map_err(|error| log::warn!("cannot write to the cache: {error}")).ok()
    };
    let was_refused = |bucket: &Bucket| refusal.is_some() && bucket.open_folder().is_some();
    let is_complete = entry.manifest.warnings.is_empty();
    // In a folder that is refused, more entries would only push out those that others trust.
    let name = bucket.filter(|bucket| is_complete && !was_refused(bucket)).and_then(store);
    drop(lock);
    settings.cache.iter().for_each(|store| store.trim());
    Ok(Some(Supplied { entry, name }))
}
