//! `tweto doctor`, with each part broken in turn.

use crate::machine::{Machine, tools};
use anyhow::{Result, ensure};
use tweto_tests::with_scratch;

/// Keeps the sample from being built, where a test is about another part.
const QUICKLY: &str = "-- -nostdinc++";

fn with_machine(test: impl FnOnce(&Machine) -> Result<()>) -> Result<()> {
    with_scratch("doctor", |folder| test(&Machine::new(folder, &tools()).env("TOOLS", tools())))
}

/// After `damage`, the doctor must fail `part` for `cause`, and give the `remedy` on the next line.
fn check(damage: &str, flags: &str, [part, cause, remedy]: [&str; 3]) -> Result<()> {
    with_machine(|machine| {
        let text = machine.expect(&format!("{damage}\ntweto doctor {flags}"), 1, &[])?.stdout;
        let mut lines = text.lines().skip_while(|l| !l.starts_with(&format!("FAILED  {part} ")));
        let mut has = |piece| lines.next().is_some_and(|line| line.contains(piece));
        ensure!(has(cause) && has(remedy), "expected {part}, {cause} and {remedy}:\n{text}");
        Ok(())
    })
}

fn without(program: &str) -> String {
    format!("mkdir bin; ln -s /usr/bin/* bin; rm bin/{program}; PATH=$TOOLS:$PWD/bin")
}

#[test]
fn a_sound_installation_passes_and_leaves_the_cache_empty() -> Result<()> {
    with_machine(|machine| {
        let pieces = ["1/1 call sites", "served a second run", "Tweto is ready", "entries  0"];
        machine.run("tweto doctor && tweto cache info", &pieces).map(drop)
    })
}

#[test]
fn the_compiler() -> Result<()> {
    check(&without("clang++-19"), "", ["compiler", "cannot run clang++-19", "install clang-19"])?;
    let alone = r#"cp "$TOOLS/tweto" .; PATH=$PWD:$PATH"#;
    check(alone, "", ["compiler", "tweto-cxx is missing", "install Tweto again"])
}

#[test]
fn llvm() -> Result<()> {
    let damaged = "touch libLLVM.so.19.1; export LD_LIBRARY_PATH=$PWD";
    check(damaged, "", ["LLVM", "libLLVM.so.19.1", "install libllvm19"])?;
    check(&without("ld.lld-19"), QUICKLY, ["linker", "cannot run ld.lld-19", "install lld-19"])?;
    let stranger = "export TWETO_OPTIMIZER=/bin/true";
    check(stranger, QUICKLY, ["LLVM", "not from this build", "correct TWETO_OPTIMIZER"])
}

#[test]
fn systemc() -> Result<()> {
    let hidden = "export PKG_CONFIG_LIBDIR=$PWD PKG_CONFIG_PATH=";
    check(hidden, "", ["SystemC", "cannot find SystemC", "install libsystemc-dev"])?;
    check("", "-- -std=c++14 -lsystemc", ["SystemC", "", "the C++ standard"])
}

#[test]
fn the_simulation() -> Result<()> {
    let misled = "export TWETO_SYSTEMC_INCLUDE=/nonexistent";
    check(misled, "", ["simulation", "headers were not found", "set TWETO_SYSTEMC_INCLUDE"])
}

#[test]
fn the_cache() -> Result<()> {
    check("touch cache", QUICKLY, ["cache", "cannot write to", "set TWETO_CACHE_DIR"])?;
    check("mkdir -m 777 cache", QUICKLY, ["cache", "another user could write", "chmod o-w"])?;
    check("export TWETO_CACHE_SIZE=lots", QUICKLY, ["cache", "not a size", "TWETO_CACHE_SIZE"])?;
    check("export TWETO_CACHE_SIZE=1k", "", ["cache", "did not keep", "raise TWETO_CACHE_SIZE"])
}

#[test]
fn the_settings() -> Result<()> {
    check("export TWETO=off", QUICKLY, ["settings", "TWETO=off", "unset TWETO"])
}
