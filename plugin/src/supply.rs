//! Gets specialised code for this run: from the cache, from the optimiser, or not at all.

use crate::entries::{self, Entry, Search};
use crate::guard::Held;
use crate::history::History;
use crate::settings::{Mode, Settings};
use crate::{child, cpu, lessons};
use anyhow::Result;
use std::time::Instant;
use tweto_cache::Shelf;
use tweto_protocol::report::{Cache, Report};
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::wire::Job;

pub(crate) struct Supplied {
    pub entry: Entry,
    /// Where it is in the cache.
    pub place: Option<(Shelf, String)>,
}

pub(crate) fn obtain(
    settings: &Settings,
    snapshot: &Snapshot,
    memory: &dyn Memory,
    report: &mut Report,
) -> Result<Option<Supplied>> {
    let is_stress_test = settings.is_stress_test;
    let key = || entries::key(snapshot, memory, is_stress_test);
    let shelf = settings.cache.as_ref().map(|store| store.shelf(key()));
    let look = |report: &mut Report| {
        // Saving the IR takes a compile.
        let shelf = shelf.as_ref().filter(|_| settings.emit_ir.is_none());
        let search =
            shelf.map(|shelf| entries::search(shelf, snapshot, memory)).unwrap_or_default();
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
            report.skipped = Some("earlier runs were too short to repay a compile".into());
            return Ok(None);
        }
        // Whoever held the lock may have compiled just what this run needs.
        lock = shelf.as_ref().and_then(|shelf| shelf.lock(settings.time_limit)).map(Held::new);
        search = look(report);
    }
    let Search { found, differing, refusal } = search;
    if let Some((name, entry)) = found {
        report.cache = Cache::Hit;
        return Ok(Some(Supplied { entry, place: shelf.map(|shelf| (shelf, name)) }));
    }

    let mut job = Job {
        snapshot: snapshot.clone(),
        emit_ir: settings.emit_ir.clone(),
        is_stress_test,
        cpu: cpu::absent_features(),
    };
    // Lessons only save failed checks, which a stress test wants.
    if let Some(shelf) = shelf.as_ref().filter(|_| !is_stress_test) {
        let mut known = lessons::read(shelf).unwrap_or_default();
        known.extend(differing.iter().cloned());
        job.snapshot.design.changing.extend(lessons::locate(&known, snapshot, memory));
        lessons::add(shelf, differing);
    }
    let started = Instant::now();
    let compiled = child::optimise(settings, &job, memory);
    report.compile_seconds = started.elapsed().as_secs_f64();
    let (manifest, object) = match compiled {
        Ok(compiled) => compiled,
        Err(error) => {
            drop(lock);
            let shelf = shelf.filter(|_| settings.emit_ir.is_none());
            let Some(entry) = shelf.and_then(|shelf| entries::stand_in(&shelf, snapshot, memory))
            else {
                return Err(error);
            };
            let line = format!("{error:#}; using cached code that fits less well");
            // A farm's machines have no optimiser on purpose.
            if error.is::<child::Absent>() {
                log::warn!("{line}");
                report.compile_seconds = 0.0;
            } else {
                report.warnings.push(line);
            }
            report.cache = Cache::Hit;
            return Ok(Some(Supplied { entry, place: None }));
        }
    };
    report.compile_peak_bytes = manifest.peak_bytes;
    let entry = Entry { manifest, object };

    let store = |shelf: Shelf| match shelf.add_entry(&entry.encode()) {
        Ok(name) => Some((shelf, name)),
        Err(error) => {
            log::warn!("cannot write to the cache: {error}");
            None
        }
    };
    let was_refused = |shelf: &Shelf| refusal.is_some() && shelf.open_folder().is_some();
    let is_complete = entry.manifest.warnings.is_empty() && !entry.manifest.is_cut_short;
    // In a folder that is refused, more entries would only push out those that others trust.
    let place = shelf.filter(|shelf| is_complete && !was_refused(shelf)).and_then(store);
    drop(lock);
    settings.cache.iter().for_each(|store| store.trim());
    Ok(Some(Supplied { entry, place }))
}
