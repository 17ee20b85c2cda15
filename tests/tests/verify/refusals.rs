//! Where nothing can be verified, nothing passes.

use crate::subject::{check, expect, verify, with_subject};
use anyhow::Result;

#[test]
fn a_program_without_tweto_is_refused() -> Result<()> {
    check("echo usage: more", 2, &["not linked by tweto-cxx", "after printing: usage: more"])
}

#[test]
fn a_run_in_which_nothing_was_optimised_is_refused() -> Result<()> {
    with_subject(|folder| {
        let program = verify(folder, "./sim").env("TWETO_OPTIMIZER", "absent");
        expect(&program, 2, &["optimised nothing", "cannot start the optimiser"])?;
        let program = verify(folder, "./sim").env("TWETO_SCHEDULER", "off");
        expect(&program.env("TWETO_EXCLUDE", "*"), 2, &["optimised nothing"]).map(drop)
    })
}

#[test]
fn a_run_that_never_ends_is_stopped_at_the_timeout() -> Result<()> {
    check("--file /dev/stdout ./sim", 2, &["--file /dev/stdout is not a regular file"])?;
    check("--timeout 1 ./sim hang", 2, &["had not ended after 1 s"])
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    check("./absent", 2, &["cannot run ./absent"])?;
    check("--ignore '(' ./sim", 2, &["--ignore"])?;
    check("--file . ./sim", 2, &["--file . is not a regular file"])?;
    check("--time 1ms ./sim", 2, &["need a platform file"])?;
    check("absent.yaml", 2, &["absent.yaml"])
}
