//! `tweto-bench demo`: one workload with and without Tweto, showing each command.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::compiler::build_command;
use crate::simulation::{self, Run};
use crate::tools::Tools;
use crate::workload::{self, Workload};
use crate::{command, table};

const WORKLOAD: &str = "routed-traffic";
const SCALE: f64 = 4.0;

pub(crate) fn run(tools: &Tools) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    // The link keeps paths short, so the commands shown can be the ones that run.
    std::os::unix::fs::symlink(Path::new(workload::FOLDER).join(WORKLOAD), folder.join(WORKLOAD))?;
    let sources = Workload::named(WORKLOAD)?.sources;
    let sources = sources.iter().map(|path| Ok(path.strip_prefix(workload::FOLDER)?.to_owned()));
    let sources = sources.collect::<Result<Vec<PathBuf>>>()?;

    println!("Building the same SystemC source twice:");
    for (compiler, program) in [(Path::new("g++"), "sim-gcc"), (&tools.cxx, "sim")] {
        let mut build = build_command(compiler, "-O2", &sources, program.as_ref())?;
        println!("$ {}", command::display(&build));
        command::run(build.current_dir(folder))?;
    }

    let baseline = show(Command::new("./sim-gcc").current_dir(folder))?;
    let mut tweto = Command::new(&tools.tweto);
    tweto.args(["run", "./sim"]).current_dir(folder);
    // The user's own settings or an earlier run's cache would change what is measured.
    tweto.env("TWETO", "eager").env("TWETO_CACHE_DIR", folder.join("cache"));
    let specialised = show(&mut tweto)?;

    let speedup = specialised.speedup_over(&baseline).context("cannot compare Tweto with g++")?;
    println!(
        "\nThe outputs are equal. g++ took {:.2} s and Tweto {:.2} s, compile time included: \
         a speed-up of {}.",
        baseline.seconds,
        specialised.seconds,
        table::speedup(speedup)
    );
    Ok(())
}

fn show(simulation: &mut Command) -> Result<Run> {
    println!("\n$ {} {SCALE}", command::display(simulation));
    let run = simulation::run(simulation, SCALE)?;
    print!("{}", String::from_utf8_lossy(&run.stdout));
    Ok(run)
}
