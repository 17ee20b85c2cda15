//! `subject.cpp`, built once, and the ways to verify it.

use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tweto_tests::small_platform::{compile_fixture, link};
use tweto_tests::{Outcome, Program, target_folder, tool, with_scratch};

static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = target_folder().join("tmp/verify-subject");
    std::fs::create_dir_all(&folder).unwrap();
    let source = "tests/verify/subject.cpp";
    compile_fixture(source, &tool("tweto-cxx"), &[], &folder.join("main.o")).unwrap();
    link(&folder, |command| command.arg("main.o")).unwrap().executable().into()
});

/// The folder holds the program as `sim`.
pub fn with_subject(test: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    with_scratch("verify", |folder| {
        std::os::unix::fs::symlink(&*EXECUTABLE, folder.join("sim"))?;
        test(folder)
    })
}

/// Runs `script` with the tools on `PATH`.
pub fn shell(folder: &Path, script: &str) -> Program {
    let tools = tool("tweto").with_file_name("");
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap_or_default());
    Program::new("sh", folder).arg("-c").arg(script).env("PATH", path).env("TMPDIR", folder)
}

pub fn verify(folder: &Path, arguments: &str) -> Program {
    shell(folder, &format!("exec tweto verify {arguments}"))
}

/// With an optimiser that leaves out the checks, so that a reader whose bus is remapped goes wrong.
pub fn unchecked(program: &Program) -> Program {
    program.env("TWETO_OPTIMIZER", env!("CARGO_BIN_EXE_unchecked-optimizer"))
}

/// The run must end with `status` and print each piece. Runs of spaces count as one.
pub fn expect(program: &Program, status: i32, pieces: &[&str]) -> Result<Outcome> {
    let outcome = program.run()?;
    let text = format!("{}{}", outcome.stdout, outcome.stderr);
    ensure!(outcome.status.code() == Some(status), "{}:\n{text}", outcome.status);
    let words = text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    for piece in pieces {
        ensure!(words.contains(piece), "{piece:?} is not in:\n{text}");
    }
    ensure!(text.contains("PASSED") == (status == 0), "the verdict is wrong:\n{text}");
    Ok(outcome)
}

pub fn check(arguments: &str, status: i32, pieces: &[&str]) -> Result<()> {
    with_subject(|folder| expect(&verify(folder, arguments), status, pieces).map(drop))
}
