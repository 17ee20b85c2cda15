//! Builds programs against the installed SystemC library.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::command;

/// Every contender shares these. The standard must match the one that built the kernel.
pub(crate) const LANGUAGE: [&str; 2] = ["-std=c++17", "-pthread"];

/// The command that compiles `sources` and links them with the SystemC that pkg-config selects.
pub(crate) fn build_command(
    compiler: impl AsRef<OsStr>,
    level: &str,
    sources: &[PathBuf],
    program: &Path,
) -> Result<Command> {
    let mut command = Command::new(compiler);
    command.arg(level).args(LANGUAGE).args(sources).args(systemc_flags("--cflags")?);
    command.args(systemc_flags("--libs")?);
    command.arg("-o").arg(program);
    Ok(command)
}

/// The `--cflags` or `--libs` of the SystemC that pkg-config selects.
pub(crate) fn systemc_flags(option: &str) -> Result<Vec<String>> {
    let flags = command::run(Command::new("pkg-config").args([option, "systemc"]))
        .context("cannot find SystemC: install libsystemc-dev, or set PKG_CONFIG_PATH")?;
    Ok(flags.split_whitespace().map(str::to_owned).collect())
}
