//! Runs inside the simulation when elaboration ends. It never links LLVM, starts no thread, and
//! turns every failure into one line on stderr and a native run.

mod child;
mod heap;
mod images;
mod loader;
mod memory;
mod report;
mod settings;

use anyhow::{Result, anyhow, bail};
use memory::OwnMemory;
use settings::{Mode, Settings};
use std::ffi::{CStr, OsStr, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::Instant;
use tweto_bridge::{Elaboration, Kernel};
use tweto_protocol::manifest::Outcome;
use tweto_protocol::report::{Cache, Report};
use tweto_protocol::snapshot::Snapshot;
use tweto_protocol::wire::Job;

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
    let mut report = Report { version: tweto_protocol::report::VERSION, ..Report::default() };
    let result = Settings::from_environment(optimizer)
        .and_then(|settings| accelerate(kernel, &settings, &mut report));
    if let Err(error) = result {
        report::set_all_native(&mut report, &format!("{error:#}"));
        report.warnings = vec![format!("{error:#}; running natively")];
    }
    if !report.warnings.is_empty() && !settings::is_off() {
        complain(&report.warnings.join("; "));
    }
    report::publish(report);
}

fn accelerate(kernel: &Kernel, settings: &Settings, report: &mut Report) -> Result<()> {
    let program = images::survey();
    let memory = OwnMemory::open(&program.images)?;
    let elaboration = Elaboration::enumerate(kernel, &memory).map_err(|reason| anyhow!(reason))?;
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
    report.cache = Cache::Miss;
    let started = Instant::now();
    let job = Job { snapshot, emit_ir: settings.emit_ir.clone() };
    let compiled = child::optimise(settings, &job, &memory);
    report.compile_seconds = started.elapsed().as_secs_f64();
    let (manifest, object) = compiled?;
    if manifest.processes.len() != elaboration.design.processes.len() {
        bail!("the optimiser's answer does not match the design");
    }

    let mut entries = Vec::new();
    if !object.is_empty() {
        let code = loader::load(object, &manifest.slots)?;
        for (index, outcome) in manifest.processes.iter().enumerate() {
            if let Outcome::Specialised { symbol, .. } = outcome {
                entries.push((index, code.entry(symbol)?));
            }
        }
    }
    for (index, entry) in entries {
        // SAFETY: the loader never unloads, and the entry was specialised from this process.
        unsafe { elaboration.swap_entry(index, entry, manifest.stack_growth) };
    }
    report::record(report, manifest);
    Ok(())
}

/// Prints one line. A closed stderr is no reason to stop a simulation.
fn complain(message: &str) {
    let line = format!("tweto: {}\n", message.replace(['\n', '\r'], " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
