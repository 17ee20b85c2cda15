//! `tweto-bench demo`: the RISC-V platform with and without Tweto, showing each command.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::platform::{Soc, briefly};
use crate::simulation::{self, Run};
use crate::tools::Tools;
use crate::{command, table};

const SCALE: f64 = 2.0;

pub(crate) fn run(tools: &Tools) -> Result<()> {
    let cache = tempfile::tempdir()?;
    let soc = Soc { tools, cache: cache.path(), scale: SCALE };

    println!(
        "A RISC-V system runs C firmware. The first run builds both, and optimises the models:"
    );
    let first = show(soc.with_tweto().stdout(Stdio::inherit()))?;
    ensure!(first.status.success(), "the platform failed ({})", first.status);
    println!("\nThe second run compiles what the first one found to be hot:");
    show(&mut soc.with_tweto())?;
    println!("\nThe third run finds everything in the cache. Its output is kept, to compare:");
    let cached = show(&mut soc.with_tweto())?;
    println!("\nBuilding the same models with g++ -O2:");
    command::run(&mut briefly(soc.with_gcc()))?;
    let baseline = show(&mut soc.with_gcc())?;

    let speedup = cached.speedup_over(&baseline);
    println!(
        "\nThe outputs are equal. g++ took {:.2} s and Tweto's third run {:.2} s: a speed-up of {}.",
        baseline.seconds,
        cached.seconds,
        table::speedup(speedup.context("cannot compare Tweto with g++")?)
    );
    Ok(())
}

fn show(command: &mut Command) -> Result<Run> {
    println!("$ {}", command::display(command));
    simulation::time(command.stderr(Stdio::inherit()))
}
