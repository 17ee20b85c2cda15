//! A folder in which a test writes files and runs `tweto`.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use tweto_tests::{Outcome, Program, fixture, tool, with_scratch};

pub struct Desk {
    pub folder: PathBuf,
}

/// A file of the repository.
pub fn project(path: &str) -> PathBuf {
    fixture("..").join(path)
}

/// The folder starts with links to `platforms` and to the tests' `firmware`.
pub fn at_desk(test: impl FnOnce(&Desk) -> Result<()>) -> Result<()> {
    with_scratch("platform", |folder| {
        std::os::unix::fs::symlink(project("platforms"), folder.join("platforms"))?;
        std::os::unix::fs::symlink(fixture("platform-firmware"), folder.join("firmware"))?;
        test(&Desk { folder: folder.into() })
    })
}

impl Desk {
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        Ok(fs::write(path, contents)?)
    }

    /// Writes `name`: the example system, with the example start-up code and `source` as firmware.
    pub fn write_soc(&self, name: &str, source: &str) -> Result<()> {
        self.write_variant(name, "riscv-soc", source)
    }

    /// The same for any `example` whose cores are called `cpu`.
    pub fn write_variant(&self, name: &str, example: &str, source: &str) -> Result<()> {
        let text = format!(
            "include: platforms/{example}.yaml\ncomponents:\n  cpu:\n    image:\n      \
             include_dirs: platforms/firmware\n      \
             sources: [platforms/firmware/start.S, platforms/firmware/board.c, {source}]\n"
        );
        self.write(name, text)
    }

    /// Optimising takes seconds, so it is off unless a test asks for it.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Program {
        let tools = tool("tweto").with_file_name("");
        let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap_or_default());
        let program = Program::new(program.as_ref(), &self.folder).env("TWETO", "off");
        arguments.iter().fold(program.env("PATH", path), |program, argument| program.arg(argument))
    }

    /// `arguments` are separated by spaces.
    pub fn program(&self, arguments: &str) -> Program {
        self.command(tool("tweto"), &arguments.split(' ').collect::<Vec<_>>())
    }

    pub fn tweto(&self, arguments: &str) -> Result<Outcome> {
        succeed(&self.program(arguments))
    }

    pub fn read(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.folder.join(name))?)
    }

    /// The ELF file that `tweto check` builds from the sources of the component `cpu`.
    pub fn firmware(&self, platform: &str) -> Result<String> {
        let check = self.tweto(&format!("check {platform}"))?.stdout;
        let firmware = check.lines().find_map(|line| line.strip_prefix("firmware of cpu: "));
        Ok(firmware.context("no firmware was built")?.to_owned())
    }

    pub fn shell(&self, script: &str) -> Result<Outcome> {
        succeed(&self.command("sh", &["-ec", script]))
    }

    /// Runs a command that must be refused with exactly these errors, each given as pieces.
    pub fn refused(&self, arguments: &str, errors: &[&[&str]]) -> Result<()> {
        let outcome = self.program(arguments).run()?;
        let stderr = &outcome.stderr;
        ensure!(outcome.status.code() == Some(2) && outcome.stdout.is_empty(), "{outcome:?}");
        for pieces in errors {
            let matches = |line: &str| pieces.iter().all(|piece| line.contains(piece));
            ensure!(stderr.lines().any(matches), "no line has {pieces:?}:\n{stderr}");
        }
        let counted = stderr.contains(&format!(" has {} error", errors.len()));
        ensure!(counted, "expected {} errors:\n{stderr}", errors.len());
        Ok(())
    }
}

pub fn succeed(program: &Program) -> Result<Outcome> {
    let outcome = program.run()?;
    ensure!(outcome.status.success(), "{}\n{}{}", outcome.status, outcome.stdout, outcome.stderr);
    Ok(outcome)
}

/// Runs a command that must end with `status`, and have each of `pieces` in its standard error.
pub fn ends(program: &Program, status: i32, pieces: &[&str]) -> Result<Outcome> {
    let outcome = program.run()?;
    ensure!(outcome.status.code() == Some(status), "expected status {status}: {outcome:?}");
    mentions(&outcome.stderr, pieces)?;
    Ok(outcome)
}

pub fn mentions(text: &str, pieces: &[&str]) -> Result<()> {
    for piece in pieces {
        ensure!(text.contains(piece), "{piece:?} is not in:\n{text}");
    }
    Ok(())
}

/// Checks a generated file of the repository, or with `TWETO_BLESS` rewrites it.
pub fn check_generated(path: &str, expected: &str) -> Result<()> {
    if std::env::var_os("TWETO_BLESS").is_some() {
        fs::write(project(path), expected)?;
    }
    let is_current = fs::read_to_string(project(path))? == expected;
    ensure!(is_current, "{path} is out of date: run this test with TWETO_BLESS=1, and rebuild");
    Ok(())
}
