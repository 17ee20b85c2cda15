//! Times the RISC-V system with direct pointers, where nearly all the time is in the interpreter.

use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::{Context, Result};

use crate::measurement::{FILLING_RUNS, median};
use crate::platform::{REPOSITORY, briefly, time};
use crate::tools::Tools;
use crate::{command, table};

/// The functions of `benches/firmware/kinds.c`. A round of each is 150,000 to 200,000 instructions.
const KINDS: [&str; 4] = ["checksum", "matrices", "trees", "large"];
const ROUNDS_AT_SCALE_1: f64 = 1000.0;

/// The figures as a Markdown table.
pub(crate) fn measure(tools: &Tools, scale: f64, runs: NonZeroUsize) -> Result<String> {
    let mut text =
        "| `riscv-soc.yaml` with DMI | g++ -O2 (s) | Tweto, cached |\n|---|--:|--:|\n".to_owned();
    for (number, kind) in KINDS.iter().enumerate() {
        let cache = tempfile::tempdir()?;
        let run = |options: &[&str]| {
            let rounds = (ROUNDS_AT_SCALE_1 * scale).ceil();
            let mut command = Command::new(&tools.tweto);
            command.args(["run", "benches/firmware/kinds.yaml"]).args(options);
            command.args(["--set", &format!("cpu.image.defines.KIND={number}")]);
            command.args(["--set", &format!("cpu.image.defines.ROUNDS={rounds}")]);
            command.current_dir(REPOSITORY);
            command.env("TWETO", "eager").env("TWETO_CACHE_DIR", cache.path());
            command
        };
        command::run(&mut briefly(run(&["--cxx", "g++"])))?;
        (0..FILLING_RUNS).try_for_each(|_| time(run(&[])).map(drop))?;
        let round = |_| {
            let baseline = time(run(&["--cxx", "g++"]))?;
            let speedup = time(run(&[]))?.speedup_over(&baseline);
            Ok([baseline.seconds, speedup.context("cannot compare with g++")?])
        };
        let rounds = (0..runs.get()).map(round).collect::<Result<Vec<_>>>()?;
        let [seconds, speedup] = std::array::from_fn(|figure| {
            median(rounds.iter().map(|round| round[figure])).expect("there is at least one round")
        });
        text += &format!("| {kind} | {seconds:.2} | {} |\n", table::speedup(speedup));
    }
    Ok(text)
}
