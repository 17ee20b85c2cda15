//! Each simulation context of a program is accelerated, and the program can go back to any of them.

use anyhow::{Result, ensure};
use tweto_tests::{Compiler, check_equivalence, check_switching, fixture, with_scratch};

#[test]
fn each_context_gets_code_and_earlier_ones_still_run() -> Result<()> {
    with_scratch("contexts", |scratch| {
        let program = Compiler::under_test().build(&fixture("contexts"), scratch)?;
        let few = program.arg("5");
        (0..2).try_for_each(|seed| check_switching(&few, seed).map(drop))?;
        let report = check_equivalence(&few)?.report;
        ensure!(report["later_contexts"] == 4, "{report:#}");
        ensure!(report["later_contexts_optimized"] == 4, "{report:#}");

        // Those beyond the limit run natively.
        let report = check_equivalence(&program.arg("36"))?.report;
        ensure!(report["later_contexts"] == 35, "{report:#}");
        ensure!(report["later_contexts_optimized"] == 31, "{report:#}");
        Ok(())
    })
}
