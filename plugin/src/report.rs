//! Fills in the pass report, and writes it before simulation and again at a normal exit.

mod routes;
pub(crate) mod turned_off;

use crate::cache::history::History;
use crate::install::watch;
use crate::observe::profile::Profile;
use crate::snapshot::images;
use crate::{complain, guard, settings};
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;
use tweto_bridge::origin::Origin;
use tweto_bridge::{Counters, Elaboration, Topology};
use tweto_protocol::Address;
use tweto_protocol::manifest::{Manifest, Outcome};
use tweto_protocol::report::{End, Process, Report, SiteOutcome, Tally, Watch};

struct Published {
    report: Report,
    path: Option<PathBuf>,
    history: Option<History>,
    profile: Option<Profile>,
    started: Instant,
    /// A forked child inherits the exit handler, but not the right to speak for the run.
    owner: u32,
}

static PUBLISHED: Mutex<Option<Published>> = Mutex::new(None);
static COUNTERS: OnceLock<Counters> = OnceLock::new();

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
    COUNTERS.get_or_init(|| elaboration.counters());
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

pub(crate) fn record(report: &mut Report, manifest: Manifest, topology: &Topology) {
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
                report.processes.optimized += 1;
            }
            Outcome::Native { reason } => {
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

pub(crate) fn publish(report: Report, history: Option<History>, profile: Option<Profile>) {
    let path = settings::report_path().filter(|path| write(&report, path));
    let (started, owner) = (Instant::now(), std::process::id());
    let published = Published { report, path, history, profile, started, owner };
    if let Ok(mut slot) = PUBLISHED.lock() {
        *slot = Some(published);
    }
}

pub(crate) fn update_at_exit() {
    extern "C" fn at_exit() {
        let has_report =
            PUBLISHED.try_lock().is_ok_and(|slot| slot.iter().any(|it| it.path.is_some()));
        let line = "tweto: too little memory is left to bring the report up to date\n";
        guard::run(if has_report { line } else { "" }, update);
    }
    // SAFETY: the plugin is never unloaded.
    unsafe { libc::atexit(at_exit) };
}

fn update() {
    let published = PUBLISHED.try_lock().ok().and_then(|mut slot| slot.take());
    let published = published.filter(|published| published.owner == std::process::id());
    let Some(Published { mut report, path, history, profile, started, .. }) = published else {
        return;
    };
    let seconds = started.elapsed().as_secs_f64();
    profile.into_iter().for_each(Profile::finish);
    report.run_seconds = Some(seconds);
    watch::update(&mut report.watch);
    if let Some(path) = path {
        read_counters(&mut report);
        write(&report, &path);
    }
    if let Some(history) = history {
        history.add(report.compile_seconds, seconds, report.processes.optimized > 0);
    }
}

/// The model may have freed the kernel by now, and reading through a file cannot fault.
fn read_counters(report: &mut Report) -> Option<()> {
    let Counters { ticks, deltas, planned_runs, tick_seconds } = *COUNTERS.get()?;
    let memory = std::fs::File::open("/proc/self/mem").ok()?;
    let [ticks, deltas, planned_runs] = [ticks, deltas, planned_runs].map(|address| {
        let mut bytes = [0; 8];
        memory.read_exact_at(&mut bytes, address.0).ok().map(|()| u64::from_le_bytes(bytes))
    });
    report.end = Some(End { ticks: ticks?, tick_seconds, delta_count: deltas? });
    report.scheduler.planned_runs = planned_runs?;
    Some(())
}

fn write(report: &Report, path: &Path) -> bool {
    let json = serde_json::to_string_pretty(report).map_err(std::io::Error::from);
    let result = json.and_then(|json| {
        tweto_cache::check_file_limit(json.len() + 1)?;
        std::fs::write(path, json + "\n")
    });
    let say = |error| complain(&format!("cannot write the report {}: {error}", path.display()));
    result.map_err(say).is_ok()
}
