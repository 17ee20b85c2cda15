//! `--against`, with g++'s build of the same source.

use crate::subject::{expect, verify};
use anyhow::{Result, ensure};
use std::process::Command;
use tweto_tests::small_platform::{compile_fixture, link, succeed};
use tweto_tests::{systemc_flags, tool, with_scratch};

#[test]
fn the_compilers_difference_is_shown_and_explained() -> Result<()> {
    with_scratch("against", |folder| {
        for (compiler, object) in [(tool("tweto-cxx"), "main.o"), ("g++".into(), "gcc.o")] {
            compile_fixture(
                "tests/verify/argument_order.cpp",
                &compiler,
                &[],
                &folder.join(object),
            )?;
        }
        link(folder, |command| command.arg("main.o"))?;
        let mut gcc = Command::new("g++");
        succeed(
            gcc.current_dir(folder).args(["gcc.o", "-o", "sim-gcc"]).args(systemc_flags("--libs")?),
        )?;
        let check =
            |arguments, status, pieces: &[&str]| expect(&verify(folder, arguments), status, pieces);

        let pieces = [
            "standard output DIFFERS at line 1",
            "the compiler causes\nthe difference, and not Tweto",
            "The order of a call's arguments",
            "./sim gives the same results with and without Tweto",
        ];
        check("--against ./sim-gcc ./sim", 1, &pieces)?;
        check("--against sim-gcc ./sim in-turn", 0, &["sim-gcc gives them too"])?;
        let varying = check("--against ./sim-gcc ./sim pid", 1, &["nothing about the compiler"])?;
        ensure!(!varying.stdout.contains("the compiler causes"), "{varying:?}");
        check("--against ./absent ./sim", 2, &["cannot run ./absent"])?;
        check("--against ./sim-gcc any.yaml", 2, &["--against needs a program"]).map(drop)
    })
}
