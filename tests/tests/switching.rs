//! `TWETO=auto`: the run starts at once, and switches to code that is compiled beside it.

use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use tweto_tests::{
    Compiler, Outcome, Program, check_switching, chosen_seeds, fixture, tool, with_scratch,
};

const UNSEEN: &str = "right 1, childless 1, signals 0, threads 1, pipe 0\n";
/// Nothing waits for this long unless it is about to fail.
const PATIENCE: Duration = Duration::from_secs(100);

static PATIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("patient");
    Compiler::under_test().build(&fixture("patient"), &folder).unwrap().executable().to_owned()
});

fn with_patient(test: impl FnOnce(&Program, &Path) -> Result<()>) -> Result<()> {
    with_scratch("patient", |folder| test(&Program::new(&*PATIENT, folder), folder))
}

/// Runs until the report has this `text`.
fn until(program: &Program, text: &str) -> Program {
    program.arg(text).arg(PATIENCE.as_secs().to_string())
}

fn run(program: &Program) -> Result<Outcome> {
    let outcome = program.run()?;
    ensure!(outcome.status.success() && outcome.stdout == UNSEEN, "{outcome:?}");
    Ok(outcome)
}

fn briefly(program: &Program, seconds: &str) -> Result<Outcome> {
    run(&program.arg("never").arg(seconds))
}

/// An optimiser that adds its process id to `starts`, and then does what the `script` says.
fn with_optimizer(program: &Program, folder: &Path, script: &str) -> Result<Program> {
    let path = folder.join("optimizer");
    fs::write(&path, format!("#!/bin/sh\necho $$ >>starts\n{script}\n"))?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(program.env("TWETO_OPTIMIZER", path))
}

fn starts(folder: &Path) -> Vec<String> {
    fs::read_to_string(folder.join("starts")).unwrap_or_default().lines().map(Into::into).collect()
}

fn eventually<T>(what: &str, found: impl Fn() -> Option<T>) -> Result<T> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match found() {
            Some(found) => return Ok(found),
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    bail!("{what} never happened")
}

/// A field of `/proc/ID/stat`, counted from the state.
fn status(id: &str, field: usize) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    text.rsplit_once(") ")?.1.split(' ').nth(field).map(Into::into)
}

fn check_busy_threads(flags: &[&str], seeds: std::ops::Range<u64>) -> Result<()> {
    with_scratch("switching", |scratch| {
        let program = Compiler::under_test().flags(flags).build(&fixture("switching"), scratch)?;
        let (mut moved, mut moved_again) = (BTreeSet::new(), BTreeSet::new());
        for seed in chosen_seeds(seeds)? {
            let report = check_switching(&program, seed)?.report;
            let processes = report["process_list"].as_array().into_iter().flatten();
            let optimized = processes.filter(|process| process["optimized"] == true);
            let list = if report["switches"] == 2 { &mut moved_again } else { &mut moved };
            list.extend(optimized.filter_map(|it| it["name"].as_str().map(str::to_owned)));
        }
        let threads =
            "results throws nested shares_locals changes_engine recursive endless endless_too";
        let stayed: Vec<_> =
            threads.split(' ').filter(|it| !moved.contains(&format!("top.{it}"))).collect();
        ensure!(stayed.is_empty(), "{stayed:?} never switched over");
        ensure!(moved_again.len() >= 6, "only {moved_again:?} went back and switched again");
        Ok(())
    })
}

#[test]
fn threads_switch_over_in_the_middle_of_their_work() -> Result<()> {
    check_busy_threads(&[], 0..24)
}

#[test]
fn so_do_unoptimised_ones() -> Result<()> {
    check_busy_threads(&["-O0"], 0..18)
}

#[test]
fn code_can_be_withdrawn_from_inside_a_method_on_the_agenda() -> Result<()> {
    with_scratch("reset-from-agenda", |folder| {
        let program = Compiler::under_test().build(&fixture("reset-from-agenda"), folder)?;
        // Only odd seeds withdraw the code.
        chosen_seeds(14..20)?.try_for_each(|seed| {
            let report = check_switching(&program, 2 * seed + 1)?.report;
            let has_used_agenda = report["scheduler"]["planned_runs"].as_u64() > Some(0);
            ensure!(report["switches"] == 2 && has_used_agenda, "{report:#}");
            Ok(())
        })
    })
}

#[test]
fn threads_that_stay_in_code_without_wake_lists_forbid_them_later() -> Result<()> {
    with_scratch("late-wake-lists", |folder| {
        let program = Compiler::under_test().build(&fixture("late-wake-lists"), folder)?;
        // These switch once before the counters start, and as a rule once after.
        let mut has_met_the_case = false;
        for seed in [3, 41, 57] {
            let report = check_switching(&program, seed)?.report;
            ensure!(report["scheduler"]["planned_runs"] == 0, "{report:#}");
            has_met_the_case |= report["processes"]["optimized"] == report["processes"]["total"]
                && report["spawned"]["optimized"].as_u64() > Some(0);
        }
        ensure!(has_met_the_case, "no run had both spawned threads and counters optimised");
        Ok(())
    })
}

#[test]
fn a_thread_that_never_waits_switches_over_unseen_and_the_next_run_hits() -> Result<()> {
    with_patient(|program, _| {
        let first = run(&until(program, "switched_seconds"))?;
        let report = &first.report;
        ensure!(first.optimized("processes") == 1 && first.stderr.is_empty(), "{first:?}");
        ensure!(report["compile_seconds"] == 0.0 && report["cache"] == "miss", "{report:#}");
        ensure!(report["guided"] == true && first.optimized("call_sites") > 0, "{report:#}");

        let farm = briefly(&program.env("TWETO_OPTIMIZER", "/nonexistent"), "0")?;
        ensure!(farm.report["cache"] == "hit" && farm.optimized("processes") == 1, "{farm:?}");
        Ok(())
    })
}

#[test]
fn a_run_is_compiled_again_when_its_work_moves_and_when_its_checks_fail() -> Result<()> {
    with_scratch("moving-work", |folder| {
        let program = Compiler::under_test().build(&fixture("moving-work"), folder)?;
        // It waits for five compiles, which a busy machine gives little time.
        let outcome = program.time_limit(5 * PATIENCE).run()?;
        ensure!(outcome.stdout == "right 1\n" && outcome.stderr.is_empty(), "{outcome:?}");
        let sites = outcome.report["site_list"].to_string();
        ensure!(sites.contains("Bus::read") && sites.contains("Scaler<5"), "{:#}", outcome.report);
        Ok(())
    })
}

#[test]
fn a_short_run_starts_no_compile() -> Result<()> {
    with_patient(|program, folder| {
        let outcome = briefly(&with_optimizer(program, folder, "exit 1")?, "0")?;
        ensure!(starts(folder).is_empty() && outcome.stderr.is_empty(), "{outcome:?}");
        ensure!(outcome.report["skipped"].is_string() && outcome.optimized("processes") == 0);
        Ok(())
    })
}

#[test]
fn many_short_runs_end_up_accelerated() -> Result<()> {
    with_patient(|program, _| {
        for _ in 0..40 {
            if briefly(program, "0.2")?.report["cache"] == "hit" {
                return Ok(());
            }
        }
        bail!("forty runs left no code")
    })
}

#[test]
fn a_large_model_with_code_is_not_forked_while_its_runs_are_short() -> Result<()> {
    with_patient(|program, _| {
        let large = program.env("LARGE_HEAP", "1");
        let is_observed =
            |seconds| Ok::<_, anyhow::Error>(briefly(&large, seconds)?.report["observed"] == true);
        briefly(&large.env("TWETO", "eager"), "0")?;
        ensure!(is_observed("0")? && !is_observed("0.5")? && is_observed("0")?);
        Ok(())
    })
}

#[test]
fn a_failed_compile_is_told_and_not_repeated() -> Result<()> {
    with_patient(|program, folder| {
        let failing = with_optimizer(program, folder, "exit 3")?;
        let first = run(&until(&failing, "crashed"))?;
        ensure!(
            first.stderr.lines().count() == 1 && first.stderr.contains("status: 3"),
            "{first:?}"
        );
        let second = briefly(&failing, "1")?;
        ensure!(
            second.stderr.contains("in a recent run") && starts(folder).len() == 1,
            "{second:?}"
        );
        ensure!(briefly(&program.env("TWETO", "eager"), "0")?.optimized("processes") == 1);
        Ok(())
    })
}

#[test]
fn no_process_outlives_a_run_that_is_killed() -> Result<()> {
    with_patient(|program, folder| {
        let script = format!("exec '{}' \"$@\"", tool("tweto-optimizer").display());
        let endless = until(&with_optimizer(program, folder, &script)?, "never");
        let mut simulation = endless.command().stdout(Stdio::null()).spawn()?;
        let found = eventually("a compile", || {
            let optimizer = starts(folder).pop()?;
            Some([status(&optimizer, 1)?, optimizer])
        });
        simulation.kill()?;
        simulation.wait()?;
        for id in found? {
            eventually("its end", || {
                status(&id, 0).is_none_or(|state| state == "Z").then_some(())
            })?;
        }
        Ok(())
    })
}
