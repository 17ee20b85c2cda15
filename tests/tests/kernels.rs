//! One build of Tweto on the other kernels. `TWETO_TEST_KERNEL` runs every suite on one of them.

use anyhow::Result;
use tweto_tests::{Compiler, Kernel, Release, check_equivalence, fixture, with_scratch};

const CASES: [&str; 9] = [
    "planned-methods",
    "planned-observers",
    "library-signals",
    "start-without-activity",
    "vcd-trace",
    "vcd-kinds",
    "vector-temporaries",
    "wait-horizon-disturbed",
    "extensions-memory-manager",
];

fn check(kernel: Kernel, cases: &[&str]) -> Result<()> {
    cases.iter().try_for_each(|case| {
        with_scratch(&format!("{kernel}-{case}"), |scratch| {
            let source = fixture("equivalence").join(case);
            let compiler = Compiler::under_test().kernel(kernel);
            check_equivalence(&compiler.build(&source, scratch)?).map(drop)
        })
    })
}

#[test]
fn systemc_3_shared() -> Result<()> {
    check(Kernel::Shared(Release::V3_0_1), &CASES[..5])
}

/// Apart from the first cases, so that both halves run at once.
#[test]
fn systemc_3_shared_further_cases() -> Result<()> {
    check(Kernel::Shared(Release::V3_0_1), &CASES[5..])
}

/// This kernel differs only in how it is hooked. `make test-long` runs every case on it.
#[test]
fn systemc_3_static() -> Result<()> {
    check(Kernel::Static(Release::V3_0_1), &CASES[3..4])
}
