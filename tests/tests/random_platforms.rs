//! One test for each seed of the random platform generator.

use std::env;
use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use libtest_mimic::{Arguments, Trial};
use tweto_tests::{Compiler, check_equivalence, random_platform, with_scratch};

const DEFAULT_SEEDS: Range<u64> = 0..6;

fn main() -> Result<ExitCode> {
    let seeds = match env::var("TWETO_TEST_SEEDS") {
        Ok(text) => parse_seeds(&text).with_context(|| {
            format!("TWETO_TEST_SEEDS={text} names no seed: write a range such as 0..100, or one")
        })?,
        Err(_) => DEFAULT_SEEDS,
    };
    let trials = seeds.map(|seed| {
        Trial::test(format!("seed-{seed}"), move || {
            check(seed).map_err(|error| format!("{error:#}").into())
        })
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}

fn parse_seeds(text: &str) -> Option<Range<u64>> {
    let seeds = match text.split_once("..") {
        Some((start, end)) => start.parse().ok()?..end.parse().ok()?,
        None => text.parse().ok().map(|seed: u64| seed..seed.saturating_add(1))?,
    };
    (!seeds.is_empty()).then_some(seeds)
}

fn check(seed: u64) -> Result<()> {
    with_scratch(&format!("seed-{seed}"), |scratch| {
        let case = scratch.join("source");
        random_platform::write_case(seed, &case)?;
        let outcome = check_equivalence(&Compiler::under_test().build(&case, scratch)?)?;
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
        Ok(())
    })
}
