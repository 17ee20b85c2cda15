//! One test for each folder of `equivalence/`. Adding a case takes no Rust.
//!
//! In a case named `watched-*`, every process must also pass a check and fail one. In one named
//! `planned-*`, wake lists must wake many methods. In one named `translated-*`, each of several seeds is
//! the argument, and each interpreter must run many translated steps. One with a file
//! `may-run-natively` need not be specialised.

use std::fs;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use tweto_tests::{
    Compiler, Program, check_equivalence, check_in_mode, check_survival, check_switching,
    chosen_seeds, fixture, with_scratch,
};

fn main() -> Result<ExitCode> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(fixture("equivalence"))? {
        let entry = entry?;
        if entry.path().is_dir() {
            let name = entry.file_name().display().to_string();
            trials.push(Trial::test(name.clone(), move || {
                check(&name, Compiler::under_test()).map_err(|error| format!("{error:#}").into())
            }));
        }
    }
    trials.push(Trial::test("heap-addresses-without-pie", || {
        let compiler = Compiler::under_test().flags(["-fno-pic", "-no-pie"]);
        check("heap-addresses", compiler).map_err(|error| format!("{error:#}").into())
    }));
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check(name: &str, compiler: Compiler) -> Result<()> {
    with_scratch(name, |scratch| {
        let case = fixture("equivalence").join(name);
        let program = compiler.build(&case, scratch)?;
        if case.join("may-run-natively").exists() {
            return check_survival(&program);
        }
        let outcome = check_equivalence(&program)?;
        for seed in chosen_seeds(0..1)? {
            check_switching(&program, seed * 1000 + name.len() as u64)?;
        }
        if name.starts_with("watched-") {
            let idle: Vec<_> =
                outcome.processes().filter(|p| !outcome.watched_a_change(p)).collect();
            let watch = &outcome.report["watch"];
            ensure!(idle.is_empty(), "{idle:?} did not both pass and fail a check: {watch:#}");
        }
        if name.starts_with("planned-") {
            let guided = program.env("TWETO", "eager").run()?;
            let scheduler = &guided.report["scheduler"];
            ensure!(
                scheduler["planned_runs"].as_u64() > Some(100_000),
                "few wake lists: {scheduler}"
            );
        }
        if name.starts_with("translated-") {
            for seed in chosen_seeds(0..4)? {
                check_translation(&program.arg(seed.to_string()))?;
            }
        }
        if name.starts_with("translated-") || std::env::var_os("TWETO_TEST_LOOPS").is_some() {
            check_in_mode(&program, "loops")?;
        }
        Ok(())
    })
}

/// The cache must have guided code already.
fn check_translation(program: &Program) -> Result<()> {
    let outcome = check_in_mode(program, "guided")?;
    let translations = &outcome.report["translations"];
    let steps = translations.as_array().into_iter().flatten().map(|it| &it["translated_steps"]);
    let least = steps.map(|steps| steps.as_u64()).min().flatten();
    ensure!(least > Some(10_000), "few steps were translated: {translations:#}");
    Ok(())
}
