//! Decides whether Tweto changes what one test does.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, bail};

use crate::golden;
use crate::options::Options;
use crate::run::{self, EXECUTABLE, Mode, Run};
use crate::suite::Test;
use crate::toolchain::{Rejection, Toolchain};

pub enum Verdict {
    NotBuilt(Rejection),
    Compiled,
    NativeTimeOut,
    Same(Agreement),
    Failed(String),
}

pub struct Agreement {
    pub is_golden: bool,
    /// The outputs that a second native run changes too, and which are therefore not compared.
    pub unstable: Vec<String>,
    pub optimized_processes: bool,
    pub optimized_scheduler: bool,
}

/// A difference is an error, and names the folder that keeps the runs.
pub fn check(test: &Test, toolchain: &Toolchain, options: &Options) -> Result<Verdict> {
    let objects = match toolchain.compile(test)? {
        Ok(_) if options.compile_only => return Ok(Verdict::Compiled),
        Ok(objects) => objects,
        Err(rejection) => return Ok(Verdict::NotBuilt(rejection)),
    };
    let runs = options.store.join("runs");
    fs::create_dir_all(&runs)?;
    let prefix = format!("{}-{}-", options.kernel, test.name.replace('/', "-"));
    let folder = tempfile::TempDir::with_prefix_in(prefix, runs)?;
    if let Err(rejection) = toolchain.link(&objects, &folder.path().join(EXECUTABLE))? {
        return Ok(Verdict::NotBuilt(rejection));
    }
    compare_runs(test, folder.path(), options)
        .with_context(|| format!("see {}", folder.keep().display()))
}

fn compare_runs(test: &Test, folder: &Path, options: &Options) -> Result<Verdict> {
    let run = |label, mode| run::run(test, folder, label, mode, options.time_limit);
    let Some(native) = run("off", Mode::Native)? else { return Ok(Verdict::NativeTimeOut) };
    // Some tests compute for a minute, so a run is made only if it can show something new.
    let is_golden = if native.outputs["stderr"].is_empty() {
        golden::matches(test, &native)?
    } else {
        run("off-log", Mode::NativeLog)?.map_or(Ok(false), |log| golden::matches(test, &log))?
    };
    let mut agreement = Agreement {
        is_golden,
        unstable: Vec::new(),
        optimized_processes: true,
        optimized_scheduler: true,
    };
    let runs = [
        ("eager-cold", Mode::Eager),
        ("eager-guided", Mode::Eager),
        ("switching", Mode::Switching),
    ];
    for (label, mode) in runs {
        let eager = run(label, mode)?;
        let eager = eager.with_context(|| format!("{label} took over {:?}", options.time_limit))?;
        let mut changed = differences(&native, &eager).collect::<Vec<_>>();
        if !changed.is_empty() && !folder.join("off-again").exists() {
            let again = run("off-again", Mode::Native)?.context("off-again ran out of time")?;
            agreement.unstable = differences(&native, &again).cloned().collect();
        }
        changed.retain(|name| !agreement.unstable.contains(name));
        if !changed.is_empty() {
            let describe = |name: &&String| describe(name, &native, &eager);
            bail!("{label} differs{}", changed.iter().map(describe).collect::<String>());
        }
        if mode == Mode::Switching {
            break;
        }
        agreement.optimized_processes &= ["processes", "spawned"]
            .iter()
            .any(|kind| eager.report[kind]["optimized"].as_u64() > Some(0));
        agreement.optimized_scheduler &= eager.report["scheduler"]["optimized"] == true;
        // A test that never starts a simulation leaves nothing for a warm run to find.
        if !folder.join("cache").exists() {
            break;
        }
    }
    Ok(Verdict::Same(agreement))
}

/// The names of the outputs that differ, or that only one run has.
fn differences<'a>(a: &'a Run, b: &'a Run) -> impl Iterator<Item = &'a String> {
    let names: BTreeSet<_> = a.outputs.keys().chain(b.outputs.keys()).collect();
    names.into_iter().filter(|&name| a.outputs.get(name) != b.outputs.get(name))
}

fn describe(name: &str, native: &Run, eager: &Run) -> String {
    let (Some(native), Some(eager)) = (native.outputs.get(name), eager.outputs.get(name)) else {
        return format!("\n  {name} is written by only one run");
    };
    let lines = |text| str::split_inclusive(text, '\n');
    let same = lines(native).zip(lines(eager)).take_while(|(a, b)| a == b).count();
    let next = |text| lines(text).nth(same).map_or("nothing".into(), |line| format!("{line:?}"));
    format!(
        "\n  {name}, line {}:\n    eager: {}\n    off:   {}",
        same + 1,
        next(eager),
        next(native)
    )
}

impl Verdict {
    /// Whether the test failed, or ran without showing that it passes in full.
    pub fn is_remarkable(&self) -> bool {
        match self {
            Self::NotBuilt(_) | Self::Compiled => false,
            Self::Same(agreement) => !agreement.unstable.is_empty(),
            Self::NativeTimeOut | Self::Failed(_) => true,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotBuilt(rejection) => write!(formatter, "does not build: {rejection}"),
            Self::Compiled => write!(formatter, "compiled"),
            Self::NativeTimeOut => write!(formatter, "runs out of time natively"),
            Self::Failed(reason) => write!(formatter, "FAILED: {reason}"),
            Self::Same(agreement) => {
                match &agreement.unstable[..] {
                    [] => write!(formatter, "same")?,
                    names => write!(formatter, "unstable natively in {}", names.join(" and "))?,
                }
                let notes = [
                    (agreement.is_golden, ", golden"),
                    (agreement.optimized_processes, ", processes"),
                    (agreement.optimized_scheduler, ", scheduler"),
                ];
                notes.iter().filter(|note| note.0).try_for_each(|note| formatter.write_str(note.1))
            }
        }
    }
}
