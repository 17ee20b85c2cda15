//! `tweto launch`, by which the CMake package gives one target another compiler. CMake only lets a
//! target put words in front of the project's compiler.

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

#[derive(clap::Args)]
pub struct Options {
    /// The project's compiler
    #[arg(long)]
    replace: OsString,
    /// The wrapper that takes its place
    #[arg(long)]
    with: OsString,
    /// The project's own launchers, then its compiler and the arguments
    #[arg(required = true, last = true)]
    command: Vec<OsString>,
}

pub fn run(Options { replace, with, mut command }: Options) -> Result<ExitCode> {
    let compiler = command.iter_mut().find(|word| Path::new(word) == Path::new(&replace));
    *compiler.with_context(|| format!("the command does not run {}", replace.display()))? = with;
    // For g++, CMake has a precompiled header include its own source. clang would read the previous
    // precompiled header in its place, and refuse it as out of date.
    for pair in command.windows(2).filter(|pair| pair[0] == "-o") {
        if Path::new(&pair[1]).extension().is_some_and(|extension| extension == "gch") {
            let _ = std::fs::remove_file(&pair[1]);
        }
    }
    Err(Command::new(&command[0]).args(&command[1..]).exec())
        .with_context(|| format!("cannot run {}", command[0].display()))
}
