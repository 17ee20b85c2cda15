//! Times `tweto run` and `tweto check` on platform files.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::measurement::{FILLING_RUNS, median};
use crate::simulation::{self, Run};
use crate::tools::Tools;
use crate::{command, firmware, table};

/// Selects these figures on the command line.
pub(crate) const NAME: &str = "platforms";

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SOC: &str = "platforms/riscv-soc.yaml";
/// A round of the firmware is about 370,000 instructions.
const ROUNDS_AT_SCALE_1: f64 = 60.0;
const COMPONENTS: usize = 1000;

/// Runs the RISC-V system with DMI off, so that every fetch is a transaction.
pub(crate) struct Soc<'s> {
    pub(crate) tools: &'s Tools,
    /// The user's own settings or an earlier run's cache would change what is measured.
    pub(crate) cache: &'s Path,
    pub(crate) scale: f64,
}

impl Soc<'_> {
    pub(crate) fn with_tweto(&self) -> Command {
        let rounds = (ROUNDS_AT_SCALE_1 * self.scale).ceil();
        let mut command = Command::new(&self.tools.tweto);
        command.args(["run", SOC, "--set", "cpu.dmi=false", "--set"]);
        command.arg(format!("cpu.image.defines.ROUNDS={rounds}")).current_dir(REPOSITORY);
        command.env("TWETO", "eager").env("TWETO_CACHE_DIR", self.cache);
        command
    }

    pub(crate) fn with_gcc(&self) -> Command {
        let mut command = self.with_tweto();
        command.args(["--cxx", "g++"]);
        command
    }
}

/// Makes a run end as soon as it has started, which leaves only building and optimising.
pub(crate) fn briefly(mut command: Command) -> Command {
    command.args(["--time", "1ns"]);
    command
}

pub(crate) fn time(mut command: Command) -> Result<Run> {
    let run = simulation::time(command.stderr(Stdio::null()))?;
    ensure!(run.status.success(), "`{}` failed ({})", command::display(&command), run.status);
    Ok(run)
}

/// The figures as a Markdown table.
pub(crate) fn measure(tools: &Tools, scale: f64, runs: NonZeroUsize) -> Result<String> {
    let rounds = (0..runs.get()).map(|_| round(tools, scale)).collect::<Result<Vec<_>>>()?;
    let [baseline, cold, warm, start, check] = std::array::from_fn(|figure| {
        median(rounds.iter().map(|round| round[figure])).expect("there is at least one round")
    });
    Ok(format!(
        "| Platform | Measured |\n|---|--:|\n\
         | `riscv-soc.yaml` with DMI off, built by g++ -O2 | {baseline:.2} s |\n\
         | Tweto's speed-up, first run | {} |\n\
         | Tweto's speed-up, cached | {} |\n\
         | Starting it unchanged, and stopping | {start:.3} s |\n\
         | Checking {COMPONENTS} components | {check:.3} s |\n\n{}",
        table::speedup(cold),
        table::speedup(warm),
        firmware::measure(tools, scale, runs)?,
    ))
}

fn round(tools: &Tools, scale: f64) -> Result<[f64; 5]> {
    let scratch = tempfile::tempdir()?;
    let soc = Soc { tools, cache: &scratch.path().join("cache"), scale };
    // Building the C++ is not part of any figure.
    command::run(&mut briefly(soc.with_gcc()))?;
    command::run(briefly(soc.with_tweto()).env("TWETO", "off"))?;

    let baseline = time(soc.with_gcc())?;
    let speedup =
        |command| time(command)?.speedup_over(&baseline).context("cannot compare with g++");
    let mut first = soc.with_tweto();
    first.env("TWETO", "auto").env("TWETO_CACHE_DIR", scratch.path().join("empty"));
    let cold = speedup(first)?;
    (0..FILLING_RUNS).try_for_each(|_| speedup(soc.with_tweto()).map(drop))?;
    let warm = speedup(soc.with_tweto())?;
    let start = time(briefly(soc.with_tweto()))?.seconds;

    let large = scratch.path().join("large.yaml");
    std::fs::write(&large, large_platform())?;
    let mut check = Command::new(&tools.tweto);
    check.arg("check").arg(large);
    Ok([baseline.seconds, cold, warm, start, time(check)?.seconds])
}

/// One bus, with as many initiators as memories, and each written out in full.
fn large_platform() -> String {
    let pairs = 0..COMPONENTS / 2;
    let windows = pairs.clone().map(|n| format!("      ram{n}: {:#x}\n", n << 16));
    let memories = pairs.clone().map(|n| format!("  ram{n}:\n    model: ram\n    size: 64KiB\n"));
    let initiators = pairs.skip(1).map(|n| {
        format!("  source{n}:\n    model: traffic\n    size: 1MiB\n    bind: {{bus: bus}}\n")
    });
    let start = "version: 1\ncomponents:\n  bus:\n    model: router\n    map:\n".to_owned();
    [start].into_iter().chain(windows).chain(memories).chain(initiators).collect()
}
