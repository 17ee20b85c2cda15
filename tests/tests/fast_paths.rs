//! The scheduler's fast paths are taken. Results cannot show that, so Callgrind counts the calls.

use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use tweto_tests::{Compiler, Program, fixture, with_scratch};

/// How long each design of `fast-paths/main.cpp` runs.
const NANOSECONDS: u64 = 10_000;

/// How often each function is called, for those that are called at least once in four nanoseconds.
fn frequent_calls(callgrind_output: &str) -> Result<BTreeMap<&str, u64>> {
    let (mut calls, mut callee) = (BTreeMap::new(), "");
    for line in callgrind_output.lines() {
        if let Some(name) = line.strip_prefix("cfn=") {
            callee = name;
        } else if let Some((count, _)) = line.strip_prefix("calls=").and_then(|l| l.split_once(' '))
        {
            *calls.entry(callee).or_default() += count.parse::<u64>()?;
        }
    }
    calls.retain(|_, count| *count >= NANOSECONDS / 4);
    Ok(calls)
}

/// Fails if `design` often calls a function of the kernel, or one of the runtime that is not among
/// `expected`, or if it makes more than `most` calls in a nanosecond.
fn check(design: &str, expected: &[&str], most: u64) -> Result<()> {
    with_scratch("fast-paths", |folder| {
        let program = Compiler::under_test().build(&fixture("fast-paths"), folder)?;
        let options = "-q --tool=callgrind --callgrind-out-file=calls --compress-strings=no \
                       --separate-recs=1 --zero-before=start_counting";
        let valgrind =
            Program::new("valgrind", folder).env("TWETO", "eager").env("TWETO_REPORT", "");
        let valgrind = options.split_whitespace().fold(valgrind, |it, option| it.arg(option));
        let valgrind = valgrind.arg(program.executable()).arg(design);
        let mut outputs = Vec::new();
        // The kernel's own scheduler must fail the same test.
        for (scheduler, must_be_fast) in [("auto", true), ("off", false)] {
            let outcome = valgrind.env("TWETO_SCHEDULER", scheduler).run()?;
            ensure!(outcome.status.success(), "{outcome:?}");
            outputs.push(outcome.stdout);
            let text = fs::read_to_string(folder.join("calls"))?;
            let calls = frequent_calls(&text)?;
            let is_slow = |name: &&str| {
                (name.contains("sc_core::") || name.contains("tweto::"))
                    && !expected.iter().any(|expected| name.contains(expected))
            };
            let is_fast =
                !calls.keys().any(is_slow) && calls.values().sum::<u64>() <= most * NANOSECONDS;
            ensure!(is_fast == must_be_fast, "TWETO_SCHEDULER={scheduler}: {calls:#?}");
        }
        ensure!(outputs[0] == outputs[1], "{outputs:?}");
        Ok(())
    })
}

#[test]
fn lone_thread_waits_without_a_call() -> Result<()> {
    check("alone", &[], 0)
}

#[test]
fn waits_and_notifications_stay_out_of_the_kernel() -> Result<()> {
    let out_of_line = ["::sleep(", "::notify_now(", "::arm_timeout(", "::wake_rarer_listeners<"];
    check("relay", &out_of_line, 8)
}

/// The kernel's cycle would format each value, and resume the thread by a switch.
#[test]
fn a_traced_thread_waits_in_place() -> Result<()> {
    let out_of_line = [
        "::sleep(",
        "::pass_through(",
        "::trace_step(",
        "::write_changes(",
        "TraceText",
        "::changed(",
    ];
    check("traced", &out_of_line, 18)
}

/// Without inlining, each of the 32 stages would cost a call for its method and one for its signal.
#[test]
fn clocks_signals_and_short_methods_are_inlined() -> Result<()> {
    check("clocked", &[], 16)
}
