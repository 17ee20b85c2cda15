//! Runs the real compiler.

use anyhow::{Context, Result};
use std::ffi::OsString;
use std::fs::File;
use std::io::IsTerminal;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

pub(super) struct Clang {
    program: PathBuf,
    /// These come first, so that the user's own override them.
    added: Vec<OsString>,
    /// `wrapper/embed/addresses.h` needs to know, and has no way to ask clang.
    pub uses_gnu_as: bool,
}

impl Clang {
    pub fn new(name: &str) -> Clang {
        Clang { program: find(name), added: Vec::new(), uses_gnu_as: false }
    }

    /// Adds options about which clang says nothing if the command has no use for them.
    pub fn add_quietly(&mut self, options: impl IntoIterator<Item = OsString>) {
        self.added.push("--start-no-unused-arguments".into());
        self.added.extend(options);
        self.added.push("--end-no-unused-arguments".into());
    }

    /// Keeps the colours that clang would choose if [`Clang::attempt`] did not take its messages.
    pub fn keep_colours(&mut self) {
        let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let has_colours = is_set("TERM").is_some_and(|kind| kind != "dumb");
        if std::io::stderr().is_terminal() && has_colours && is_set("NO_COLOR").is_none() {
            self.add_quietly(["-fcolor-diagnostics".into()]);
        }
    }

    /// Returns only if clang cannot be started.
    pub fn replace_this_process(&self, arguments: &[OsString]) -> Result<ExitCode> {
        Err(self.command(arguments).exec()).with_context(|| self.missing())
    }

    pub fn run(&self, arguments: &[OsString]) -> Result<ExitStatus> {
        self.child(arguments).status().with_context(|| self.missing())
    }

    /// Returns the status and the messages, which nobody has seen yet.
    pub fn attempt(
        &self,
        arguments: &[OsString],
        input: Option<File>,
    ) -> Result<(ExitStatus, Vec<u8>)> {
        let mut command = self.child(arguments);
        command.stdin(input.map_or_else(Stdio::inherit, Stdio::from)).stdout(Stdio::inherit());
        let output = command.output().with_context(|| self.missing())?;
        Ok((output.status, output.stderr))
    }

    fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(&self.added)
            .args(arguments)
            .envs(self.uses_gnu_as.then_some(("TWETO_GNU_AS", "1")));
        command
    }

    /// A build tool that stops the wrapper means to stop clang.
    fn child(&self, arguments: &[OsString]) -> Command {
        let mut command = self.command(arguments);
        // SAFETY: the call is a plain system call, which is safe after a fork.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
                Ok(())
            })
        };
        command
    }

    fn missing(&self) -> String {
        format!("cannot run {}; install Debian's clang-19", self.program.display())
    }
}

/// Searches `PATH`, passing over links that make a wrapper stand in for clang.
pub(crate) fn find(name: &str) -> PathBuf {
    let is_wrapper = |file: &Path| {
        let stem = |path: PathBuf| Some(path.file_name()?.to_string_lossy().into_owned());
        file.canonicalize().ok().and_then(stem).is_some_and(|name| name.starts_with("tweto-"))
    };
    let is_program =
        |file: &Path| file.metadata().is_ok_and(|f| f.is_file() && f.mode() & 0o111 != 0);
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut files = std::env::split_paths(&folders).map(|folder| folder.join(name));
    let found = files.find(|file| is_program(file) && !is_wrapper(file));
    let found = found.and_then(|file| std::path::absolute(file).ok());
    found.unwrap_or_else(|| Path::new("/usr/bin").join(name))
}

pub(super) fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.unwrap_or(1) as u8)
}
