//! Decides, when elaboration ends, which code the run starts with and what is compiled beside it.

use crate::beside::{self, Beside, Work};
use crate::cache::backlog::Backlog;
use crate::cache::earlier_builds;
use crate::cache::keys::Keys;
use crate::compile::child;
use crate::compile::supply::{Supplied, Supplier};
use crate::install::{self, Loaded, transfers};
use crate::observe::Observing;
use crate::observe::observer::Observer;
use crate::report;
use crate::settings::{self, Mode, Settings};
use crate::simulation::Simulation;
use crate::snapshot::memory::OwnMemory;
use crate::snapshot::sources::Directory;
use crate::snapshot::{images, pieces};
use anyhow::{Result, anyhow};
use tweto_bridge::{Attendant, Elaboration, Kernel, Switch};
use tweto_protocol::Address;
use tweto_protocol::report::{Cache, Report};
use tweto_protocol::snapshot::Snapshot;
use tweto_protocol::symbols::ProgramSymbols;

/// What start-up has found and made ready.
#[derive(Default)]
pub(crate) struct Prepared {
    /// Some function of the runtime.
    pub runtime: Option<Address>,
    /// What the kernel is about to map for the threads, once the design is known.
    pub stack_bytes: Option<usize>,
    pub switch: Option<Switch<'static>>,
    pub simulation: Option<Simulation>,
    pub observing: Option<Observing>,
    pub beside: Option<Beside>,
    pub lacks_best_code: bool,
}

/// Leaves the kernel as it is.
pub(crate) fn accelerate(
    kernel: &'static Kernel,
    settings: Settings,
    is_later: bool,
    report: &mut Report,
    prepared: &mut Prepared,
) -> Result<()> {
    let program = images::survey(images::is_of_an_earlier_context);
    let mut memory = OwnMemory::open(&program.images)?;
    let elaboration = Elaboration::enumerate(kernel, &program.images, &program.units, &memory)
        .map_err(|reason| anyhow!(reason))?;
    prepared.runtime = Some(elaboration.design.adopt_payload);
    prepared.stack_bytes = Some(elaboration.stack_bytes());
    // Only a written report shows the graph and the routes.
    let topology = settings::report_path().map(|_| elaboration.topology(&memory));
    let topology = topology.unwrap_or_default();
    report::draw(report, &topology, &program);
    report::describe(report, &elaboration);
    report.turned_off = report::turned_off::list(&elaboration, &program);
    if settings.mode == Mode::Off {
        report::set_all_native(report, "TWETO=off");
        return Ok(());
    }
    if elaboration.design.processes.is_empty() {
        return Ok(());
    }

    report.warnings.extend(program.warnings);
    let snapshot = Snapshot {
        images: program.images,
        units: program.units,
        design: elaboration.design.clone(),
        stack: memory.mappings.stack,
    };
    if is_later {
        Observer::of_native_code(&snapshot, &memory).clear();
    }
    let symbols = ProgramSymbols::read(&snapshot, &memory);
    memory.divide(&snapshot.images, pieces::of(&snapshot, &symbols, &memory));
    let stress = [settings.is_stress_test, settings.translates_all];
    let keys = |_| Keys::of(&snapshot, &symbols, &memory, stress);
    let keys = settings.cache.as_ref().map(keys);
    let directory = Directory::new(&snapshot, symbols);
    let simulation = Simulation { settings, elaboration, snapshot, directory, topology, keys };
    begin(&simulation, &mut memory, report, prepared)?;
    prepared.simulation = Some(simulation);
    Ok(())
}

fn begin(
    simulation: &Simulation,
    memory: &mut OwnMemory,
    report: &mut Report,
    prepared: &mut Prepared,
) -> Result<()> {
    let Simulation { settings, elaboration, snapshot, .. } = simulation;
    let (live, keys) = (simulation.live(memory), simulation.keys);
    if let Some((store, keys)) = settings.cache.as_ref().zip(keys) {
        earlier_builds::inherit(store, keys, live);
    }
    let (bucket, known) = (simulation.bucket(), simulation.known());
    let (bucket, known) = (bucket.as_ref(), known.as_ref());
    let supplier =
        Supplier { settings, live, keys, bucket, known, is_background: false, switches: 0 };
    let (mut supplied, work) = choose(simulation, &supplier, report)?;
    let loaded = match &mut supplied {
        Some(supplied) => install::load(supplied, simulation, memory, 0)?,
        None => Loaded::nothing(),
    };

    prepared.lacks_best_code = work.is_some();
    let mut spare_stack = loaded.spare_stack();
    if work.is_some() || !loaded.transfers.is_empty() {
        let flags = transfers::connect(snapshot, memory, elaboration.transfer_hook());
        if let Some(work) = work.filter(|work| !work.is_in_vain(simulation, memory)) {
            let beside = Beside::start(work, simulation, memory, flags);
            let warn = |error| report.warnings.push(format!("{error:#}"));
            prepared.beside = beside.map_err(warn).ok();
            spare_stack = spare_stack.max(prepared.beside.as_ref().map_or(0, |it| it.spare_stack));
        }
        transfers::install(loaded.transfers, elaboration.thread_count());
    }
    let mut switch = elaboration.prepare_switch(loaded.replacements);
    switch.attendant =
        Some(Attendant { serve: beside::serve, at_loop: transfers::at_loop, spare_stack });
    prepared.switch = Some(switch);

    // Counting costs time, which is wasted where the counts cannot be kept. Code that the cache does
    // not hold, or that a compile should have replaced, teaches nothing.
    let is_kept = supplied.as_ref().is_some_and(|it| it.source.name.is_some());
    let can_keep =
        || is_kept && bucket.is_some_and(|it| tempfile::tempfile_in(it.path("")).is_ok());
    let is_sampled = prepared.beside.as_ref().is_some_and(|beside| beside.work.observes);
    if is_sampled || work.is_none() && can_keep() {
        let mut observer = Observer::of_native_code(snapshot, memory);
        if let Some(((code, counters), supplied)) = loaded.probed.zip(supplied.as_ref()) {
            observer.add_specialised(code, counters, &supplied.entry.manifest.counters);
        }
        prepared.observing = Observing::start(observer, known.filter(|_| !is_sampled));
        report.observed = prepared.observing.as_ref().is_some_and(|it| it.is_complete);
    }
    match supplied {
        Some(Supplied { entry, source }) => {
            report.compile_seconds = source.compile_seconds.unwrap_or(report.compile_seconds);
            report::record(report, entry.manifest, &source, &simulation.topology);
        }
        None => report::set_all_native(
            report,
            report.skipped.clone().as_deref().unwrap_or(beside::NOT_READY),
        ),
    }
    report.scheduler.optimized = elaboration.stock_scheduler.is_none();
    report.scheduler.reason = elaboration.stock_scheduler.clone();
    Ok(())
}

/// The code to start with, and what is left for a companion to do.
fn choose(
    simulation: &Simulation,
    supplier: &Supplier,
    report: &mut Report,
) -> Result<(Option<Supplied>, Option<Work>)> {
    let settings = &simulation.settings;
    let is_auto =
        settings.mode == Mode::Auto && settings.emit_ir.is_none() && !settings.is_stress_test;
    // Only Tweto's own scheduler stops for the plugin.
    let can_switch = is_auto && simulation.elaboration.stock_scheduler.is_none();
    let is_unknown = supplier.known.is_none();
    if let Some(found) = supplier.find(&mut report.warnings) {
        let work = (can_switch && is_unknown).then_some(Work { observes: true, delivers: false });
        return Ok((Some(found), work));
    }
    report.cache = Cache::Miss;
    let backlog = supplier.bucket.filter(|_| is_auto).and_then(Backlog::of).unwrap_or_default();
    if let Some(reason) = backlog.recent_failure(settings.time_limit) {
        let line = format!("{reason} in a recent run; TWETO=eager tries again");
        report.warnings.push(line.clone());
        report.skipped = Some(line);
        return Ok((supplier.stand_in(), None));
    }
    // Without an optimiser there is nothing to wait for, and the run says so at once.
    if can_switch && !backlog.is_overdue() && settings.has_optimizer() {
        let earlier = supplier.stand_in();
        let delivers = earlier.is_none();
        return Ok((earlier, Some(Work { observes: delivers || is_unknown, delivers })));
    }
    let started = std::time::Instant::now();
    let supplied = supplier.obtain(Vec::new(), &mut report.warnings).or_else(|error| {
        let is_absent = error.is::<child::Absent>();
        report.compile_seconds = started.elapsed().as_secs_f64();
        let Some(earlier) = supplier.stand_in() else { return Err(error) };
        let line = format!("{error:#}; using cached code that fits less well");
        // A farm's machines have no optimiser on purpose.
        if is_absent {
            log::warn!("{line}")
        } else {
            report.warnings.push(line)
        }
        report.compile_seconds = if is_absent { 0.0 } else { report.compile_seconds };
        Ok(earlier)
    })?;
    let is_probed = can_switch && is_unknown && supplied.source.name.is_some();
    Ok((Some(supplied), is_probed.then_some(Work { observes: true, delivers: false })))
}
