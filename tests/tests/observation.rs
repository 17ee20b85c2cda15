//! A run is observed, and the next compile follows what it did. Later runs may then do otherwise.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tweto_tests::{Compiler, Program, fixture, with_scratch};

const LONG: &str = "4000000";
const SHORT: &str = "2000";

/// Returns the report of an eager run that printed what a native run does.
fn run(program: &Program, rounds: &str, mode: &str) -> Result<Value> {
    let program = program.arg(rounds).arg(mode);
    let (native, eager) =
        (program.env("TWETO", "off").run()?, program.env("TWETO", "eager").run()?);
    ensure!(native.status.success() && eager.status.success(), "{mode}: {eager:?}");
    ensure!(
        (&eager.stdout, &eager.stderr) == (&native.stdout, &native.stderr),
        "{mode}: {eager:?}"
    );
    Ok(eager.report)
}

fn expect(report: &Value, cache: &str, is_guided: bool) -> Result<()> {
    let state = (&report["cache"], &report["guided"], &report["observed"]);
    ensure!(state == (&json!(cache), &json!(is_guided), &json!(!is_guided)), "{state:?}");
    Ok(())
}

fn calls_directly(report: &Value, class: &str) -> bool {
    let sites = report["site_list"].as_array().into_iter().flatten();
    let of_engine = sites.filter(|site| site["function"].to_string().contains("Engine::run"));
    of_engine.into_iter().any(|site| site["targets"].to_string().contains(class))
}

fn with_program(test: impl FnOnce(&Program) -> Result<()>) -> Result<()> {
    with_scratch("observed", |scratch| {
        test(&Compiler::under_test().build(&fixture("observed"), scratch)?)
    })
}

#[test]
fn the_second_compile_follows_the_first_run_and_survives_others() -> Result<()> {
    with_program(|program| {
        let first = run(program, LONG, "first")?;
        expect(&first, "miss", false)?;
        ensure!(!calls_directly(&first, "Adder"), "the pointer is not set late");
        ensure!(first["spawned"] == json!({"optimized": 0, "total": 3}), "{}", first["spawned"]);

        let second = run(program, LONG, "first")?;
        expect(&second, "miss", true)?;
        ensure!(calls_directly(&second, "Adder") && !calls_directly(&second, "Scrambler"));
        ensure!(second["spawned"] == json!({"optimized": 3, "total": 3}), "{}", second["spawned"]);
        let processes = &second["process_list"];
        ensure!(processes[0]["optimized"] == true, "{processes:#}");
        ensure!(processes[1]["reason"].to_string().contains("next to no work"), "{processes:#}");

        // Another receiver of the call, and another receiver of the loop.
        for mode in ["first", "second", "other", "host-thread"] {
            ensure!(run(program, SHORT, mode)?["guided"] == true, "{mode}");
        }
        let excluding = program.env("TWETO_EXCLUDE", "top.spawn");
        ensure!(run(&excluding, SHORT, "first")?["spawned"]["optimized"] == 0);
        Ok(())
    })
}

#[test]
fn a_run_that_works_in_new_code_is_followed_too() -> Result<()> {
    with_program(|program| {
        run(program, LONG, "first")?;
        ensure!(!calls_directly(&run(program, LONG, "scramble")?, "Scrambler"));
        ensure!(run(program, LONG, "scramble")?["observed"] == true);
        let last = run(program, LONG, "scramble")?;
        expect(&last, "miss", true)?;
        ensure!(calls_directly(&last, "Adder") && calls_directly(&last, "Scrambler"));
        expect(&run(program, LONG, "scramble")?, "hit", true)
    })
}

#[test]
fn so_is_one_that_works_in_code_which_had_only_just_run() -> Result<()> {
    with_program(|program| {
        run(program, "10", "scramble")?;
        run(program, "40000000", "first")?;
        ensure!(run(program, "40000000", "scramble")?["guided"] == true);
        ensure!(run(program, SHORT, "scramble")?["observed"] == true);
        Ok(())
    })
}

#[test]
fn short_runs_keep_their_code_until_a_long_one() -> Result<()> {
    with_program(|program| {
        expect(&run(program, SHORT, "host-thread")?, "miss", false)?;
        let restarted = run(program, SHORT, "restart")?;
        expect(&restarted, "hit", false)?;
        ensure!(restarted["later_contexts"] == 1, "{}", restarted["later_contexts"]);
        expect(&run(program, LONG, "first")?, "hit", false)?;

        // With no optimiser the first code serves on, and is not slowed by counting.
        let farm = run(&program.env("TWETO_OPTIMIZER", "/nonexistent"), SHORT, "first")?;
        ensure!(farm["cache"] == "hit" && farm["observed"] == false, "{farm:#}");
        expect(&run(program, SHORT, "first")?, "miss", true)
    })
}

/// Were the idle devices taken to be as busy as the first, their native calls would seem to end
/// watched code too often for the bus's map to be worth watching.
#[test]
fn idle_devices_on_a_bus_cost_the_busy_one_nothing() -> Result<()> {
    with_scratch("idle-devices", |scratch| {
        let program = Compiler::under_test().build(&fixture("idle-devices"), scratch)?;
        expect(&run(&program, LONG, "")?, "miss", false)?;
        let guided = run(&program, LONG, "")?;
        expect(&guided, "miss", true)?;
        ensure!(guided["watch"]["words"].as_u64() > Some(0), "{}", guided["watch"]);
        // A device that was idle changes the map in the middle of a short loop.
        let remapped = run(&program, "4100000", "")?;
        ensure!(remapped["guided"] == true);
        let checks = &remapped["watch"]["list"][0];
        ensure!(checks["passed_checks"].as_u64() > Some(0), "{checks}");
        ensure!(checks["failed_checks"].as_u64() > Some(0), "{checks}");
        Ok(())
    })
}
