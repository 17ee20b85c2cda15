//! `cargo install` of the last commit, by the command that the manual gives.

use crate::machine::{Machine, PROGRAMS};
use anyhow::{Result, ensure};
use std::path::Path;
use tweto_tests::{fixture, with_scratch};

const COMMAND: &str = "cargo install --locked --git URL tweto";

/// Its cargo has a home of its own, which shares the user's settings and downloads.
fn builder(folder: &Path) -> Result<Machine> {
    let manual = std::fs::read_to_string(fixture("../docs/install.md"))?;
    ensure!(manual.contains(COMMAND), "the manual has another command");
    let machine = Machine::new(folder, folder).env("PATH", std::env::var("PATH")?);
    let prepare = r#"git clone --quiet "$FIXTURES/.." checkout && mkdir cargo
                     for part in "${CARGO_HOME:-$HOME/.cargo}"/{registry,config,config.toml}; do
                         [ ! -e "$part" ] || ln -s "$part" cargo
                     done"#;
    machine.run(prepare, &[])?;
    Ok(machine
        .env("CARGO_HOME", folder.join("cargo"))
        .env("CARGO_TARGET_DIR", folder.join("target")))
}

fn install() -> String {
    COMMAND.replace("URL", r#""file://$PWD/checkout""#)
}

#[test]
#[ignore = "slow: make test-install"]
fn it_does_the_main_jobs_with_the_checkout_gone() -> Result<()> {
    with_scratch("cargo", |folder| {
        builder(folder)?.run(&install(), &[])?;
        let machine = Machine::fresh(folder, &folder.join("cargo/bin"));
        machine.run("rm -r checkout target cargo/git cargo/registry; ls cargo/bin", &PROGRAMS)?;
        machine.run("tweto setup && tweto doctor", &["Tweto is ready"])?;
        machine.do_the_main_jobs(&folder.join("cargo/share"))
    })
}

#[test]
#[ignore = "slow: make test-install"]
fn a_missing_llvm_is_named() -> Result<()> {
    with_scratch("cargo", |folder| {
        let hide = r#"mkdir bin; ln -s /usr/bin/* bin; rm bin/llvm-config*
                      PATH=$(dirname "$(command -v cargo)"):$PWD/bin"#;
        builder(folder)?.expect(
            &format!("{hide}\n{}", install()),
            101,
            &["install llvm-19-dev"],
        )?;
        Ok(())
    })
}
