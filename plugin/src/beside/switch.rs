//! Moves the running simulation to the code that its companion has delivered, and back.

use super::SPARE_STACK;
use super::mailbox::Delivery;
use crate::cache::entries::Entry;
use crate::compile::supply::Supplied;
use crate::install::{self, spawned, transfers};
use crate::observe::Observing;
use crate::observe::observer::Observer;
use crate::report;
use crate::run::Run;
use crate::simulation::Simulation;
use crate::snapshot::memory::OwnMemory;
use anyhow::{Context, Result, anyhow};
use tweto_protocol::manifest::{ALREADY_RUNNING, Outcome};
use tweto_protocol::observation::Observation;
use tweto_protocol::snapshot::{Phase, ProcessKind};

/// What the run has loaded so far.
#[derive(Default)]
pub(super) struct History {
    /// How many deliveries it has had.
    pub versions: usize,
    /// Some of the code does not drop the scheduler's wake lists, and a thread may still be in it.
    forbids_wake_lists: bool,
}

pub(super) fn over(run: &mut Run, mut bytes: Vec<u8>) -> Result<()> {
    const MALFORMED: &str = "the companion's answer is malformed";
    let (simulation, report) = (run.simulation.as_ref().context(MALFORMED)?, &mut run.report);
    let history = &mut run.beside.as_mut().context(MALFORMED)?.history;
    let version = history.versions;
    history.versions += 1;
    let end = bytes.iter().position(|&byte| byte == 0).context(MALFORMED)?;
    let Delivery { source, mut warnings, reviewed_by } = serde_json::from_slice(&bytes[..end])?;
    warnings.retain(|line| !report.warnings.contains(line));
    report.warnings.extend(warnings);
    let source = source.map_err(|reason| anyhow!(reason))?;
    let entry = Entry::decode(bytes.split_off(end + 1)).context(MALFORMED)?;
    let mut supplied = Supplied { entry, source };

    let (elaboration, manifest) = (&simulation.elaboration, &mut supplied.entry.manifest);
    manifest.phases.retain(|(phase, _)| *phase != Phase::Agenda || !history.forbids_wake_lists);
    history.forbids_wake_lists = manifest.phases.iter().all(|(phase, _)| *phase != Phase::Agenda);
    let fits = install::stack_growth(manifest) <= SPARE_STACK;
    manifest.layout.transfers.retain(|_| fits);
    for (process, outcome) in elaboration.design.processes.iter().zip(&mut manifest.processes) {
        if process.kind != ProcessKind::Method && matches!(outcome, Outcome::Specialised { .. }) {
            *outcome = Outcome::Native { reason: ALREADY_RUNNING.into() };
        }
    }
    let memory = OwnMemory::without_objects(&simulation.snapshot.images)?;
    let loaded = install::load(&mut supplied, simulation, &memory, version)?;
    let switch = elaboration.prepare_late_switch(loaded.replacements, &memory, spawned::adopt);
    // SAFETY: the loader never unloads, the code was specialised from this design, a run that switches
    // over starts with none, and the companion withdraws each version before it delivers another.
    unsafe { switch.apply() };
    transfers::install(loaded.transfers, elaboration.thread_count());

    run.observing = reviewed_by.and_then(|known| observe_afresh(simulation, Some(&known)));
    report.switched_seconds.get_or_insert(run.started.elapsed().as_secs_f64());
    report.switches += 1;
    report.background_seconds += supplied.source.compile_seconds.unwrap_or(0.0);
    report::record(report, supplied.entry.manifest, &supplied.source, &simulation.topology);
    // If this fails, a run that ends normally describes itself again.
    run.profile.iter().for_each(|profile| _ = profile.describe());
    Ok(())
}

pub(super) fn back(run: &mut Run) {
    let (Some(simulation), Some(beside)) = (&run.simulation, &run.beside) else { return };
    install::withdraw(simulation, beside.history.versions - 1);
    run.observing.iter_mut().for_each(Observing::switch_off);
    run.observing = observe_afresh(simulation, None);
}

fn observe_afresh(simulation: &Simulation, known: Option<&Observation>) -> Option<Observing> {
    let memory = OwnMemory::without_objects(&simulation.snapshot.images).ok()?;
    let observer = Observer::of_native_code(&simulation.snapshot, &memory);
    observer.clear();
    Observing::start(observer, known)
}
