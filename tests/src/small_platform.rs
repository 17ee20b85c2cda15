//! `tests/small-platform`, compiled once for all the tests of one executable.

use crate::{Outcome, Program, fixture, systemc_flags, tool};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

static OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = tempfile::tempdir().unwrap();
    let object = scratch.path().join("main.o");
    compile(&tool("tweto-cxx"), &[], &object).unwrap();
    std::fs::read(object).unwrap()
});

pub fn compile(compiler: &Path, flags: &[&str], object: &Path) -> Result<()> {
    compile_fixture("small-platform/main.cpp", compiler, flags, object)
}

pub fn compile_fixture(source: &str, compiler: &Path, flags: &[&str], object: &Path) -> Result<()> {
    let mut command = Command::new(compiler);
    command.args(["-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-c"]).args(flags);
    command.args(systemc_flags("--cflags")?).arg(fixture(source));
    succeed(command.arg("-o").arg(object))
}

/// Writes the object that `tweto-cxx` made to `folder/main.o`.
pub fn write_object(folder: &Path) -> Result<()> {
    Ok(std::fs::write(folder.join("main.o"), &*OBJECT)?)
}

/// Links `folder/sim` with `tweto-cxx`, after `configure` has added the inputs.
pub fn link(folder: &Path, configure: impl Fn(&mut Command) -> &mut Command) -> Result<Program> {
    let mut command = Command::new(tool("tweto-cxx"));
    configure(command.current_dir(folder)).args(systemc_flags("--libs")?).args(["-o", "sim"]);
    succeed(&mut command)?;
    Ok(Program::new(folder.join("sim"), folder).env("TWETO", "eager"))
}

pub fn build(folder: &Path) -> Result<Program> {
    write_object(folder)?;
    link(folder, |command| command.arg("main.o"))
}

/// Fails unless the run printed the right result.
pub fn check_output(outcome: &Outcome) -> Result<()> {
    let sum = (0..1000u32).fold(0u32, |sum, address| sum.wrapping_mul(31).wrapping_add(address));
    let expected = format!("sum {sum:08x} at 10 us, children 0, ");
    ensure!(outcome.stdout.starts_with(&expected), "expected {expected}: {outcome:?}");
    Ok(())
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
