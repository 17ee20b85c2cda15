//! Checks the promise: a specialised run behaves as the native run of the same program does.

use anyhow::{Context, Result, bail, ensure};

use crate::{Outcome, Program};

/// Compares `TWETO=eager`, with a cold and then a warm cache, to `TWETO=off`, and returns the cold
/// run. Leaving every process or the scheduler alone fails too: doing nothing proves nothing.
pub fn check_equivalence(program: &Program) -> Result<Outcome> {
    let native = program.env("TWETO", "off").run().context("TWETO=off")?;
    ensure!(
        native.status.code().is_some(),
        "TWETO=off ended with {}:\n{}",
        native.status,
        native.stderr
    );
    let eager = program.env("TWETO", "eager");
    let cold = check_run(&eager, &native).context("TWETO=eager with a cold cache")?;
    check_run(&eager, &native).context("TWETO=eager with a warm cache")?;
    Ok(cold)
}

fn check_run(program: &Program, native: &Outcome) -> Result<Outcome> {
    let actual = program.run()?;
    ensure!(
        actual.status == native.status,
        "ended with {}, but TWETO=off with {}:\n{}",
        actual.status,
        native.status,
        actual.stderr
    );
    check_text("stderr", &actual.stderr, &native.stderr)?;
    check_text("stdout", &actual.stdout, &native.stdout)?;
    ensure!(actual.optimized("processes") > 0, "no process was optimised: {:#}", actual.report);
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
