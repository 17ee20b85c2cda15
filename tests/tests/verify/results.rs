//! What is compared, and what is not.

use crate::subject::{check, expect, shell, unchecked, verify, with_subject};
use anyhow::{Result, ensure};

#[test]
fn equal_results_pass_cold_relearnt_and_cached() -> Result<()> {
    with_subject(|folder| {
        let pieces = [
            "standard output same: 5 lines",
            "standard error same: 1 line",
            "exit status same: exited with status 3",
            "end time same: 20 us",
            "delta count same: 2",
            "from the cache; 5/5 processes",
            "Speed-up: ",
        ];
        // The user's own choice of mode must not turn this into native runs.
        let program = verify(folder, "sim remap-3 fail --help").env("TWETO", "off");
        let outcome = expect(&program.env("TWETO_LOG", "debug"), 0, &pieces)?;
        ensure!(outcome.stdout.matches("compiling").count() == 2, "{}", outcome.stdout);
        ensure!(folder.read_dir()?.count() == 1, "something was left behind");
        Ok(())
    })
}

#[test]
fn a_warning_of_twetos_is_no_difference() -> Result<()> {
    with_subject(|folder| {
        let program = verify(folder, "./sim").env("TWETO_EXCLUDE", "nobody");
        expect(&program, 0, &["no process is named nobody", "standard error same: 1 line"])
            .map(drop)
    })
}

#[test]
fn the_same_signal_passes_and_says_what_was_not_compared() -> Result<()> {
    check("./sim abort", 0, &["same: was ended by signal: 15", "end time not recorded"])
}

#[test]
fn the_end_time_alone_is_a_difference() -> Result<()> {
    let sides = "end time DIFFERS\n native | 20001 ns\n tweto-1 | 20002 ns";
    check("./sim late", 1, &["standard output same", sides])
}

#[test]
fn the_delta_count_alone_is_a_difference() -> Result<()> {
    check("./sim deltas", 1, &["end time same", "delta count DIFFERS"])
}

#[test]
fn a_crash_is_a_difference() -> Result<()> {
    check("./sim crash", 1, &["exit status DIFFERS", "tweto-1 | was ended by signal: 15"])
}

#[test]
fn endless_output_is_stopped() -> Result<()> {
    check("./sim babble", 1, &["native | (it has ended)", "was stopped for endless output"])
}

#[test]
fn a_difference_deep_in_binary_output_is_shown_briefly() -> Result<()> {
    with_subject(|folder| {
        let program = unchecked(&verify(folder, "./sim quiet binary remap-3"));
        let outcome = expect(&program, 1, &["at line 2, column 300000", r"\xff\u{0}"])?;
        ensure!(outcome.stdout.len() < 3000 && !outcome.stdout.contains('\0'), "{outcome:?}");
        Ok(())
    })
}

#[test]
fn lines_that_are_known_to_vary_can_be_ignored() -> Result<()> {
    check("--ignore '^host time [0-9]+$' ./sim clock", 0, &["same: 5 lines, and 1 ignored"])
}

#[test]
fn each_run_gets_the_same_input() -> Result<()> {
    let scripts = [
        ("seq 100 > input; tweto verify ./sim quiet head < input", "101 lines"),
        ("seq 100 | tweto verify ./sim quiet head", "101 lines"),
        ("(echo a; sleep 2; echo b) | tweto verify ./sim quiet head", "3 lines"),
        ("yes | tweto verify ./sim quiet head", "150001 lines"),
        // Input that stays open must not hold up a program that never reads it.
        ("mkfifo open; tweto verify ./sim quiet <> open", "1 line"),
    ];
    with_subject(|folder| {
        scripts.iter().try_for_each(|(script, count)| {
            expect(&shell(folder, script), 0, &[&format!("output same: {count}\n")]).map(drop)
        })
    })
}
