//! `find_package(Tweto)` and `tweto_enable`, in a project whose compiler is g++.

use crate::machine::{Machine, tools};
use anyhow::{Result, ensure};
use tweto_tests::with_scratch;

fn with_project(test: impl FnOnce(&Machine) -> Result<()>) -> Result<()> {
    with_scratch("cmake", |folder| {
        let machine = Machine::new(folder, &tools())
            .env("CMAKE_PREFIX_PATH", folder.join("my prefix"))
            .env("CCACHE_DIR", folder.join("ccache"))
            .env("CCACHE_LOGFILE", folder.join("ccache.log"))
            .env("CC", "gcc")
            .env("CXX", "g++");
        let copy = r#"cp -r "$FIXTURES/tests/install/project" 'my project'"#;
        machine.run(&format!("tweto setup --prefix 'my prefix' && {copy}"), &[])?;
        test(&machine)
    })
}

/// Builds, and expects Tweto in `sim` alone and ccache in front of it.
fn check(machine: &Machine, options: &str, sum: u32) -> Result<()> {
    machine
        .run(&format!("cmake -S 'my project' -B build {options} && cmake --build build"), &[])?;
    let outcome = machine.run("build/sim", &[&format!("sum {sum}, C by clang")])?;
    ensure!(outcome.optimized("processes") == 1 && outcome.stderr.is_empty(), "{outcome:?}");
    machine.run("build/bystander", &["gcc"])?;
    machine
        .run("grep 'Command line: .*ccache [^ ]*/tweto-cxx .*main.cpp' ccache.log", &[])
        .map(drop)
}

#[test]
fn ninja_keeps_the_launcher_and_follows_a_precompiled_header() -> Result<()> {
    with_project(|machine| {
        let options = "-GNinja -DWITH_TWETO=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
                       -DCMAKE_BUILD_TYPE=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON";
        check(machine, options, 10)?;
        machine.run("cmake --build build", &["no work to do"])?;
        machine.run("sed -i 's/= 1;/= 20;/' 'my project/models/step.h'", &[])?;
        check(machine, "", 200)
    })
}

#[test]
fn make_rebuilds_an_existing_build_and_keeps_its_rule_launcher() -> Result<()> {
    with_project(|machine| {
        let before = "cmake -S 'my project' -B build -G 'Unix Makefiles' && cmake --build build";
        machine.run(&format!("{before} && build/sim"), &["sum 10, C by gcc"])?;
        check(machine, "-DWITH_TWETO=ON -DRULE_LAUNCHER=ccache", 10)?;
        let edit = "echo '#error was edited' >> 'my project/models/counter.h'; cmake --build build";
        machine.expect(edit, 2, &["error: was edited"]).map(drop)
    })
}

#[test]
fn a_launcher_inside_cxx_is_kept() -> Result<()> {
    with_project(|machine| check(&machine.env("CXX", "ccache g++"), "-GNinja -DWITH_TWETO=ON", 10))
}

#[test]
fn a_wrong_call_is_explained() -> Result<()> {
    let calls = [
        ("tweto_enable(absent)", "absent is not a target"),
        ("tweto_enable()", "name at least one target"),
        ("add_library(m STATIC IMPORTED)\ntweto_enable(m)", "does not compile m"),
        ("find_package(Tweto 99 REQUIRED)", "requested version \"99\""),
    ];
    with_project(|machine| {
        calls.iter().try_for_each(|(call, message)| {
            let head = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nfind_package(Tweto)";
            std::fs::write(machine.folder.join("CMakeLists.txt"), format!("{head}\n{call}\n"))?;
            machine.expect("cmake -B build", 1, &[message]).map(drop)
        })
    })
}
