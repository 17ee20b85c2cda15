//! `tweto report`.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {
    /// The JSON that TWETO_REPORT names
    file: PathBuf,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let name = options.file.display();
    let json = std::fs::read(&options.file).with_context(|| format!("cannot read {name}"))?;
    let report = serde_json::from_slice(&json).with_context(|| format!("{name} is no report"))?;
    print!("{}", tweto_explain::summary::render(&report));
    Ok(ExitCode::SUCCESS)
}
