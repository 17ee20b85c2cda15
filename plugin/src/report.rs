//! Fills in the pass report, and writes it.

mod routes;
pub(crate) mod turned_off;

use crate::compile::supply::Source;
use crate::complain;
use crate::install::{spawned, transfers, watch};
use crate::snapshot::images;
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;
use tweto_bridge::origin::Origin;
use tweto_bridge::{Counters, Elaboration, KERNEL_PROCESSES, Topology};
use tweto_protocol::Address;
use tweto_protocol::manifest::{Manifest, Outcome};
use tweto_protocol::report::{Cache, End, Process, Report, SiteOutcome, Tally, Watch};

/// With the count of processes when elaboration ended.
static COUNTERS: OnceLock<(Counters, u64)> = OnceLock::new();

pub(crate) fn new() -> Report {
    let program = std::env::current_exe().unwrap_or_default().display().to_string();
    Report { version: tweto_protocol::report::VERSION, program, ..Report::default() }
}

/// Names the library of each instance whose class was built without bitcode.
pub(crate) fn draw(report: &mut Report, topology: &Topology, program: &images::Program) {
    let with_bitcode: HashSet<_> = program.units.iter().map(|unit| unit.image).collect();
    let library = |class: Address| {
        let index = program.images.iter().position(|image| image.span.contains(class))?;
        let name = Path::new(&program.images[index].path).file_name()?.to_string_lossy();
        (!with_bitcode.contains(&index) && Origin::of_library(&name).is_none()).then(|| name.into())
    };
    report.graph = topology.graph.clone();
    for (node, &class) in report.graph.nodes.iter_mut().zip(&topology.classes) {
        node.library = library(class);
    }
}

pub(crate) fn describe(report: &mut Report, elaboration: &Elaboration) {
    let counters = elaboration.counters();
    COUNTERS.get_or_init(|| (counters, read(counters.processes, 4).unwrap_or(0)));
    report.design = elaboration.census;
    report.scheduler.reason = elaboration.stock_scheduler.clone();
    report.processes.total = elaboration.design.processes.len();
    report.process_list.extend(elaboration.design.processes.iter().map(|process| Process {
        name: process.name.clone(),
        kind: process.kind,
        optimized: false,
        reason: None,
        remedy: None,
        code: None,
        sites: Vec::new(),
        native_calls: Vec::new(),
    }));
}

pub(crate) fn set_all_native(report: &mut Report, reason: &str) {
    report.scheduler.reason = Some(reason.into());
    for process in &mut report.process_list {
        process.reason = Some(reason.into());
    }
}

pub(crate) fn record(
    report: &mut Report,
    manifest: Manifest,
    source: &Source,
    topology: &Topology,
) {
    let is_new = source.compile_seconds.is_some();
    report.cache = if is_new { Cache::Miss } else { Cache::Hit };
    report.compile_peak_bytes = if is_new { manifest.peak_bytes } else { 0 };
    report.guided = manifest.guided_by.is_some();
    // The report may describe code that has been withdrawn.
    report.processes.optimized = 0;
    report.native_call_list.clear();
    report.watch = Default::default();
    let mut native_calls_of = manifest.native_calls_of.into_iter();
    // The calls of an excluded process are left out.
    let (calls, mut numbers) = (&mut report.native_call_list, HashMap::new());
    let mut list = |index: usize| {
        let call = manifest.native_calls.get(index)?;
        Some(*numbers.entry(index).or_insert_with(|| {
            calls.push(call.clone());
            calls.len() - 1
        }))
    };
    for (process, outcome) in report.process_list.iter_mut().zip(manifest.processes) {
        let native_calls = native_calls_of.next().unwrap_or_default();
        match outcome {
            Outcome::Specialised { symbol, sites } => {
                (process.optimized, process.code, process.sites) = (true, Some(symbol), sites);
                process.native_calls = native_calls.into_iter().filter_map(&mut list).collect();
                (process.reason, process.remedy) = (None, None);
                report.processes.optimized += 1;
            }
            Outcome::Native { reason } => {
                (process.optimized, process.code) = (false, None);
                (process.sites, process.native_calls) = Default::default();
                process.remedy = manifest.remedies.get(&reason).cloned();
                process.reason = Some(reason);
            }
        }
    }
    let optimized = manifest.sites.iter().filter(|s| s.outcome != SiteOutcome::Left).count();
    report.call_sites = Tally { optimized, total: manifest.sites.len() };
    report.site_list = manifest.sites;
    routes::add(report, &manifest.call_graph, topology);
    report.watch.list.extend(manifest.layout.watches.into_iter().map(|watch| Watch {
        function: watch.function,
        processes: watch.processes.iter().map(|&i| report.process_list[i].name.clone()).collect(),
        words: watch.words.len(),
        passed_checks: 0,
        failed_checks: 0,
        changed_words: 0,
    }));
    watch::update(&mut report.watch);
    report.warnings.extend(manifest.warnings);
}

/// Adds what only the end of the run can tell. `handles` are those of the design's processes.
pub(crate) fn complete(report: &mut Report, handles: &[u64]) {
    watch::update(&mut report.watch);
    report.translations = crate::install::translation::describe();
    let indices: HashMap<_, _> = handles.iter().zip(0..).collect();
    let mut spawned_moved = 0;
    for (thread, sites) in transfers::moved() {
        match indices.get(&thread).and_then(|&index: &usize| report.process_list.get_mut(index)) {
            Some(process) if !process.optimized => {
                (process.optimized, process.reason, process.sites) = (true, None, sites);
                report.processes.optimized += 1;
            }
            Some(_) => {}
            None => spawned_moved += 1,
        }
    }
    read_counters(report);
    report.spawned.optimized = report.spawned.total.min(report.spawned.optimized + spawned_moved);
}

fn read_counters(report: &mut Report) -> Option<()> {
    let (counters, elaborated) = *COUNTERS.get()?;
    let (ticks, delta_count) = (read(counters.ticks, 8)?, read(counters.deltas, 8)?);
    report.end = Some(End { ticks, tick_seconds: counters.tick_seconds, delta_count });
    report.scheduler.planned_runs = read(counters.planned_runs, 8)?;
    report.later_contexts = read(counters.contexts, 8)?.saturating_sub(1);
    report.later_contexts_optimized = read(counters.later_contexts_with_code, 8)?;
    let optimized = spawned::kinds().iter().map(|kind| kind.optimized).sum();
    // The first context may have been freed to make room for a later one.
    let made = read(counters.processes, 4).filter(|_| report.later_contexts == 0);
    let seen = spawned::kinds().iter().map(|kind| kind.count).sum();
    let total =
        made.map_or(seen, |made| made.saturating_sub(elaborated + KERNEL_PROCESSES) as usize);
    report.spawned = Tally { optimized, total: total.max(seen) };
    Some(())
}

/// The model may have freed the kernel by now, and reading through a file cannot fault.
fn read(counter: Address, size: usize) -> Option<u64> {
    let (memory, mut bytes) = (std::fs::File::open("/proc/self/mem").ok()?, [0; 8]);
    memory.read_exact_at(&mut bytes[..size], counter.0).ok().map(|()| u64::from_le_bytes(bytes))
}

pub(crate) fn write(report: &Report, path: &Path) -> bool {
    let json = serde_json::to_string_pretty(report).map_err(std::io::Error::from);
    let result = json.and_then(|json| {
        tweto_cache::check_file_limit(json.len() + 1)?;
        std::fs::write(path, json + "\n")
    });
    let say = |error| complain(&format!("cannot write the report {}: {error}", path.display()));
    result.map_err(say).is_ok()
}
