//! Runs GCC, which says whether a file is acceptable and compiles those that clang cannot.

use crate::arguments::{Line, Role, is_among};
use crate::dialect::warnings::is_warning;
use crate::process::{self, Attempt, Input};
use crate::{Language, response};
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Build systems take the wrapper for clang and add some of these. The rest would make an object
/// that clang cannot link, or, in the case of `-pipe`, keep the note from the assembler.
const NOT_FOR_GCC: &str = "-Qunused-arguments -fcolor-diagnostics -fno-color-diagnostics \
    -fansi-escape-codes -ferror-limit=* -fstandalone-debug -fno-standalone-debug \
    -flimit-debug-info -fno-limit-debug-info -fpch-instantiate-templates -Winvalid-pch \
    -fintegrated-as -fno-integrated-as -stdlib=libstdc++ -fuse-ld=* --ld-path=* -flto -flto=* \
    -fwhole-program-vtables -pipe";

pub(crate) struct Gcc {
    pub program: PathBuf,
    language: Language,
}

impl Gcc {
    pub fn new(language: Language) -> Gcc {
        let chosen = std::env::var_os(language.gcc_variable).filter(|name| !name.is_empty());
        let program = match chosen {
            Some(path) if path.as_bytes().contains(&b'/') => path.into(),
            name => process::find(name.unwrap_or(language.gcc.into())),
        };
        Gcc { program, language }
    }

    /// Those of `options` that it refuses. If it is not installed, there are none.
    pub fn unknown_warnings<'o>(&self, options: &[&'o str]) -> Vec<&'o str> {
        let refuses = |options: &[&str]| {
            let mut command = self.command();
            command.args(options).args(["-fsyntax-only", "-x", self.language.name, "/dev/null"]);
            command.stdin(Stdio::null()).output().is_ok_and(|output| !output.status.success())
        };
        // It lets any warning be turned off.
        let is_doubtful = |it: &&str| !it.starts_with("-Wno-") || it.starts_with("-Wno-error=");
        let mut doubtful: Vec<_> = options.iter().copied().filter(is_doubtful).collect();
        let has_unknown = !doubtful.is_empty() && refuses(&doubtful);
        doubtful.retain(|option| has_unknown && refuses(&[option]));
        doubtful
    }

    pub fn accepts(&self, line: &Line, input: &Input) -> Result<bool> {
        let attempt = self.attempt(line, &["-fsyntax-only".into()], input)?;
        Ok(attempt.is_some_and(|attempt| attempt.status.success()))
    }

    /// The object gets a note that names `source`, for the report. None if GCC is not installed.
    pub fn compile(&self, line: &Line, source: &OsStr, input: &Input) -> Result<Option<Attempt>> {
        let note = response::memory_file(note(source.as_bytes()).as_bytes())?;
        // The assembler joins all the files that it is given.
        let path = format!("/proc/self/fd/{}", note.as_raw_fd());
        self.attempt(line, &["-Xassembler".into(), path.into()], input)
    }

    fn attempt(&self, line: &Line, added: &[OsString], input: &Input) -> Result<Option<Attempt>> {
        let mut command = self.command();
        command.args(added).args(self.adapted(line)?.arguments());
        Ok(process::attempt(command, input).ok())
    }

    fn adapted(&self, line: &Line) -> Result<Line> {
        // A project that asks for an error by a name of clang's means it, so that option stays.
        let warnings = line.options().filter(|it| is_warning(it) && !it.starts_with("-Werror="));
        let unknown = self.unknown_warnings(&warnings.collect::<Vec<_>>());
        // CMake passes a precompiled header, and then its source, straight to clang's front end.
        let mut is_precompiled_header = false;
        line.rewritten(|word| {
            let is_dropped = match word.role {
                Role::Option("-Xclang") => true,
                Role::Option(option) => is_among(NOT_FOR_GCC, option) || unknown.contains(&option),
                Role::Value("-Xclang") => {
                    let is_option = word.text == "-include-pch";
                    std::mem::replace(&mut is_precompiled_header, is_option) || is_option
                }
                _ => false,
            };
            is_dropped.then(Vec::new)
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // ccache may stand in for GCC. It would not see the note, and may lead back to the wrapper.
        command.env("CCACHE_DISABLE", "1").env(self.language.gcc_variable, "false");
        command
    }
}

/// `plugin/src/snapshot/images/notes.rs` reads this.
fn note(name: &[u8]) -> String {
    let bytes: String = name.iter().map(|byte| format!(".byte {byte}\n")).collect();
    format!(
        ".pushsection .note.tweto,\"a\",@note\n.balign 4\n.long 8, {}, 2\n.asciz \"TwetoCc\"\n\
         {bytes}.balign 4\n.popsection\n",
        name.len()
    )
}
