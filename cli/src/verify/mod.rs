//! `tweto verify`: runs a program natively and under Tweto, and compares what it does.

mod blame;
mod compare;
mod files;
mod input;
mod lines;
mod other_build;
mod runner;
mod search;
mod subject;

use crate::platform;
use anyhow::{Context, Result, bail};
use clap::Parser;
use compare::{Comparer, Comparison};
use regex_lite::Regex;
use runner::{Run, Runner, Setting};
use std::ffi::OsString;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use subject::Subject;
use tweto_protocol::report::{Cache, Report};

/// A clock that counts seconds shows another time after this long.
const CLOCK_TICK: Duration = Duration::from_millis(1100);
/// A run that sees a watched word change makes the next one compile again.
const MAX_TWETO_RUNS: usize = 4;
/// In a shorter run, starting the program takes much of the time.
const TELLING_SECONDS: f64 = 0.2;

#[derive(clap::Args)]
pub struct Options {
    /// A platform file, or a program built with tweto-cxx and then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PLATFORM.yaml | PROGRAM [ARGS]")]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Parser)]
#[command(name = "tweto verify PLATFORM.yaml", no_binary_name = true, args_override_self = true)]
struct Flags {
    /// Also compare with this other build of the program, such as g++'s, given the same arguments
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    /// Also compare this file, which the program writes. It is put back as it was afterwards
    #[arg(short, long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Leave out the lines of output and files that match this regular expression
    #[arg(short, long, value_name = "REGEX", allow_hyphen_values = true)]
    ignore: Vec<Regex>,
    /// Stop any run after this long [default: a run under Tweto gets 30 s and ten times the native run]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    #[command(flatten, next_help_heading = "For platforms")]
    platform: platform::RunOptions,
}

pub fn run(Options { command, mut flags }: Options) -> Result<ExitCode> {
    let (name, arguments) = (Path::new(&command[0]), &command[1..]);
    let subject = if platform::is_platform_file(name) {
        let later = Flags::parse_from(arguments);
        if flags.against.is_some() || later.against.is_some() {
            bail!("--against needs a program, and {} is a platform file", name.display());
        }
        flags.file.extend(later.file);
        flags.ignore.extend(later.ignore);
        flags.timeout = later.timeout.or(flags.timeout);
        Subject::platform(name, flags.platform.then(later.platform))?
    } else if flags.platform == platform::RunOptions::default() {
        Subject::program(name, arguments)
    } else {
        bail!("--set, --time and --cxx need a platform file, and {} is none", name.display());
    };

    let mut builder = tempfile::Builder::new();
    let scratch = builder.prefix("tweto-verify-").permissions(Permissions::from_mode(0o700));
    let scratch = scratch.tempdir().context("cannot make a temporary folder; set TMPDIR")?;
    let timeout = flags.timeout.map(|seconds| Duration::from_secs(seconds.into()));
    let other = flags.against.as_deref().map(|other| Subject::program(other, arguments));
    let mut runner = Runner::new(subject, other, &flags.file, timeout, scratch.path())?;
    let comparer = Comparer { files: runner.file_names(), ignored: flags.ignore };
    if verify(name, flags.against.as_deref(), &mut runner, &comparer)? {
        return Ok(ExitCode::SUCCESS);
    }
    say(&format!("\nThe output of each run is in {}", scratch.keep().display()));
    Ok(ExitCode::FAILURE)
}

/// Whether the results are the same.
fn verify(
    name: &Path,
    against: Option<&Path>,
    runner: &mut Runner,
    comparer: &Comparer,
) -> Result<bool> {
    let mut setting = Setting::of_the_user()?;
    let native = runner.run("native", &Setting::NATIVE)?;
    let native_ended = Instant::now();
    check_native(name, &native, comparer)?;
    runner.expect_like(&native);
    say(&describe(&native));
    let other = against.map(|other| other_build::run(other, runner)).transpose()?;
    other.iter().for_each(|other| say(&describe(other)));

    let mut runs: Vec<(Run, Setting, Comparison)> = Vec::new();
    for count in 1..=MAX_TWETO_RUNS {
        if count == 2 {
            std::thread::sleep(CLOCK_TICK.saturating_sub(native_ended.elapsed()));
        }
        let run = runner.run(&format!("tweto-{count}"), &setting)?;
        say(&describe(&run));
        let compiled = run.report.as_ref().is_some_and(|report| report.cache == Cache::Miss);
        let comparison = comparer.compare(&native, &run)?;
        if comparison.is_same() {
            check_accelerated(name, run.report.as_ref())?;
        }
        let next = Setting { cache: Some(run.cache()), ..setting.clone() };
        runs.push((run, std::mem::replace(&mut setting, next), comparison));
        if count > 1 && !compiled {
            break;
        }
    }

    let of_compiler = match against.zip(other) {
        Some((name, other)) => other_build::difference(name, runner, comparer, [&native, &other])?,
        None => None,
    };
    of_compiler.iter().for_each(|text| say(&format!("\n{text}")));
    let mut failures = runs.iter().filter(|(_, _, comparison)| !comparison.is_same());
    let Some(first) = failures.next() else {
        if of_compiler.is_some() {
            say(&format!("\n{} gives the same results with and without Tweto.", name.display()));
            return Ok(false);
        }
        let ((cold, ..), (warm, _, comparison)) = (&runs[0], &runs[runs.len() - 1]);
        say(&format!("\n{comparison}\nPASSED: the results are the same."));
        against.iter().for_each(|other| say(&format!("{} gives them too.", other.display())));
        say(&speed_up(&native, cold, warm));
        return Ok(true);
    };
    say(&format!("\n{}\nFAILED: the results differ. Looking for the cause...\n", first.2));
    // The last is the likeliest to need no compile.
    let (run, setting, _) = failures.next_back().unwrap_or(first);
    say(&blame::explain(runner, comparer, &native, run, setting)?);
    Ok(false)
}

fn check_native(name: &Path, native: &Run, comparer: &Comparer) -> Result<()> {
    let (name, ending) = (name.display(), &native.ending);
    if native.was_stopped {
        bail!("the native run of {name} {ending}; raise --timeout, or give it less work");
    }
    let last_words = lines::last(&native.stderr()).or_else(|| lines::last(&native.stdout()));
    let last_words = last_words.map(|line| format!(", after printing: {line}")).unwrap_or_default();
    if native.report.is_none() {
        bail!(
            "nothing to verify: {name} was not linked by tweto-cxx with -lsystemc, or did not \
             start a simulation. It {ending}{last_words}"
        );
    }
    match comparer.files.iter().enumerate().find(|(index, _)| !native.file(*index).exists()) {
        Some((_, file)) => {
            bail!("{name} did not write {}. It {ending}{last_words}", file.display())
        }
        None => Ok(()),
    }
}

/// Two native runs that agree prove nothing about Tweto.
fn check_accelerated(name: &Path, report: Option<&Report>) -> Result<()> {
    let name = name.display();
    let report = report.with_context(|| format!("{name} wrote no report under Tweto"))?;
    if report.processes.optimized + report.spawned.optimized > 0
        || report.scheduler.optimized && report.warnings.is_empty()
    {
        return Ok(());
    }
    let reasons = report.process_list.iter().filter_map(|process| process.reason.as_ref());
    let reason = report.warnings.iter().chain(reasons).next();
    let reason = reason.map_or("it has no processes when elaboration ends", String::as_str);
    bail!("nothing to verify: Tweto optimised nothing in {name}: {reason}")
}

fn describe(run: &Run) -> String {
    let mut line = format!("{:<8} {:>9.3} s", run.name, run.seconds);
    if let Some(report) = run.report.as_ref().filter(|report| report.cache != Cache::Off) {
        let Report { processes, call_sites, compile_seconds, .. } = report;
        let code = match report.cache {
            Cache::Miss => format!("{compile_seconds:.2} s of it compiling"),
            _ => "from the cache".to_owned(),
        };
        line += &format!(
            "  {code}; {}/{} processes and {}/{} call sites optimized; {} scheduler",
            processes.optimized,
            processes.total,
            call_sites.optimized,
            call_sites.total,
            if report.scheduler.optimized { "Tweto's" } else { "stock" }
        );
        line.extend(report.warnings.iter().map(|warning| format!("\n{:22}{warning}", "")));
    }
    line
}

fn speed_up(native: &Run, cold: &Run, warm: &Run) -> String {
    let compile_seconds = warm.report.as_ref().map_or(0.0, |report| report.compile_seconds);
    let mut line = format!(
        "Speed-up: {:.2}x {}, and {:.2}x on the first run.",
        native.seconds / (warm.seconds - compile_seconds),
        if compile_seconds > 0.0 { "leaving out the compile" } else { "from the cache" },
        native.seconds / cold.seconds
    );
    if native.seconds < TELLING_SECONDS {
        line += " The run is too short for these to mean much.";
    }
    line
}

/// A reader that stops early must not keep the user's files from being put back.
fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}
