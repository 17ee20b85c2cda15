//! `--against`: compares the program's native run with a run of another build, such as g++'s.

use super::compare::Comparer;
use super::runner::{Run, Runner, Setting};
use anyhow::{Result, ensure};
use std::path::Path;

const USUAL_CAUSES: &str = "The usual causes are:
  - The order of a call's arguments, which C++ leaves open. In send(rand(), rand()), g++ draws the
    second number first and clang the first. Give each such call a statement of its own.
  - Undefined behaviour, such as a variable that is not initialised. Build with
    -fsanitize=address,undefined.
  - Floating point under -march=native, -mfma or -ffast-math. Build both with -ffp-contract=off
    and without -ffast-math.
  - Addresses in the results, as from a map or a set whose keys are pointers.
  - The order in which the globals of different files are constructed.
  - Text that the compiler writes: __PRETTY_FUNCTION__, __FILE__, __DATE__ and __VERSION__.
  - Builds that differ in more than the compiler: in their sources, macros or libraries.";

fn setting() -> Setting {
    Setting { is_other_build: true, ..Setting::NATIVE }
}

pub fn run(name: &Path, runner: &mut Runner) -> Result<Run> {
    let run = runner.run("other", &setting())?;
    ensure!(!run.was_stopped, "{} {}; raise --timeout", name.display(), run.ending);
    Ok(run)
}

/// How `other` differs from `native` and why, or None if it does not.
pub fn difference(
    name: &Path,
    runner: &mut Runner,
    comparer: &Comparer,
    [native, other]: [&Run; 2],
) -> Result<Option<String>> {
    let comparison = comparer.compare(native, other)?;
    if comparison.is_same() {
        return Ok(None);
    }
    let heading = format!("{comparison}\nFAILED: {} gives other results.", name.display());
    let repeats = [("other-2", other, setting()), ("native-3", native, Setting::NATIVE)];
    for (label, first, setting) in repeats {
        let again = comparer.compare(first, &runner.run(label, &setting)?)?;
        if !again.is_same() {
            return Ok(Some(format!(
                "{heading} But two runs of one build differ too:\n\n{again}\n\
                 So this says nothing about the compiler. To leave out lines that are meant to \
                 vary, add --ignore REGEX."
            )));
        }
    }
    Ok(Some(format!(
        "{heading} Tweto is off in both of these runs, so the compiler causes\n\
         the difference, and not Tweto. {USUAL_CAUSES}"
    )))
}
