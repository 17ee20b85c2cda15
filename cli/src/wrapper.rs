//! `tweto-cxx` and `tweto-cc`: clang, with bitcode in each object and the runtime in each link
//! that names SystemC.

use crate::arguments::SystemcLink;
use crate::support::Support;
use anyhow::{Context, Result};
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// `bridge/runtime/hook.h` explains these.
const HOOK_OPTIONS: [&str; 4] = [
    "--wrap=_ZN7sc_core8sc_startEv",
    "--wrap=_ZN7sc_core8sc_startERKNS_7sc_timeENS_20sc_starvation_policyE",
    "--wrap=_ZN7sc_core18sc_module_registry16start_simulationEv",
    "--export-dynamic-symbol=tweto_hook_taken",
];

pub fn main(name: &str, clang: &str) -> ExitCode {
    let Err(error) = become_clang(name, clang, std::env::args_os().skip(1).collect());
    eprintln!("{name}: {error:#}");
    ExitCode::FAILURE
}

fn become_clang(name: &str, clang: &str, mut arguments: Vec<OsString>) -> Result<Infallible> {
    let is_driver_call = arguments.first().is_none_or(|a| !a.to_string_lossy().starts_with("-cc1"));
    if is_driver_call {
        let support = Support::open()?;
        match SystemcLink::find(&arguments) {
            Some(link) if link.is_static => {
                eprintln!("{name}: warning: a -static program cannot load Tweto and runs natively")
            }
            Some(link) => {
                let runtime = support.runtime(link.headers().as_deref())?;
                let options = HOOK_OPTIONS.iter().map(OsStr::new).chain([runtime.as_os_str()]);
                let added = options.flat_map(|option| ["-Xlinker".into(), option.into()]);
                arguments.splice(link.position..link.position, added);
            }
            None => {}
        }
        let mut plugin = OsString::from("-fpass-plugin=");
        plugin.push(support.embed_pass()?);
        let quiet = ["--start-no-unused-arguments", "--end-no-unused-arguments"];
        arguments.splice(0..0, [quiet[0].into(), plugin, quiet[1].into()]);
    }
    Err(Command::new(clang).args(arguments).exec())
        .with_context(|| format!("cannot run {clang}; install Debian's clang-19"))
}
