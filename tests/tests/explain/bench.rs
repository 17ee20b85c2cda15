//! `platform/`, built once with and once without `-g`, and the ways to run it.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tweto_tests::small_platform::succeed;
use tweto_tests::{Outcome, Program, fixture, systemc_flags, tool, with_scratch};

pub const NO_BITCODE: &str = "libfoo.so was not built with tweto-cxx";
pub const REMEDY: &str = "compile libfoo.so with tweto-cxx";
/// The names that the argument `odd` gives to two modules and a file, and one for the library.
pub const ODD_MODULE: &str = "<script>alert(1)</script>";
pub const ODD_TARGET: &str = "\"&amp;</svg>\u{1b}[2J";
pub const ODD_FILE: &str = "<img src=x>\"&\u{1b}[2J.h";
pub const ODD_LIBRARY: &str = "lib<b>'\"&\u{1b}[2J.so";

/// The folder of `sim`, `sim-g` and `libfoo.so`.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| build().unwrap());

fn sources() -> PathBuf {
    fixture("tests/explain/platform")
}

fn build() -> Result<PathBuf> {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("explain");
    fs::create_dir_all(&out)?;
    let compile = |compiler: &Path, arguments: &[&str], product: &str| {
        let mut command = Command::new(compiler);
        command.current_dir(sources()).args(["-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror"]);
        command.arg("-DSC_ALLOW_DEPRECATED_IEEE_API").args(systemc_flags("--cflags")?);
        command.args(arguments).arg("-L").arg(&out).args(systemc_flags("--libs")?);
        succeed(command.arg("-o").arg(out.join(product)))
    };
    let library = ["-fPIC", "-shared", "-Wl,-soname,libfoo.so", "foo.cpp"];
    compile(Path::new("g++"), &library, "libfoo.so")?;
    let program = |debug, product| {
        compile(&tool("tweto-cxx"), &[debug, "main.cpp", "-lfoo", "-Wl,-rpath,$ORIGIN"], product)
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| program("-g", "sim-g"));
        program("-g0", "sim").and(other.join().expect("a build does not panic"))
    })?;
    Ok(out)
}

pub fn built(name: &str) -> PathBuf {
    BUILT.join(name)
}

/// `FILE:LINE` of the line that ends in `// line: NAME`.
pub fn line(name: &str) -> String {
    let find = |file| {
        let text = fs::read_to_string(sources().join(file)).ok()?;
        let index = text.lines().position(|line| line.ends_with(&format!("// line: {name}")))?;
        Some(format!("{file}:{}", index + 1))
    };
    ["main.cpp", "parts.h"].into_iter().find_map(find).expect("the fixture marks the line")
}

/// A folder of its own for a test, which is also its home and its cache.
pub struct Bench<'b> {
    pub folder: &'b Path,
}

pub fn with_bench(test: impl FnOnce(&Bench) -> Result<()>) -> Result<()> {
    with_scratch("explain", |folder| test(&Bench { folder }))
}

impl Bench<'_> {
    pub fn program(
        &self,
        executable: impl Into<PathBuf>,
        arguments: &[impl AsRef<OsStr>],
    ) -> Program {
        let program = Program::new(executable, self.folder).env("TWETO", "eager");
        let program =
            program.env("HOME", self.folder).env("XDG_CACHE_HOME", self.folder.join("xdg"));
        arguments.iter().fold(program, |program, argument| program.arg(argument))
    }

    /// `tweto run OPTIONS EXECUTABLE MODE`.
    pub fn run(&self, options: &[&str], executable: &str, mode: &str) -> Program {
        self.program(tool("tweto"), &[&["run"], options].concat()).arg(built(executable)).arg(mode)
    }

    /// `tweto report ARGUMENTS`, without `TWETO_REPORT`.
    pub fn report(&self, arguments: &[&str]) -> Result<Outcome> {
        self.program(tool("tweto"), &[&["report"], arguments].concat())
            .env("TWETO_REPORT", "")
            .run()
    }

    /// `tweto run OPTIONS`, with markup and control characters in every kind of name.
    pub fn run_odd(&self, options: &[&str]) -> Result<Program> {
        fs::copy(built("libfoo.so"), self.folder.join(ODD_LIBRARY))?;
        // Only the simulation may load it, since it needs a SystemC program around it.
        let mut preload = OsString::from("LD_PRELOAD=");
        preload.push(self.folder.join(ODD_LIBRARY));
        Ok(self
            .program(tool("tweto"), &[&["run"], options, &["env"]].concat())
            .arg(preload)
            .arg(built("sim"))
            .arg("odd"))
    }
}

pub fn succeeded(outcome: Outcome) -> Result<Outcome> {
    ensure!(outcome.status.success(), "{outcome:?}");
    Ok(outcome)
}

pub fn items<'v>(report: &'v Value, list: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    report[list].as_array().into_iter().flatten()
}

pub fn place(site: &Value) -> String {
    format!("{}:{}", site["source"]["file"].as_str().unwrap_or_default(), site["source"]["line"])
}

/// The call at the marked line that is in a function whose name starts with `function`.
pub fn call<'v>(report: &'v Value, name: &str, function: &str) -> Result<&'v Value> {
    let mut calls = items(report, "site_list").chain(items(report, "native_call_list"));
    let is_in = |call: &Value| call["function"].as_str().is_some_and(|f| f.starts_with(function));
    let found = calls.find(|call| place(call) == line(name) && is_in(call));
    found.with_context(|| format!("no call in {function} at {}: {report}", line(name)))
}

pub fn expect_all(text: &str, parts: &[&str]) -> Result<()> {
    let missing = parts.iter().find(|part| !text.contains(**part));
    ensure!(missing.is_none(), "{missing:?} is not in:\n{text}");
    Ok(())
}
