//! Real programs pass.

use crate::subject::{expect, verify};
use anyhow::{Result, ensure};
use tweto_tests::{Compiler, fixture, with_scratch};

#[test]
fn a_platform_file_passes_with_options_on_either_side() -> Result<()> {
    with_scratch("verify", |folder| {
        std::fs::copy(fixture("../platforms/minimal.yaml"), folder.join("minimal.yaml"))?;
        let program = verify(folder, "--set tester.passes=1 minimal.yaml --time 30us");
        expect(&program, 0, &["from the cache", "standard error same: 1 line"]).map(drop)
    })
}

#[test]
#[ignore = "slow: make test-workloads"]
fn every_workload_passes() -> Result<()> {
    let mut count = 0;
    for workload in fixture("../benches/workloads").read_dir()? {
        let workload = workload?.path();
        with_scratch("verify", |folder| {
            Compiler::under_test().build(&workload, folder)?;
            let outcome = expect(&verify(folder, "./sim 0.02"), 0, &["from the cache"])?;
            println!("{}\n{}", workload.display(), outcome.stdout);
            Ok(())
        })?;
        count += 1;
    }
    ensure!(count > 0, "there are no workloads");
    Ok(())
}
