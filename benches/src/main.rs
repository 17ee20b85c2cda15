//! Measures Tweto against g++, against the fastest ahead-of-time build, and against hand fusion.

mod build_time;
mod chart;
mod command;
mod compiler;
mod demo;
mod firmware;
mod kernel;
mod machine;
mod measurement;
mod page;
mod peer;
mod platform;
mod report;
mod simulation;
mod stamp;
mod suite;
mod table;
mod tools;
mod workload;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::tools::Tools;

/// Measures how much faster SystemC programs run under Tweto.
#[derive(Parser)]
#[command(name = "tweto-bench", version)]
struct Arguments {
    /// The folder that holds `tweto` and `tweto-cxx` [default: this program's folder]
    #[arg(long, global = true, value_name = "DIR")]
    tools: Option<PathBuf>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Time workloads and print their speed-ups over g++ -O2 as a Markdown table
    Run(suite::Options),
    /// Time builds with tweto-cxx against clang++-19, and print the ratios and sizes as Markdown
    Build(build_time::Options),
    /// Run the RISC-V platform with Tweto and without, and print the speed-up
    Demo,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("tweto-bench: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let tools = Tools::find(arguments.tools.as_deref())?;
    match arguments.action {
        Action::Run(options) => suite::run(&options, &tools),
        Action::Build(options) => build_time::run(&options, &tools),
        Action::Demo => demo::run(&tools),
    }
}
