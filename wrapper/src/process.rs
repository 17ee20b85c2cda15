//! Runs a compiler so that the wrapper can read its messages, and run it again.

use crate::response;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

/// A copy of standard input, if that is a source.
#[derive(Default)]
pub(crate) struct Input(Option<File>);

/// A run whose output nobody has seen yet. The default is a silent success.
#[derive(Default)]
pub(crate) struct Attempt {
    pub status: ExitStatus,
    output: Vec<u8>,
    messages: Vec<u8>,
}

impl Input {
    pub fn copy() -> io::Result<Input> {
        let mut source = Vec::new();
        io::stdin().read_to_end(&mut source)?;
        Ok(Input(Some(response::memory_file(&source)?)))
    }
}

pub(crate) fn attempt(mut command: Command, input: &Input) -> io::Result<Attempt> {
    let rewound = |mut file: &File| file.rewind().and_then(|()| file.try_clone());
    let input = input.0.as_ref().map(rewound).transpose()?;
    command.stdin(input.map_or_else(Stdio::inherit, Stdio::from));
    // A build tool that stops the wrapper means to stop the compiler.
    // SAFETY: the call is a plain system call, which is safe after a fork.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        })
    };
    let ended = command.output()?;
    Ok(Attempt { status: ended.status, output: ended.stdout, messages: ended.stderr })
}

impl Attempt {
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.messages)
    }

    pub fn failed_in_linker(&self) -> bool {
        !self.status.success() && self.text().contains("linker command failed")
    }

    /// A compiler that a signal stopped has refused nothing.
    pub fn failed_in_compiler(&self) -> bool {
        self.status.code().is_some_and(|code| code != 0) && !self.failed_in_linker()
    }

    /// Adds a line of the wrapper's own.
    pub fn saying(mut self, line: &str) -> Attempt {
        self.messages.extend(line.bytes().chain([b'\n']));
        self
    }

    /// Both runs, with the first failure.
    pub fn then(mut self, next: Attempt) -> Attempt {
        self.output.extend(next.output);
        self.messages.extend(next.messages);
        Attempt { status: if self.status.success() { next.status } else { self.status }, ..self }
    }

    pub fn show(self) -> ExitCode {
        let _ = io::stderr().write_all(&self.messages);
        let mut stdout = io::stdout();
        // A reader may stop after the first line, but a full disk must not pass for success.
        match stdout.write_all(&self.output).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                eprintln!("tweto: cannot write the compiler's output: {error}");
                ExitCode::FAILURE
            }
            _ => {
                let code = self.status.code().or(self.status.signal().map(|signal| 128 + signal));
                ExitCode::from(code.unwrap_or(1) as u8)
            }
        }
    }
}

/// Searches `PATH`, passing over links that make a wrapper stand in for the compiler.
pub(crate) fn find(name: impl AsRef<OsStr>) -> PathBuf {
    let name = name.as_ref();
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
