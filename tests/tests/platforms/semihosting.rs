//! Semihosting, by single calls and through picolibc.

use crate::desk::{Desk, at_desk, ends, mentions};
use anyhow::{Result, ensure};
use std::os::unix::fs::symlink;
use tweto_tests::Program;

/// Types `lines` to `tests/platform-firmware/semihosting.c`.
fn shell(desk: &Desk, lines: &[&str], options: &str) -> Result<Program> {
    desk.write_soc("p.yaml", "firmware/semihosting.c")?;
    desk.write("input", lines.iter().map(|line| format!("{line}\n")).collect::<String>())?;
    let run = format!(
        "tweto run p.yaml -q --set uart.input=no --set cpu.semihosting=true {options} <input"
    );
    Ok(desk.command("sh", &["-c", &run]))
}

#[test]
fn the_guest_has_files_a_simulated_clock_and_an_exit_status() -> Result<()> {
    at_desk(|desk| {
        desk.write("files/sub/old.txt", "host")?;
        let lines = [
            "rsub/old.txt",
            "wnew.txt",
            "anew.txt",
            "m./sub//moved.txt",
            "dsub/old.txt",
            "rgone",
            "c",
            "x7",
            "rlate",
        ];
        let outcome = ends(&shell(desk, &lines, "--set cpu.semihosting_dir=files")?, 7, &[])?;
        let expected = "4 bytes, 28 unread, terminal 0: ost\n0\n0\n0\n0\nerror 2\n2 s, 250 cs, 2500000 of 1000000\n";
        ensure!(outcome.stdout == expected, "{outcome:?}");
        ensure!(
            desk.read("files/sub/moved.txt")? == "guestguest"
                && desk.read("files/sub/old.txt").is_err()
        );
        ends(&shell(desk, &[], "")?, 0, &[])?;
        ends(&shell(desk, &["b", "f"], "")?, 1, &["names 0x40000000, where there is no memory"])
            .map(drop)
    })
}

#[test]
fn nothing_outside_the_folder_can_be_reached() -> Result<()> {
    at_desk(|desk| {
        desk.write("outside/secret", "kept")?;
        desk.write("files/new.txt", "inside")?;
        desk.write("files/sub/other", "")?;
        symlink("../outside", desk.folder.join("files/door"))?;
        symlink("../outside/secret", desk.folder.join("files/link"))?;
        symlink("../outside/made", desk.folder.join("files/dangling"))?;
        let absolute = desk.folder.join("outside/secret").display().to_string();
        let paths = [
            "../outside/secret",
            "sub/../../outside/secret",
            &absolute,
            "door/secret",
            "link",
            "dangling",
        ];
        let lines =
            paths.iter().flat_map(|path| ["r", "w", "d", "m"].map(|it| format!("{it}{path}")));
        let lines: Vec<_> = lines.collect();
        let lines: Vec<_> = lines.iter().map(String::as_str).collect();
        let run = shell(desk, &lines, "--set cpu.semihosting_dir=files")?;
        let outcome =
            ends(&run, 0, &["refused `../outside/secret`: a path must lead to a file in"])?;
        ensure!(outcome.stdout == "error 13\n".repeat(lines.len()), "{outcome:?}");
        ensure!(desk.read("outside/secret")? == "kept" && desk.read("outside/made").is_err());

        let pieces = ["refused `p.yaml`: set `semihosting_dir`", "does not run commands"];
        let outcome = ends(&shell(desk, &["rp.yaml", "stouch made"], "")?, 0, &pieces)?;
        ensure!(
            outcome.stdout == "error 13\nerror 1\n" && desk.read("made").is_err(),
            "{outcome:?}"
        );
        Ok(())
    })
}

#[test]
fn a_call_without_the_setting_names_it() -> Result<()> {
    at_desk(|desk| {
        desk.write_soc("p.yaml", "firmware/semihosting.c")?;
        let setting = "--set cpu.semihosting=true";
        mentions(
            &desk.tweto("check p.yaml")?.stderr,
            &["the firmware has a semihosting call", setting],
        )?;
        ends(
            &desk.program("run p.yaml"),
            1,
            &["warning: cpu: ebreak at pc", "this is a semihosting call"],
        )
        .map(drop)
    })
}

#[test]
fn a_test_types_to_the_semihosting_console() -> Result<()> {
    at_desk(|desk| {
        let steps = "--set test.console=cpu --set 'test.steps=[{wait: 3ms}, {send: x5}]'";
        ends(&shell(desk, &["x1"], steps)?, 5, &["finished with status 5 at 300"]).map(drop)
    })
}

#[test]
fn the_picolibc_example_runs() -> Result<()> {
    at_desk(|desk| {
        desk.shell("cp -rL platforms/picolibc . && make -B -C picolibc")?;
        let outcome = desk.tweto("run picolibc/board.yaml --quiet")?;
        mentions(&outcome.stdout, &["5 samples, with an average of 21.40\nthat took "])?;
        ensure!(outcome.stderr.is_empty(), "{outcome:?}");
        let outcome =
            ends(&desk.program("run picolibc/board.yaml --set cpu.semihosting_dir=."), 3, &[])?;
        mentions(&outcome.stdout, &["samples.txt: No such file"])
    })
}
