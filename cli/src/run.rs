//! `tweto run`.

use crate::{platform, report};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};
use tweto_explain::{profile, summary};
use tweto_protocol::report::Report;
use tweto_protocol::samples;

#[derive(clap::Args)]
pub struct Options {
    /// A platform file, or a program built with tweto-cxx and then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PLATFORM.yaml | PROGRAM [ARGS]")]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Parser)]
#[command(name = "tweto run PLATFORM.yaml", no_binary_name = true, args_override_self = true)]
struct Flags {
    /// Save each process's LLVM IR, before and after, in this folder
    #[arg(long, value_name = "DIR")]
    emit_ir: Option<PathBuf>,
    #[command(flatten)]
    explanation: Explanation,
    #[command(flatten, next_help_heading = "For platforms")]
    platform: platform::RunOptions,
    #[command(flatten, next_help_heading = "For a platform's firmware")]
    tools: platform::ToolOptions,
}

#[derive(clap::Args, Default)]
struct Explanation {
    /// Sample the run, and split its time into model, transport, scheduler and code without bitcode
    #[arg(long)]
    profile: bool,
    /// Also write the report as a web page
    #[arg(long, value_name = "PAGE.html", value_parser = report::page_name)]
    html: Option<PathBuf>,
    /// Leave out the pass report and the progress. The models' output, warnings and failures remain
    #[arg(short, long)]
    quiet: bool,
}

/// What the command line asks of the one simulation that this process runs.
static EXPLANATION: OnceLock<Explanation> = OnceLock::new();
static CHILD: AtomicI32 = AtomicI32::new(0);

fn explanation() -> &'static Explanation {
    EXPLANATION.get_or_init(Explanation::default)
}

pub fn run(options: Options) -> Result<ExitCode> {
    let (program, arguments) = (Path::new(&options.command[0]), &options.command[1..]);
    if platform::is_platform_file(program) {
        // A platform has no arguments of its own, so options may follow it too.
        let (before, after) = (options.flags, Flags::parse_from(arguments));
        let emit_ir = after.emit_ir.or(before.emit_ir);
        let profile = before.explanation.profile || after.explanation.profile;
        let html = after.explanation.html.or(before.explanation.html);
        let quiet = before.explanation.quiet || after.explanation.quiet;
        EXPLANATION.get_or_init(|| Explanation { profile, html, quiet });
        let (options, tools) =
            (before.platform.then(after.platform), before.tools.then(after.tools));
        let style = if quiet { platform::Style::Quiet } else { platform::Style::Normal };
        return platform::run(program, options, &tools, style, emit_ir.as_deref());
    }
    ensure!(
        options.flags.platform == platform::RunOptions::default(),
        "--set, --time and --cxx are for platform files, whose names end in .yaml or .yml"
    );
    ensure!(
        options.flags.tools == platform::ToolOptions::default(),
        "--gdb, --expect, --junit and the traces are for platform files, whose names end in .yaml or .yml"
    );
    EXPLANATION.get_or_init(|| options.flags.explanation);
    // A bare name means the file in this folder, if there is one.
    let path = if program.is_file() { Path::new(".").join(program) } else { program.into() };
    let mut command = Command::new(if program.components().count() == 1 { &path } else { program });
    let ending = match simulate(command.args(arguments), options.flags.emit_ir.as_deref())? {
        Ok(ending) => ending,
        Err(error) => {
            eprintln!("tweto: cannot run {}: {error}", program.display());
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    if ending.report.is_none() {
        eprintln!(
            "tweto: no pass report: {} did not start a simulation, was not linked by tweto-cxx \
             with -lsystemc, or could not write the report",
            program.display()
        );
    }
    let code = ending.code();
    ending.announce(program);
    Ok(ExitCode::from(code))
}

pub(crate) struct Ending {
    status: ExitStatus,
    report: Option<Report>,
}

/// The inner error means that `command` did not start.
pub(crate) fn simulate(
    command: &mut Command,
    emit_ir: Option<&Path>,
) -> Result<std::io::Result<Ending>> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let report = match std::env::var_os("TWETO_REPORT").filter(|path| !path.is_empty()) {
        Some(path) => std::path::absolute(path)?,
        None => scratch.path().join("report.json"),
    };
    let modified = || report.metadata().and_then(|data| data.modified()).ok();
    let stale = modified();

    command.env("TWETO_REPORT", &report);
    let samples = explanation().profile.then(|| scratch.path());
    command.envs(samples.map(|folder| (samples::VARIABLE, folder)));
    if let Some(folder) = emit_ir {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        command.env("TWETO_EMIT_IR", std::path::absolute(folder)?);
    }
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Err(error)),
    };
    outlive(child.id());
    let status = child.wait()?;
    let mut written = read_report(&report).filter(|_| modified() != stale);
    if let (Some(written), Some(folder)) = (&mut written, samples) {
        let added = profile::add(written, folder).and_then(|()| report::save(written, &report));
        added.unwrap_or_else(|error| complain(&error.context("cannot add the profile")));
    }
    Ok(Ok(Ending { status, report: written }))
}

/// For a fault that is no reason to lose the simulation's own status.
fn complain(error: &anyhow::Error) {
    eprintln!("tweto: {}", tweto_explain::printable(&format!("{error:#}")));
}

impl Ending {
    /// The status to pass on.
    pub fn code(&self) -> u8 {
        self.status.signal().map_or(self.status.code().unwrap_or(1), |signal| 128 + signal) as u8
    }

    /// Prints the pass report.
    pub fn announce(self, name: &Path) {
        if let Some(mut report) = self.report {
            if platform::is_platform_file(name) {
                report.program = name.display().to_string();
            }
            let is_shown = !explanation().quiet;
            if is_shown {
                eprint!("{}", summary::render(&report));
            }
            if report::remember(&report) && is_shown && summary::has_more(&report) {
                eprintln!("  details     tweto report, or tweto report --html");
            }
            let page = explanation().html.iter().try_for_each(|to| report::write_page(&report, to));
            page.unwrap_or_else(|error| complain(&error));
        }
        if self.status.signal().is_some() {
            eprintln!("tweto: {} ended by {}", name.display(), self.status);
        }
    }
}

fn read_report(path: &Path) -> Option<Report> {
    serde_json::from_slice(&std::fs::read(Some(path).filter(|p| p.is_file())?).ok()?).ok()
}

/// Lets the simulation handle signals, so that its report is still printed. The terminal sends
/// Ctrl-C to both processes; a signal from another process is passed on.
fn outlive(child: u32) {
    extern "C" fn forward(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel passes a valid description, and kill is safe in a handler.
        unsafe {
            if (*info).si_code != libc::SI_KERNEL {
                libc::kill(CHILD.load(Ordering::Relaxed), signal);
            }
        }
        tweto_platform::session::interrupt();
    }
    CHILD.store(child as i32, Ordering::Relaxed);
    for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: all zeros is a valid action, and the handler has the SA_SIGINFO signature.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = forward as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
