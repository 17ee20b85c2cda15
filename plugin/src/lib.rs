//! Runs inside the simulation when elaboration ends. It never links LLVM, starts no thread, and
//! turns every failure into one line on stderr and a native run.

mod binding;
mod child;
mod cpu;
mod entries;
mod exclusions;
mod heap;
mod history;
mod images;
mod lessons;
mod loader;
mod mapped;
mod memory;
mod profile;
mod report;
mod routes;
mod sampler;
mod settings;
mod supply;
mod symbol_file;
mod watch;

use anyhow::{Context, Result, anyhow, ensure};
use binding::Bound;
use entries::Entry;
use history::History;
use memory::OwnMemory;
use profile::Profile;
use settings::{Mode, Settings};
use std::collections::HashMap;
use std::ffi::{CStr, OsStr, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use supply::Supplied;
use tweto_bridge::{Elaboration, Kernel};
use tweto_protocol::Address;
use tweto_protocol::manifest::{Manifest, Outcome};
use tweto_protocol::report::Report;
use tweto_protocol::snapshot::Snapshot;

/// Called once by the runtime's hook.
///
/// # Safety
/// `optimizer` must be a C string, and no process may have run yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tweto_start(kernel: &Kernel, optimizer: *const c_char) {
    // SAFETY: the caller passes a C string.
    let optimizer = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(optimizer) }.to_bytes()));
    panic::set_hook(Box::new(|info| complain(&format!("internal error: {info}"))));
    // The hook has already said what went wrong.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| start(kernel, optimizer)));
}

fn start(kernel: &Kernel, optimizer: &Path) {
    let _ = env_logger::try_init_from_env(env_logger::Env::new().filter_or("TWETO_LOG", "off"));
    let (mut report, mut history, mut runtime) = (report::new(), None, Address::NULL);
    let result = Settings::from_environment(optimizer).and_then(|settings| {
        let store = settings.cache.as_ref().filter(|_| settings.mode != Mode::Off);
        history = store.map(History::of_this_program);
        accelerate(kernel, &settings, &mut report, &mut runtime)
    });
    if let Err(error) = result {
        report::set_all_native(&mut report, &format!("{error:#}"));
        report.warnings = vec![format!("{error:#}; running natively")];
    }
    if !report.warnings.is_empty() && !settings::is_off() {
        complain(&report.warnings.join("; "));
    }
    let profile = Profile::start(runtime).unwrap_or_else(|error| {
        let warning = format!("cannot profile: {error:#}");
        complain(&warning);
        report.warnings.push(warning);
        None
    });
    report::publish(report, history, profile);
}

/// Sets `runtime` to some function of the runtime.
fn accelerate(
    kernel: &Kernel,
    settings: &Settings,
    report: &mut Report,
    runtime: &mut Address,
) -> Result<()> {
    let program = images::survey();
    let memory = OwnMemory::open(&program.images)?;
    let elaboration = Elaboration::enumerate(kernel, &memory).map_err(|reason| anyhow!(reason))?;
    *runtime = elaboration.design.adopt_payload;
    // Only a written report shows the graph and the routes.
    let topology = settings::report_path().map(|_| elaboration.topology(&memory));
    let topology = topology.unwrap_or_default();
    report::draw(report, &topology, &program);
    report::describe(report, &elaboration);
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
            let manifest = install(supplied, settings, &elaboration, &snapshot, &memory)?;
            report.scheduler.optimized = elaboration.stock_scheduler.is_none();
            report::record(report, manifest, &topology);
        }
        None => report::set_all_native(report, &report.skipped.clone().unwrap_or_default()),
    }
    Ok(())
}

/// Swaps every specialised entry, or none.
fn install(
    Supplied { entry: Entry { manifest, mut object }, place }: Supplied,
    settings: &Settings,
    elaboration: &Elaboration,
    snapshot: &Snapshot,
    memory: &OwnMemory,
) -> Result<Manifest> {
    let adopt_scheduler = |loops: &[_]| {
        if snapshot.design.scheduler.is_some() {
            // SAFETY: the loader never unloads, and the loops were specialised from the general ones.
            unsafe { elaboration.adopt_scheduler(loops) };
        }
    };
    if object.is_empty() {
        adopt_scheduler(&[]);
        return Ok(manifest);
    }
    let (layout, misfit) = (&manifest.layout, "the specialised code does not match the design");
    let bound = Bound::new(layout, snapshot, memory);
    ensure!(bound.is_valid(snapshot) && manifest.processes.len() == layout.processes.len(), misfit);
    let slots = layout.slots.iter().map(|(symbol, datum)| Some((&**symbol, bound.value(*datum)?)));
    let mut slots: HashMap<_, _> = slots.collect::<Option<_>>().context(misfit)?;
    let provide = |(store, (shelf, name)): (_, &(_, String))| {
        symbol_file::provide(store, shelf, name, &object)
    };
    let symbol_file = settings.cache.as_ref().zip(place.as_ref()).and_then(provide);
    let learn = move |changed| {
        if let Some((shelf, name)) = &place {
            entries::retire(shelf, name, changed);
        }
    };
    slots.insert("_Unwind_Resume", elaboration.unwinder().0);
    let checks = watch::install(layout, &bound, memory, settings.is_stress_test, Box::new(learn));
    slots.extend(checks.context(misfit)?);

    let code = loader::load(&mut object, &slots)?;
    symbol_file.iter().try_for_each(|file| symbol_file::remap(&code, &object, file))?;
    let mut entries = Vec::new();
    for (index, outcome) in manifest.processes.iter().enumerate() {
        if let Outcome::Specialised { symbol, .. } = outcome {
            entries.push((index, code.entry(symbol)?));
        }
    }
    let loops = manifest.phases.iter().map(|(phase, symbol)| Ok((*phase, code.entry(symbol)?)));
    adopt_scheduler(&loops.collect::<Result<Vec<_>>>()?);
    for (index, entry) in entries {
        // SAFETY: the loader never unloads, and the entry was specialised from this process.
        unsafe { elaboration.swap_entry(index, entry, manifest.stack_growth + watch::STACK) };
    }
    Ok(manifest)
}

/// Prints one line. A closed stderr is no reason to stop a simulation.
fn complain(message: &str) {
    let line = format!("tweto: {}\n", message.replace(char::is_control, " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
