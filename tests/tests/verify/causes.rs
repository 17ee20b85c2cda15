//! A difference is laid at the right door, and the setting that is printed works round it.

use crate::subject::{check, expect, shell, unchecked, verify, with_subject};
use anyhow::{Context, Result, ensure};

fn check_cause(arguments: &str, cause: &str, setting: &str) -> Result<()> {
    with_subject(|folder| {
        let program = unchecked(&verify(folder, arguments));
        let pieces = [&*format!("The cause is in {cause}.\n"), &format!("round it: {setting}\n")];
        let outcome = expect(&program, 1, &pieces)?;
        let (_, kept) = outcome.stdout.trim_end().rsplit_once(" is in ").context("no folder")?;
        let [native, tweto] = ["native", "tweto-1"].map(|run| format!("{kept}/{run}/stdout"));
        ensure!(std::fs::read(native)? != std::fs::read(tweto)?, "the kept outputs are equal");
        let mended = shell(folder, &format!("{setting} tweto verify {arguments}"));
        expect(&unchecked(&mended), 0, &[]).map(drop)
    })
}

#[test]
fn one_wrong_process_is_named() -> Result<()> {
    check_cause("./sim remap-3", "the process reader[3].run", "TWETO_EXCLUDE='reader[3].run'")
}

#[test]
fn two_wrong_processes_are_named() -> Result<()> {
    check_cause(
        "./sim remap-1 remap-3",
        "the processes reader[1].run, reader[3].run",
        "TWETO_EXCLUDE='reader[1].run reader[3].run'",
    )
}

#[test]
fn the_scheduler_is_named() -> Result<()> {
    check_cause("./sim spy", "Tweto's scheduler", "TWETO_SCHEDULER=off")
}

#[test]
fn the_scheduler_and_a_process_are_named_together() -> Result<()> {
    check_cause(
        "./sim spy remap-1",
        "Tweto's scheduler, and in the process reader[1].run",
        "TWETO_SCHEDULER=off TWETO_EXCLUDE='reader[1].run'",
    )
}

#[test]
fn the_hosts_clock_fails_at_its_line_and_no_process_is_blamed() -> Result<()> {
    for (mode, line) in [("clock", "host time "), ("seconds", "host time "), ("stopwatch", "took ")]
    {
        let (first, second) = (format!("native | {line}"), format!("native-2 | {line}"));
        let pieces = ["output DIFFERS at line 6", &first, &second, "itself is not repeatable"];
        check(&format!("./sim {mode}"), 1, &pieces)?;
    }
    Ok(())
}

#[test]
fn a_program_that_reacts_to_tweto_itself_blames_no_process() -> Result<()> {
    check("sh -c './sim; echo $TWETO'", 1, &["even with every process native", "TWETO=off"])
}

#[test]
fn a_difference_that_does_not_come_back_blames_no_process() -> Result<()> {
    let once = "sh -c './sim; [ $TWETO = off ] || [ -e seen ] || echo odd | tee seen'";
    check(once, 1, &["tweto-1 | odd", "comes and goes"])
}
