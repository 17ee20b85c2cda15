//! Runs clang, with the options that the wrapper adds.

use crate::arguments::Line;
use crate::process::{self, Attempt, Input};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub(super) struct Clang {
    program: PathBuf,
    /// These come first, so that the user's own override them.
    added: Vec<OsString>,
}

impl Clang {
    pub fn new(name: &str) -> Clang {
        Clang { program: process::find(name), added: Vec::new() }
    }

    /// Adds options about which clang says nothing if the command has no use for them.
    pub fn add_quietly(&mut self, options: impl IntoIterator<Item = impl Into<OsString>>) {
        self.added.push("--start-no-unused-arguments".into());
        self.added.extend(options.into_iter().map(Into::into));
        self.added.push("--end-no-unused-arguments".into());
    }

    /// Keeps the colours that clang would choose if [`Clang::attempt`] did not take its messages.
    pub fn keep_colours(&mut self) {
        let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let has_colours = is_set("TERM").is_some_and(|kind| kind != "dumb");
        if std::io::stderr().is_terminal() && has_colours && is_set("NO_COLOR").is_none() {
            self.add_quietly(["-fcolor-diagnostics"]);
        }
    }

    /// Returns only if clang cannot be started.
    pub fn replace_this_process(&self, arguments: &[OsString]) -> Result<ExitCode> {
        Err(self.command(arguments).exec()).with_context(|| self.missing())
    }

    pub fn attempt(&self, line: &Line, input: &Input) -> Result<Attempt> {
        let mut command = self.command(line.arguments());
        // `wrapper/embed/addresses.h` needs to know, and has no way to ask clang.
        command.envs(line.uses_gnu_as().then_some(("TWETO_GNU_AS", "1")));
        process::attempt(command, input).with_context(|| self.missing())
    }

    fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.added).args(arguments);
        command
    }

    fn missing(&self) -> String {
        format!("cannot run {}; install Debian's clang-19", self.program.display())
    }
}
