//! `tweto-conformance` on `conformance-sample`, a small suite in the layout of Accellera's.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use tweto_tests::{fixture, with_scratch};

/// The exit code, and stdout with single spaces between its words.
fn run(store: &Path, arguments: &[&str]) -> Result<(Option<i32>, String)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tweto-conformance"));
    command.arg("--suite").arg(fixture("conformance-sample")).arg("--store").arg(store);
    let output = command.args(arguments).output()?;
    let stdout = String::from_utf8(output.stdout)?;
    Ok((output.status.code(), stdout.split_whitespace().collect::<Vec<_>>().join(" ")))
}

fn check(store: &Path, arguments: &[&str], code: i32, expected: &[&str]) -> Result<()> {
    let (actual, output) = run(store, arguments)?;
    ensure!(actual == Some(code), "{arguments:?} ended with {actual:?}: {output}");
    for text in expected {
        ensure!(output.contains(text), "{arguments:?} does not print {text:?}: {output}");
    }
    Ok(())
}

#[test]
fn each_kind_of_test_gets_its_verdict() -> Result<()> {
    with_scratch("conformance", |store| {
        let verdicts = [
            "same: same, golden, processes",
            "unstable: unstable natively in stdout",
            "rejected: does not build",
            "differs: FAILED",
            "stdout, line 1",
            "stderr, line",
            "status, line 1",
            "files/mode.vcd, line 4",
            "files/eager.txt is written by only one run",
            "total 4 1 0 1 1 1 1 1",
        ];
        check(store, &["--verbose"], 1, &verdicts)?;
        let kept: Vec<_> = fs::read_dir(store.join("runs"))?.collect::<Result<_, _>>()?;
        let [failed] = &kept[..] else { bail!("the folders kept are {kept:?}") };
        ensure!(fs::read_to_string(failed.path().join("eager-cold/stdout"))? == "eager\n");

        check(store, &["same", "rejected"], 0, &["total 2 1 0 0 0 1 1 1"])?;
        check(store, &["--shard", "2/2"], 1, &["total 2 1 0 1 0 0", "active in no test"])
    })
}

#[test]
fn a_wrong_command_line_is_an_error() -> Result<()> {
    let wrong: [&[&str]; 5] =
        [&["--shard", "0/2"], &["--jobs", "0"], &["--kernel", "9"], &["--jobs"], &["no-such-test"]];
    with_scratch("conformance", |store| {
        wrong.iter().try_for_each(|arguments| check(store, arguments, 2, &[]))
    })
}
