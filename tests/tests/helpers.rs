//! The helper IR's source against the real library.

use anyhow::{Result, ensure};
use tweto_tests::{Compiler, Kernel, Release, fixture, with_scratch};

fn check(kernel: Kernel) -> Result<()> {
    with_scratch("helpers", |scratch| {
        let include = format!("-I{}", fixture("../bridge/runtime").display());
        let flags = ["-O2", "-fno-access-control", "-Wall", "-Wextra", "-Werror", &include];
        let compiler = Compiler::new("clang++-19").flags(flags).kernel(kernel);
        let program = compiler.build(&fixture("helpers"), scratch)?;
        for femtoseconds in ["1", "1000", "1e7"] {
            let outcome = program.arg(femtoseconds).run()?;
            ensure!(outcome.status.success(), "at {femtoseconds} fs: {outcome:?}");
            ensure!(outcome.stdout.contains(" checks"), "{outcome:?}");
        }
        Ok(())
    })
}

#[test]
fn helpers_do_what_the_library_does() -> Result<()> {
    check(Kernel::chosen()?)
}

#[test]
fn helpers_do_what_systemc_3_does() -> Result<()> {
    check(Kernel::Shared(Release::V3_0_1))
}
