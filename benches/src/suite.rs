//! `tweto-bench run`: builds, measures and reports each workload.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};

use crate::compiler::build_command;
use crate::kernel::Kernel;
use crate::measurement::{Measurement, Programs, measure};
use crate::peer::Peer;
use crate::tools::Tools;
use crate::workload::{self, Workload};
use crate::{chart, command, machine, page, platform, table};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Folder names in benches/workloads, or `platforms` [default: all]
    #[arg(value_name = "WORKLOAD")]
    workloads: Vec<String>,
    /// Multiplies the simulated work
    #[arg(long, default_value = "4", value_parser = positive)]
    scale: f64,
    /// How many rounds each median is taken over
    #[arg(long, default_value = "3")]
    runs: NonZeroUsize,
    /// SystemC's unpacked source, for the peer [default: fetch Debian's into the work folder]
    #[arg(long, value_name = "DIR")]
    kernel_source: Option<PathBuf>,
    /// Where builds are kept
    #[arg(long, value_name = "DIR", default_value = "target/bench")]
    work: PathBuf,
    /// Rewrite the table in DIR/performance.md, and draw DIR/performance.svg
    #[arg(long, value_name = "DIR")]
    publish: Option<PathBuf>,
}

fn positive(text: &str) -> Result<f64> {
    let number: f64 = text.parse()?;
    ensure!(number.is_finite() && number > 0.0, "it must be a number above zero");
    Ok(number)
}

pub(crate) fn run(options: &Options, tools: &Tools) -> Result<()> {
    let mut names = options.workloads.clone();
    let has_platforms = names.is_empty() || names.iter().any(|name| name == platform::NAME);
    if names.is_empty() {
        names = workload::names()?;
    }
    names.retain(|name| name != platform::NAME);
    let workloads = names.iter().map(|name| Workload::named(name)).collect::<Result<Vec<_>>>()?;
    // Measuring takes minutes, so a page that cannot take the result fails first.
    if let Some(folder) = &options.publish {
        ensure!(!workloads.is_empty(), "--publish rewrites the whole table, so it needs workloads");
        page::check(folder)?;
    }

    let (mut sections, mut measurements) = (Vec::new(), Vec::new());
    if !workloads.is_empty() {
        measurements = measure_workloads(&workloads, options, tools)?;
        sections.push(table::render(&measurements));
    }
    if has_platforms {
        eprintln!("Measuring {}", platform::NAME);
        let table = platform::measure(tools, options.scale, options.runs);
        sections.push(table.context("cannot measure the platforms")?);
    }
    sections.push(table::caption(&machine::cpu_model(), options.scale, options.runs) + "\n");
    let text = sections.join("\n");
    print!("{text}");
    match &options.publish {
        Some(folder) => page::publish(folder, &text, &chart::render(&measurements)),
        None => Ok(()),
    }
}

fn measure_workloads(
    workloads: &[Workload],
    options: &Options,
    tools: &Tools,
) -> Result<Vec<Measurement>> {
    let work = absolute(&options.work)?;
    let kernel = match &options.kernel_source {
        Some(release) => Kernel::open(release)?,
        None => Kernel::fetch(&work.join("kernel-source"))?,
    };
    let peer = Peer::prepare(&kernel, &work.join("kernel"))?;

    let mut measurements = Vec::new();
    for workload in workloads {
        let name = &workload.name;
        let programs = build(workload, tools, &peer, &work.join(name))
            .with_context(|| format!("cannot build {name}"))?;
        eprintln!("Measuring {name}");
        let measurement = measure(name, &programs, options.scale, options.runs);
        measurements.push(measurement.with_context(|| format!("cannot measure {name}"))?);
    }
    Ok(measurements)
}

fn build(workload: &Workload, tools: &Tools, peer: &Peer, folder: &Path) -> Result<Programs> {
    eprintln!("Building {}", workload.name);
    let build = |name: &str, compiler: &Path, level: &str, sources: &[PathBuf]| {
        std::fs::create_dir_all(folder.join(name))?;
        let program = folder.join(name).join("sim");
        command::run(&mut build_command(compiler, level, sources, &program)?)?;
        anyhow::Ok(program)
    };
    let gcc = Path::new("g++");
    let fuse = |source: &PathBuf| build("fused", gcc, "-O3", std::slice::from_ref(source));
    Ok(Programs {
        baseline: build("gcc", gcc, "-O2", &workload.sources)?,
        tweto: build("tweto", &tools.cxx, "-O2", &workload.sources)?,
        fused: workload.fused.as_ref().map(fuse).transpose()?,
        peer: peer.build(workload, &folder.join("peer"))?,
    })
}
