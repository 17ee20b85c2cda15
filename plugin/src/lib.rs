//! Runs inside the simulation when elaboration ends. It never links LLVM, starts no thread, and
//! turns every failure into one line on stderr and a native run.

mod allocator;
mod cache;
mod compile;
mod guard;
mod install;
mod observe;
mod report;
mod settings;
mod snapshot;
mod way_out;

use anyhow::{Result, anyhow};
use cache::history::History;
use cache::{entries, observations};
use compile::supply::{self, Supplied};
use observe::Observing;
use observe::observer::Observer;
use observe::profile::Profile;
use settings::{Mode, Settings};
use snapshot::images;
use snapshot::memory::OwnMemory;
use std::ffi::{CStr, OsStr, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tweto_bridge::{Elaboration, Kernel, Switch};
use tweto_protocol::Address;
use tweto_protocol::report::Report;
use tweto_protocol::snapshot::Snapshot;

/// Under a limit on memory, the plugin keeps at most one part in this many of what is spare.
const SHARE_OF_SPARE_MEMORY: usize = 8;
const OUT_OF_MEMORY: &str =
    "tweto: too little memory is left (ulimit -v or -d); running natively\n";

/// What start-up has found and made ready.
#[derive(Default)]
struct Prepared<'k> {
    /// Some function of the runtime.
    runtime: Option<Address>,
    /// What the kernel is about to map for the threads, once the design is known.
    stack_bytes: Option<usize>,
    switch: Option<Switch<'k>>,
    observing: Option<Observing>,
}

/// Called once by the runtime's hook.
///
/// # Safety
/// `optimizer` must be a C string, and no process may have run yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tweto_start(kernel: &Kernel, optimizer: *const c_char) {
    // SAFETY: the caller passes a C string.
    let optimizer = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(optimizer) }.to_bytes()));
    let mut mark = None;
    let switch = guard::run(OUT_OF_MEMORY, || {
        std::panic::set_hook(Box::new(|info| complain(&format!("internal error: {info}"))));
        let _ = env_logger::try_init_from_env(env_logger::Env::new().filter_or("TWETO_LOG", "off"));
        // The handle may come from `malloc`, which is diverted only now. It and the logger's
        // buffers are read when the thread ends, so they must outlive a failure.
        drop(std::thread::current());
        mark = (log::max_level() == log::LevelFilter::Off).then(allocator::mark);
        prepare(kernel, optimizer)
    });
    match (switch, mark) {
        (Some(switch), _) => {
            report::update_at_exit();
            // SAFETY: the loader never unloads, and the code was specialised from this design.
            switch.into_iter().for_each(|switch| unsafe { switch.apply() });
        }
        // SAFETY: nothing calls the plugin again but the sampler, which uses no block.
        (None, Some(mark)) => unsafe { allocator::close(mark) },
        (None, None) => {}
    }
}

/// Does all that can fail, and leaves the kernel as it is.
fn prepare<'k>(kernel: &'k Kernel, optimizer: &Path) -> Option<Switch<'k>> {
    let (mut report, mut history, mut prepared) = (report::new(), None, Prepared::default());
    let result = Settings::from_environment(optimizer).and_then(|settings| {
        let store = settings.cache.as_ref().filter(|_| settings.mode != Mode::Off);
        history = store.map(History::of_this_program);
        accelerate(kernel, &settings, &mut report, &mut prepared)
    });
    if !leaves_enough_memory(kernel, &prepared) {
        way_out::abandon();
    }
    if let Err(error) = result {
        report::set_all_native(&mut report, &format!("{error:#}"));
        report.warnings.push(format!("{error:#}; running natively"));
    }
    if !report.warnings.is_empty() && !settings::is_off() {
        complain(&report.warnings.join("; "));
    }
    let profile =
        Profile::start(prepared.runtime.unwrap_or(Address::NULL)).unwrap_or_else(|error| {
            let warning = format!("cannot profile: {error:#}");
            complain(&warning);
            report.warnings.push(warning);
            None
        });
    report::publish(report, history, profile, prepared.observing);
    prepared.switch
}

fn leaves_enough_memory(kernel: &Kernel, prepared: &Prepared) -> bool {
    let kept = allocator::mapped_bytes() + prepared.switch.as_ref().map_or(0, Switch::stack_growth);
    let is_spare = |stacks| kernel.has_spare_memory(stacks + SHARE_OF_SPARE_MEMORY * kept);
    prepared.stack_bytes.is_none_or(is_spare)
}

fn accelerate<'k>(
    kernel: &'k Kernel,
    settings: &Settings,
    report: &mut Report,
    prepared: &mut Prepared<'k>,
) -> Result<()> {
    let program = images::survey();
    let memory = OwnMemory::open(&program.images)?;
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
        stack: memory.stack,
    };
    let key =
        settings.cache.as_ref().map(|_| entries::key(&snapshot, &memory, settings.is_stress_test));
    let bucket = || Some(settings.cache.as_ref()?.bucket(key?));
    let known =
        bucket().filter(|_| !settings.is_stress_test).as_ref().and_then(observations::settled);
    let supplied =
        supply::obtain(settings, &snapshot, &memory, bucket().as_ref(), known.as_ref(), report)?;
    let Some(Supplied { mut entry, name }) = supplied else {
        report::set_all_native(report, &report.skipped.clone().unwrap_or_default());
        return Ok(());
    };
    settings.exclusions.apply(&snapshot.design.processes, &mut entry.manifest);
    let place = bucket().zip(name);
    let is_kept = place.is_some();
    let loaded = install::load(&mut entry, place, settings, &elaboration, &snapshot, &memory)?;
    prepared.switch = Some(loaded.switch);
    // Code that the cache does not hold, or that a compile should have replaced, teaches nothing.
    if let Some(bucket) = bucket().filter(|_| is_kept) {
        let mut observer = Observer::of_native_code(&snapshot, &memory);
        if let Some((code, counters)) = loaded.probed {
            observer.add_specialised(code, counters, &entry.manifest.counters);
        }
        prepared.observing = Observing::start(observer, bucket, known.as_ref(), settings);
        report.observed = prepared.observing.is_some() && known.is_none();
    }
    report.scheduler.optimized = elaboration.stock_scheduler.is_none();
    report::record(report, entry.manifest, &topology);
    Ok(())
}

/// Prints one line. A closed stderr is no reason to stop a simulation.
fn complain(message: &str) {
    let line = format!("tweto: {}\n", message.replace(char::is_control, " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
