//! Runs inside the simulation when elaboration ends. It never links LLVM, starts no thread, and
//! turns every failure into one line on stderr and a native run.

mod allocator;
mod beside;
mod cache;
mod compile;
mod guard;
mod install;
mod observe;
mod report;
mod run;
mod settings;
mod simulation;
mod snapshot;
mod start;
mod way_out;

use observe::profile::Profile;
use settings::Settings;
use start::Prepared;
use std::ffi::{CStr, OsStr, c_char};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use tweto_bridge::{Kernel, Switch};
use tweto_protocol::Address;

/// Under a limit on memory, the plugin keeps at most one part in this many of what is spare.
const SHARE_OF_SPARE_MEMORY: usize = 8;
const OUT_OF_MEMORY: &str =
    "tweto: too little memory is left (ulimit -v or -d); running natively\n";

/// Called once by the runtime's hook. Each simulation context has a copy of the plugin, and
/// `context` says how many came before.
///
/// # Safety
/// `optimizer` must be a C string, and no process may have run yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tweto_start(
    kernel: &'static Kernel,
    optimizer: *const c_char,
    context: usize,
) {
    allocator::pass_over(context);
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
        prepare(kernel, optimizer, context > 0)
    });
    match (switch, mark) {
        (Some(switch), _) => {
            run::finish_at_exit();
            // SAFETY: the loader never unloads, and the code was specialised from this design.
            switch.into_iter().for_each(|switch| unsafe { switch.apply() });
        }
        // SAFETY: nothing calls the plugin again but the sampler, which uses no block.
        (None, Some(mark)) => unsafe { allocator::close(mark) },
        (None, None) => {}
    }
}

/// Called when a later context takes over, while no process is running.
#[unsafe(no_mangle)]
pub extern "C" fn tweto_finish() {
    guard::run("", || run::with(run::Run::make_way));
}

/// Does all that can fail, and leaves the kernel as it is. The messages, the report and the profile
/// are left to the plugin of the first context.
fn prepare(kernel: &'static Kernel, optimizer: &Path, is_later: bool) -> Option<Switch<'static>> {
    let (mut report, mut prepared) = (report::new(), Prepared::default());
    let result = Settings::from_environment(optimizer).and_then(|mut settings| {
        settings.emit_ir.take_if(|_| is_later);
        start::accelerate(kernel, settings, is_later, &mut report, &mut prepared)
    });
    if !leaves_enough_memory(kernel, &prepared) {
        way_out::abandon();
    }
    if let Err(error) = result {
        report::set_all_native(&mut report, &format!("{error:#}"));
        report.warnings.push(format!("{error:#}; running natively"));
    }
    let switch = prepared.switch.take();
    if is_later {
        report.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        run::publish(report, None, None, prepared);
        return switch;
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
    run::publish(report, settings::report_path(), profile, prepared);
    switch
}

fn leaves_enough_memory(kernel: &Kernel, prepared: &Prepared) -> bool {
    let kept = allocator::mapped_bytes() + prepared.switch.as_ref().map_or(0, Switch::stack_growth);
    let is_spare = |stacks| kernel.has_spare_memory(stacks + SHARE_OF_SPARE_MEMORY * kept);
    prepared.stack_bytes.is_none_or(is_spare)
}

/// Prints one line. A closed stderr is no reason to stop a simulation.
fn complain(message: &str) {
    let line = format!("tweto: {}\n", message.replace(char::is_control, " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}
