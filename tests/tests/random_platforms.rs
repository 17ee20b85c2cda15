//! One test for each seed of the random platform generator.

use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use tweto_tests::{
    Outcome, Program, check_equivalence, check_switching, chosen_seeds, random_platform, tool,
    with_scratch,
};

const DEFAULT_SEEDS: Range<u64> = 0..2;
/// The default seed that also shows that these tests reach the checks and fail without them.
const WITNESS: u64 = 0;

fn main() -> Result<ExitCode> {
    let trials = chosen_seeds(DEFAULT_SEEDS)?.map(|seed| {
        let suffix = if seed == WITNESS { "-which-fails-without-checks" } else { "" };
        Trial::test(format!("seed-{seed}{suffix}"), move || {
            check(seed).map_err(|error| format!("{error:#}").into())
        })
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}

fn check(seed: u64) -> Result<()> {
    with_scratch(&format!("seed-{seed}"), |scratch| {
        let program = random_platform::build(seed, scratch)?;
        let outcome = check_equivalence(&program)?;
        ensure!(
            outcome.status.success(),
            "the platform ends with {} even natively:\n{}",
            outcome.status,
            outcome.stdout
        );
        ensure!(
            outcome.optimized("call_sites") > 0,
            "no call site was optimised: {:#}",
            outcome.report
        );
        let switched = check_switching(&program, seed)?;
        ensure!(switched.optimized("processes") > 0, "no thread switched over: {switched:?}");
        if seed == WITNESS {
            check_that_checks_matter(&program, &outcome, &scratch.join("unchecked-cache"))?;
        }
        Ok(())
    })
}

fn check_that_checks_matter(program: &Program, checked: &Outcome, cache: &Path) -> Result<()> {
    let watch = &checked.report["watch"];
    ensure!(
        watch["words"].as_u64() > Some(0)
            && checked.processes().any(|process| checked.watched_a_change(process)),
        "no process both passed and failed a check: {watch:#}"
    );
    let program = program.env("TWETO", "eager").env("TWETO_CACHE_DIR", cache);
    let unchecked = program.env("TWETO_OPTIMIZER", tool("unchecked-optimizer")).run()?;
    ensure!(unchecked.optimized("processes") > 0, "nothing ran unchecked: {}", unchecked.stderr);
    ensure!(unchecked.stdout != checked.stdout, "the output is right even without checks");
    Ok(())
}
