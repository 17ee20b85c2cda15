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

use anyhow::{Context, Result, anyhow, ensure};
use cache::entries::{self, Entry};
use cache::history::History;
use compile::supply::{self, Supplied};
use guard::Held;
use install::{loader, symbol_file, watch};
use observe::profile::Profile;
use settings::{Mode, Settings};
use snapshot::binding::Bound;
use snapshot::images;
use snapshot::memory::OwnMemory;
use std::collections::HashMap;
use std::ffi::{CStr, OsStr, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tweto_bridge::{Elaboration, Kernel, Switch};
use tweto_protocol::Address;
use tweto_protocol::manifest::{Manifest, Outcome};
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
        guard::abandon();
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
    report::publish(report, history, profile);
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
    };
    match supply::obtain(settings, &snapshot, &memory, report)? {
        Some(mut supplied) => {
            settings.exclusions.apply(&snapshot.design.processes, &mut supplied.entry.manifest);
            let (manifest, switch) = load(supplied, settings, &elaboration, &snapshot, &memory)?;
            prepared.switch = Some(switch);
            report.scheduler.optimized = elaboration.stock_scheduler.is_none();
            report::record(report, manifest, &topology);
        }
        None => report::set_all_native(report, &report.skipped.clone().unwrap_or_default()),
    }
    Ok(())
}

fn load<'k>(
    Supplied { entry: Entry { manifest, mut object }, place }: Supplied,
    settings: &Settings,
    elaboration: &Elaboration<'k>,
    snapshot: &Snapshot,
    memory: &OwnMemory,
) -> Result<(Manifest, Switch<'k>)> {
    if object.is_empty() {
        return Ok((manifest, elaboration.prepare_switch(&[], 0, Vec::new(), None)));
    }
    let (layout, misfit) = (&manifest.layout, "the specialised code does not match the design");
    let bound = Bound::new(layout, snapshot, memory);
    ensure!(bound.is_valid(snapshot) && manifest.processes.len() == layout.processes.len(), misfit);
    let slots = layout.slots.iter().map(|(symbol, datum)| Some((&**symbol, bound.value(*datum)?)));
    let mut slots: HashMap<_, _> = slots.collect::<Option<_>>().context(misfit)?;
    let provide = |(store, (bucket, name)): (_, &(_, String))| {
        symbol_file::provide(store, bucket, name, &object).map(Held::new)
    };
    let symbol_file = settings.cache.as_ref().zip(place.as_ref()).and_then(provide);
    let learn = move |changed| {
        if let Some((bucket, name)) = &place {
            entries::retire(bucket, name, changed);
        }
    };
    slots.insert("_Unwind_Resume", elaboration.unwinder().0);
    let options = watch::Options {
        is_stress_test: settings.is_stress_test,
        hears_of_pages: elaboration.sees_all_protection(),
    };
    let checks = watch::install(layout, &bound, memory, options, Box::new(learn));
    slots.extend(checks.context(misfit)?);

    let code = loader::load(&mut object, &slots, elaboration)?;
    symbol_file.iter().try_for_each(|file| symbol_file::remap(&code, &object, file))?;
    let mut entries = Vec::new();
    for (index, outcome) in manifest.processes.iter().enumerate() {
        if let Outcome::Specialised { symbol, .. } = outcome {
            entries.push((index, code.entry(symbol)?));
        }
    }
    let loops = manifest.phases.iter().map(|(phase, symbol)| Ok((*phase, code.entry(symbol)?)));
    let loops = loops.collect::<Result<_>>()?;
    let growth = (manifest.stack_growth + watch::STACK) as usize;
    let switch = elaboration.prepare_switch(&entries, growth, loops, Some(watch::pages_at_risk));
    Ok((manifest, switch))
}

/// Prints one line. A closed stderr is no reason to stop a simulation.
fn complain(message: &str) {
    let line = format!("tweto: {}\n", message.replace(char::is_control, " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
