//! Checks the promise: a specialised run behaves as the native run of the same program does.

use anyhow::{Context, Result, bail, ensure};

use crate::{Outcome, Program};

/// Compares `TWETO=eager` to `TWETO=off`: with a cold cache, with a warm one, and with the code that
/// those runs guide. Returns the cold run. Leaving every process or the scheduler alone fails too:
/// doing nothing proves nothing.
pub fn check_equivalence(program: &Program) -> Result<Outcome> {
    let native = run_natively(program)?;
    let eager = program.env("TWETO", "eager");
    let cold = check_run(&eager, &native).context("TWETO=eager with a cold cache")?;
    let trusting = eager.env("TWETO_STRESS", "guided");
    let warm = check_run(&trusting, &native).context("TWETO=eager with a warm cache")?;
    if warm.report["guided"] != true {
        check_run(&trusting, &native).context("TWETO=eager, guided by the runs before")?;
    }
    Ok(cold)
}

/// Compares `TWETO=off` to a run that starts natively, and switches over at a point that the `seed`
/// chooses, unless it has ended by then.
pub fn check_switching(program: &Program, seed: u64) -> Result<Outcome> {
    let (native, stress) = (run_natively(program)?, format!("switch={seed}"));
    let actual = program.env("TWETO", "auto").env("TWETO_STRESS", &stress).run()?;
    check_behaviour(&actual, &native).with_context(|| format!("TWETO_STRESS={stress}"))?;
    Ok(actual)
}

/// Compares `TWETO=off` to one eager run with this value of `TWETO_STRESS`.
pub fn check_in_mode(program: &Program, stress: &str) -> Result<Outcome> {
    let (native, eager) = (run_natively(program)?, program.env("TWETO", "eager"));
    let actual = eager.env("TWETO_STRESS", stress).run()?;
    check_behaviour(&actual, &native).with_context(|| format!("TWETO_STRESS={stress}"))?;
    Ok(actual)
}

/// The same as `check_equivalence` for a program in which Tweto may give up, with one line on stderr.
pub fn check_survival(program: &Program) -> Result<()> {
    let native = run_natively(program)?;
    ["cold", "warm"].iter().try_for_each(|cache| {
        let mut actual = program.env("TWETO", "eager").run()?;
        if actual.stderr.starts_with("tweto: ") {
            actual.stderr = actual.stderr.split_inclusive('\n').skip(1).collect();
        }
        check_behaviour(&actual, &native).with_context(|| format!("with a {cache} cache"))
    })
}

/// Without a report, the plugin is not even loaded.
fn run_natively(program: &Program) -> Result<Outcome> {
    let native = program.env("TWETO", "off").env("TWETO_REPORT", "").run().context("TWETO=off")?;
    ensure!(
        native.status.code().is_some(),
        "TWETO=off ended with {}:\n{}",
        native.status,
        native.stderr
    );
    Ok(native)
}

fn check_behaviour(actual: &Outcome, native: &Outcome) -> Result<()> {
    ensure!(
        actual.status == native.status,
        "ended with {}, but TWETO=off with {}:\n{}",
        actual.status,
        native.status,
        actual.stderr
    );
    check_text("stderr", &actual.stderr, &native.stderr)?;
    check_text("stdout", &actual.stdout, &native.stdout)
}

fn check_run(program: &Program, native: &Outcome) -> Result<Outcome> {
    let actual = program.run()?;
    check_behaviour(&actual, native)?;
    let optimized = actual.optimized("processes") + actual.optimized("spawned");
    ensure!(optimized > 0, "no process was optimised: {:#}", actual.report);
    let scheduler = &actual.report["scheduler"];
    ensure!(scheduler["optimized"] == true, "the scheduler was the kernel's: {scheduler}");
    Ok(actual)
}

fn check_text(stream: &str, actual: &str, native: &str) -> Result<()> {
    if actual == native {
        return Ok(());
    }
    let lines = |text| str::split_inclusive(text, '\n');
    let same = lines(actual).zip(lines(native)).take_while(|(a, b)| a == b).count();
    let next = |text| lines(text).nth(same).map_or("nothing".into(), |line| format!("{line:?}"));
    bail!(
        "{stream} differs at line {}:\n  eager: {}\n  off:   {}",
        same + 1,
        next(actual),
        next(native)
    )
}
