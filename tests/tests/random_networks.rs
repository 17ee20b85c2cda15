//! Random process networks, whose whole order of activations Tweto must keep.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::thread;

use anyhow::{Result, ensure};
use tweto_tests::{
    Compiler, Kernel, Program, check_equivalence, check_switching, chosen_seeds, fixture,
    with_scratch,
};

/// Two of each shape of network.
const DEFAULT_SEEDS: Range<u64> = 0..6;
/// Native runs are cheap, so the generator itself is tested on many more.
const NATIVE_SEEDS: Range<u64> = 0..200;
const LEAST_ACTIVATIONS: u64 = 2000;
const LEAST_TIME_STEPS: u64 = 30;

/// Words of the log, each of which shows that a feature was used.
const FEATURES: &str = "
    notify-timed notify-delta notify-now cancel triggered timed-out=1 next-trigger
    wait=0 wait=1 wait=2 wait=3 wait=4 wait=5 wait=6 wait=7 wait=8 wait=9 wait=10 wait=11 wait=12
    tick combine clock-edge changed write writer-conflict drive-reset request-update async-update
    updated took gave read nb-read nb-write locked trylock acquired trywait event-queue peq-put
    peq-get delivered spawn-thread spawn-method end suspend resume disable enable kill reset
    throw-it poked sync-reset-on sync-reset-off unwound-by-kill unwound-by-reset start-zero
    start-to-next start-or-starve start-off-grid start-for pause stop stop-immediately starve
    pending-in $enddefinitions";

/// One build serves every seed. It stays, so that a failing seed can be run again by hand.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let kernel = Kernel::chosen().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-network-{kernel}"));
    let program = Compiler::under_test().build(&fixture("random-network"), &folder).unwrap();
    program.executable().to_owned()
});

#[test]
fn tweto_keeps_the_order_of_activations() -> Result<()> {
    for_each_seed(chosen_seeds(DEFAULT_SEEDS)?, |program, seed| {
        let outcome = check_equivalence(program)?;
        ensure!(outcome.status.success(), "the network ends with {} natively", outcome.status);
        let switched = check_switching(program, seed)?;
        ensure!(switched.report["switched_seconds"].is_number(), "the run never switched over");
        Ok(())
    })
}

#[test]
#[ignore = "tests only the generator, with 400 runs; make test-long runs it"]
fn native_runs_are_repeatable_and_busy_and_use_every_feature() -> Result<()> {
    let unused = Mutex::new(FEATURES.split_whitespace().collect::<BTreeSet<_>>());
    for_each_seed(NATIVE_SEEDS, |program, _| {
        let native = program.env("TWETO", "off");
        let first = native.run()?;
        ensure!(first.status.success(), "the network ends with {}", first.status);
        // Tweto changes the heap, so neither addresses nor freed memory may show in the log.
        let tunables = "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165";
        let second = native.env("GLIBC_TUNABLES", tunables).run()?;
        ensure!(first.stdout == second.stdout, "two native runs differ");

        let summary = first.stdout.lines().last().unwrap_or_default();
        let count =
            |name| summary.split(' ').find_map(|word| word.strip_prefix(name)?.parse().ok());
        ensure!(
            count("activations=") >= Some(LEAST_ACTIVATIONS)
                && count("time-steps=") >= Some(LEAST_TIME_STEPS),
            "the network does too little: {summary}"
        );
        let words = first.stdout.split_whitespace();
        let mut unused = unused.lock().unwrap();
        for word in words.flat_map(|word| [word, word.split('=').next().unwrap_or(word)]) {
            unused.remove(word);
        }
        Ok(())
    })?;
    let unused = unused.into_inner()?;
    ensure!(unused.is_empty(), "no network uses {unused:?}");
    Ok(())
}

/// Checks every seed, in parallel and each with an empty cache, and reports all that fail.
fn for_each_seed(
    seeds: Range<u64>,
    check: impl Fn(&Program, u64) -> Result<()> + Sync,
) -> Result<()> {
    let executable = &*EXECUTABLE;
    let (queue, failures) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    let jobs = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let result = with_scratch(&format!("network-{seed}"), |folder| {
                        check(&Program::new(executable, folder).arg(seed.to_string()), seed)
                    });
                    if let Err(error) = result {
                        let failure = format!("{} {seed}: {error:#}", executable.display());
                        failures.lock().unwrap().push(failure);
                    }
                }
            });
        }
    });
    let failures = failures.into_inner()?;
    ensure!(failures.is_empty(), "{} seeds failed:\n{}", failures.len(), failures.join("\n"));
    Ok(())
}
