//! `tweto-cxx` and `tweto-cc`: clang, with bitcode in each object and the runtime in each link
//! that names SystemC.

use crate::arguments::SystemcLink;
use crate::support::Support;
use anyhow::{Context, Result};
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Output, Stdio};

/// `bridge/runtime/hook.h` explains these.
const HOOK_OPTIONS: [&str; 4] = [
    "--wrap=_ZN7sc_core8sc_startEv",
    "--wrap=_ZN7sc_core8sc_startERKNS_7sc_timeENS_20sc_starvation_policyE",
    "--wrap=_ZN7sc_core18sc_module_registry16start_simulationEv",
    "--export-dynamic-symbol=tweto_hook_taken",
];

/// GNU ld discards a construction vtable that a kernel built by g++ needs, when an object of clang's
/// has the class's other vtables. lld links such a program.
const DISCARDED_VTABLE: &str = "_ZTCN7sc_core";

/// Makes clang note source lines in its IR even without `-g`. The object gets none of them.
const TRACK_LINES: [&str; 4] = ["-Xclang", "-opt-record-format", "-Xclang", "yaml"];

pub fn main(name: &str, clang: &str) -> ExitCode {
    let Err(error) = become_clang(name, clang, std::env::args_os().skip(1).collect());
    eprintln!("{name}: {error:#}");
    ExitCode::FAILURE
}

fn become_clang(name: &str, clang: &str, mut arguments: Vec<OsString>) -> Result<Infallible> {
    let is_driver_call = arguments.first().is_none_or(|a| !a.to_string_lossy().starts_with("-cc1"));
    let mut may_need_lld = false;
    if is_driver_call {
        let support = Support::open()?;
        match SystemcLink::find(&arguments) {
            Some(link) if link.is_static => {
                eprintln!("{name}: warning: a -static program cannot load Tweto and runs natively")
            }
            Some(link) => {
                may_need_lld = link.may_use_an_archive() && !link.names_linker;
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
        let added = [quiet[0].into(), plugin].into_iter().chain(TRACK_LINES.map(OsString::from));
        arguments.splice(0..0, added.chain([quiet[1].into()]));
    }
    let missing = || format!("cannot run {clang}; install Debian's clang-19");
    if may_need_lld {
        let mut first = Command::new(clang);
        first.args(&arguments).stdin(Stdio::inherit()).stdout(Stdio::inherit());
        let Output { status, stderr, .. } = first.output().with_context(missing)?;
        if status.success() || !String::from_utf8_lossy(&stderr).contains(DISCARDED_VTABLE) {
            let _ = std::io::stderr().write_all(&stderr);
            std::process::exit(status.code().unwrap_or(1));
        }
        arguments.push("-fuse-ld=lld".into());
    }
    Err(Command::new(clang).args(arguments).exec()).with_context(missing)
}
