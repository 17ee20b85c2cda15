//! The helper IR's source against the real library.

use anyhow::{Result, ensure};
use tweto_tests::{Compiler, fixture, with_scratch};

#[test]
fn helpers_do_what_the_library_does() -> Result<()> {
    with_scratch("helpers", |scratch| {
        let include = format!("-I{}", fixture("../bridge/runtime").display());
        let flags = ["-O2", "-fno-access-control", "-Wall", "-Wextra", "-Werror", &include];
        let program =
            Compiler::new("clang++-19").flags(flags).build(&fixture("helpers"), scratch)?;
        for femtoseconds in ["1", "1000", "1e7"] {
            let outcome = program.arg(femtoseconds).run()?;
            ensure!(outcome.status.success(), "at {femtoseconds} fs: {outcome:?}");
            ensure!(outcome.stdout.contains(" checks"), "{outcome:?}");
        }
        Ok(())
    })
}
