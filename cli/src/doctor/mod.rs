//! `tweto doctor`.

mod sample;
mod tools;

use anyhow::{Context, Result};
use sample::Sample;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use tweto_cache::Store;

#[derive(clap::Args)]
pub struct Options {
    /// Compile and link with these flags, for a SystemC that pkg-config does not select
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<OsString>,
}

struct Fault {
    cause: String,
    remedy: String,
}

/// What was found to work, or else the fault.
type Finding<T = String> = Result<T, Fault>;

#[derive(Default)]
struct Chart {
    faults: usize,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
    let mut chart = Chart::default();
    say(&format!("tweto {}", crate::VERSION));
    chart.add("settings", settings());
    let compiles = chart.add("compiler", tools::compiler(scratch.path()));
    let optimises = chart.add("LLVM", tools::optimizer()) & chart.add("linker", tools::linker());
    let sample = Sample::new(scratch.path());
    let simulates = chart.add_if(compiles, "SystemC", || sample.build(&options.flags));
    let is_fast = chart.add_if(simulates && optimises, "simulation", || sample.optimise());
    chart.add("cache", cache(is_fast.then_some(&sample)));
    say(&match chart.faults {
        0 => "Tweto is ready.".to_owned(),
        1 => "1 check failed.".to_owned(),
        count => format!("{count} checks failed."),
    });
    Ok(ExitCode::from(u8::from(chart.faults > 0)))
}

impl Chart {
    fn add(&mut self, part: &str, finding: Finding) -> bool {
        match &finding {
            Ok(detail) => say(&format!("ok      {part:<11} {detail}")),
            Err(Fault { cause, remedy }) => {
                say(&format!("FAILED  {part:<11} {cause}\n{:>19} {remedy}", "to mend:"))
            }
        }
        self.faults += usize::from(finding.is_err());
        finding.is_ok()
    }

    fn add_if(&mut self, can_run: bool, part: &str, check: impl FnOnce() -> Finding) -> bool {
        if !can_run {
            say(&format!("skipped {part:<11} it needs what failed above"));
        }
        can_run && self.add(part, check())
    }
}

/// The exit status still tells the result to a reader that stops early.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn fault(cause: impl Into<String>, remedy: impl Into<String>) -> Fault {
    Fault { cause: cause.into(), remedy: remedy.into() }
}

/// The standard output of a command that succeeds, or else the line that best says why it did not.
fn output_of(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run {name}: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let signs = ["error", "undefined reference", "cannot "];
    let is_verdict = |line: &&str| line.starts_with("tweto-cxx: ") && !line.contains("warning");
    let line = errors.lines().find(is_verdict);
    let line = line.or(errors.lines().find(|line| signs.iter().any(|sign| line.contains(sign))));
    Err(match line.or(errors.lines().find(|line| !line.is_empty())) {
        Some(line) => line.trim().to_owned(),
        None => format!("{name} ended with {}", output.status),
    })
}

/// The sample overrides these, so it would pass where the user's own programs run natively.
fn settings() -> Finding {
    let allowed: [(&str, &[&str]); 2] =
        [("TWETO", &["auto", "eager"]), ("TWETO_SCHEDULER", &["auto", "off"])];
    let value = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    for (name, values) in allowed {
        if let Some(other) = value(name).filter(|value| values.iter().all(|known| known != value)) {
            let cause = format!("with {name}={}, every program runs natively", other.display());
            return Err(fault(cause, format!("unset {name}, or make it {}", values.join(" or "))));
        }
    }
    let names = ["TWETO", "TWETO_SCHEDULER", "TWETO_EXCLUDE"].into_iter();
    let set = names.filter_map(|name| Some(format!("{name}={}", value(name)?.display())));
    let set = set.collect::<Vec<_>>().join(" ");
    Ok(if set.is_empty() { "nothing is turned off".into() } else { set })
}

fn cache(sample: Option<&Sample>) -> Finding {
    let elsewhere = "set TWETO_CACHE_DIR to a folder of your own";
    let store = Store::from_environment()
        .map_err(|cause| fault(cause, "correct TWETO_CACHE_SIZE, or unset it"))?
        .ok_or_else(|| fault("there is no cache folder, so every run compiles", elsewhere))?;
    let folder = store.folder.display();
    let unwritable = |error| {
        fault(format!("cannot write to {folder}: {error}"), format!("allow that, or {elsewhere}"))
    };
    store.probe().map_err(unwritable)?.map_err(|refusal| match refusal {
        tweto_cache::Fault::Untrusted(path) => fault(
            format!("another user could write {}, so its code is refused", path.display()),
            format!("own it and run `chmod o-w` on it, or {elsewhere}"),
        ),
        tweto_cache::Fault::Unusable => fault(format!("{folder} loses what it gets"), elsewhere),
    })?;
    let Some(sample) = sample else { return Ok(format!("{folder} is writable and trusted")) };
    // A folder of its own keeps the sample's code out of the cache.
    let inner = tempfile::tempdir_in(&store.folder).map_err(unwritable)?;
    sample.hit(inner.path())?;
    Ok(format!("{folder} served a second run without the optimiser"))
}
