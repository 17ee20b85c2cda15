//! The files that `--file` names.

use crate::subject::{check, expect, unchecked, verify, with_subject};
use anyhow::{Result, ensure};
use std::fs;

#[test]
fn a_trace_is_compared_without_its_date() -> Result<()> {
    with_subject(|folder| {
        let program = verify(folder, "--file waves.vcd ./sim quiet trace remap-3");
        expect(&program, 0, &["waves.vcd same: ", "and 3 ignored"])?;
        let pieces = ["output same", "waves.vcd DIFFERS at line ", "process reader[3].run"];
        expect(&unchecked(&program), 1, &pieces)?;
        ensure!(!folder.join("waves.vcd").exists(), "a trace was left behind");
        Ok(())
    })
}

#[test]
fn a_file_from_an_earlier_run_does_not_count() -> Result<()> {
    check("-f waves.vcd ./sim trace forget", 1, &["native | written\n tweto-1 | not written"])?;
    with_subject(|folder| {
        fs::write(folder.join("waves.vcd"), "stale")?;
        expect(&verify(folder, "-f waves.vcd ./sim"), 2, &["did not write waves.vcd"])?;
        ensure!(fs::read(folder.join("waves.vcd"))? == b"stale");
        Ok(())
    })
}

#[test]
fn each_run_starts_from_the_users_file_and_it_comes_back() -> Result<()> {
    with_subject(|folder| {
        fs::write(folder.join("mine"), "my own line\n")?;
        std::os::unix::fs::symlink("mine", folder.join("log.txt"))?;
        let modified = folder.join("mine").metadata()?.modified()?;
        let runs = [("append", 0, "log.txt same: 2 lines"), ("append interrupt", 2, "interrupted")];
        for (modes, status, piece) in runs {
            let program = verify(folder, &format!("-f log.txt -f ./mine ./sim {modes}"));
            expect(&program, status, &[piece])?;
            ensure!(fs::read(folder.join("log.txt"))? == b"my own line\n");
            ensure!(folder.join("mine").metadata()?.modified()? == modified);
            ensure!(folder.join("log.txt").is_symlink() && folder.read_dir()?.count() == 3);
        }
        Ok(())
    })
}

#[test]
fn a_file_that_a_killed_verify_set_aside_is_not_overwritten() -> Result<()> {
    with_subject(|folder| {
        let aside = folder.join("log.txt.before-verify");
        fs::write(&aside, "mine")?;
        let program = verify(folder, "-f log.txt ./sim append");
        expect(&program, 2, &["move it back"])?;
        fs::write(folder.join("log.txt"), "half of a run")?;
        expect(&program, 2, &["move it back"])?;
        ensure!(fs::read(aside)? == b"mine");
        Ok(())
    })
}
