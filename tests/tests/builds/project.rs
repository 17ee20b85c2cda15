//! A copy of `sources/` in a folder with a space in its name, built by shell commands.

use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use tweto_tests::{Outcome, Program, check_equivalence, fixture, tool, with_scratch};

pub struct Project {
    pub folder: PathBuf,
}

/// `main.cpp` is the one slow file, so tests that only link share its object.
static MAIN_OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let compile = |project: &Project| {
        project.sh("$CXX -fPIC -c main.cpp")?;
        Ok(fs::read(project.folder.join("main.o"))?)
    };
    with_sources(compile).unwrap()
});

/// The call sites of the platform when one command builds it.
static DIRECT_SITES: LazyLock<u64> = LazyLock::new(|| {
    let build = |project: &Project| {
        project.sh("$CXX main.cpp device.cpp mixer.cpp -lsystemc -o sim")?;
        let outcome = check_equivalence(&project.program("sim"))?;
        let sites = outcome.optimized("call_sites");
        // Two in the sockets, one in the target and one in the mixer.
        ensure!(sites == 4 && outcome.report["call_sites"]["total"] == sites, "{outcome:?}");
        Ok(sites)
    };
    with_sources(build).unwrap()
});

pub fn with_sources<T>(test: impl FnOnce(&Project) -> Result<T>) -> Result<T> {
    with_scratch("project", |scratch| {
        let project = Project { folder: scratch.join("my project") };
        fs::create_dir(&project.folder)?;
        project.copy("tests/builds/sources")?;
        test(&project)
    })
}

/// Also gives `main.o`, `device.o` and `mixer.o`, compiled with `-fPIC`.
pub fn with_objects(test: impl FnOnce(&Project) -> Result<()>) -> Result<()> {
    with_sources(|project| {
        fs::write(project.folder.join("main.o"), &*MAIN_OBJECT)?;
        project.sh("$CXX -fPIC -c device.cpp mixer.cpp")?;
        test(project)
    })
}

/// What the platform prints when its device mixes `values` with `factor`.
pub fn printed(values: std::ops::Range<u32>, factor: u32) -> String {
    let sum = values.fold(0u32, |sum, value| sum.wrapping_mul(factor).wrapping_add(value));
    format!("sum {sum:08x} at 10 us\n")
}

impl Project {
    pub fn copy(&self, sources: &str) -> Result<()> {
        for entry in fs::read_dir(fixture(sources))? {
            let entry = entry?;
            fs::copy(entry.path(), self.folder.join(entry.file_name()))?;
        }
        Ok(())
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) -> Result<()> {
        Ok(fs::write(self.folder.join(name), text)?)
    }

    /// Runs `script` with the tools in `PATH`. `$CXX` is the wrapper with the usual options, and
    /// `$CLANG` is clang with the same.
    pub fn try_sh(&self, script: &str) -> Result<Output> {
        let options = "-std=c++17 -O2 -Wall -Wextra -Werror";
        let mut path = OsString::from(tool("tweto-cxx").with_file_name(""));
        path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", script]).current_dir(&self.folder).env("PATH", path);
        shell.env("CXX", format!("tweto-cxx {options}"));
        shell.env("CLANG", format!("clang++-19 {options}"));
        shell.env("CCACHE_DIR", self.folder.join("ccache")).env_remove("MAKEFLAGS");
        Ok(shell.output()?)
    }

    /// The script must succeed with nothing on stderr. Returns its output.
    pub fn sh(&self, script: &str) -> Result<String> {
        let Output { status, stdout, stderr } = self.try_sh(script)?;
        let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        ensure!(status.success() && stderr.is_empty(), "{script}\n{status}:\n{stdout}{stderr}");
        Ok(stdout)
    }

    /// What `script` says on stderr.
    pub fn messages(&self, script: &str, succeeds: bool) -> Result<String> {
        let output = self.try_sh(script)?;
        ensure!(output.status.success() == succeeds, "{script}: {output:?}");
        Ok(String::from_utf8_lossy(&output.stderr).into_owned())
    }

    /// Each run compiles, or finds what an earlier one compiled.
    pub fn program(&self, name: &str) -> Program {
        let program = Program::new(self.folder.join(name), &self.folder);
        program.env("TWETO", "eager").env("LD_LIBRARY_PATH", &self.folder)
    }

    /// `script` must build `sim`, and that must do all that a direct build does.
    pub fn check(&self, script: &str) -> Result<()> {
        self.sh(script)?;
        check_like_direct(&self.program("sim")).map_err(|error| error.context(script.to_owned()))
    }
}

pub fn check_like_direct(program: &Program) -> Result<()> {
    let outcome = check_result(program)?;
    let counts = ["optimized", "total"].map(|count| outcome.report["call_sites"][count].as_u64());
    ensure!(counts == [Some(*DIRECT_SITES); 2], "{:#}", outcome.report);
    Ok(())
}

/// The platform must be specialised, silent, and right in each mode.
pub fn check_result(program: &Program) -> Result<Outcome> {
    let outcome = check_equivalence(program)?;
    let is_right = outcome.stdout.ends_with(&printed(0..1000, 31)) && outcome.status.success();
    ensure!(is_right && outcome.stderr.is_empty(), "{outcome:?}");
    Ok(outcome)
}
