//! Builds a case folder into a program.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{Kernel, Program, tool};

/// A C++ compiler and the flags that it gets besides the language level and SystemC's own.
#[derive(Clone, Debug)]
pub struct Compiler {
    executable: PathBuf,
    flags: Vec<OsString>,
    kernel: Option<Kernel>,
}

impl Compiler {
    pub fn new(executable: impl Into<PathBuf>) -> Self {
        Self { executable: executable.into(), flags: Vec::new(), kernel: None }
    }

    /// `tweto-cxx` with warnings as errors, and `TWETO_TEST_FLAGS` or else `-O2`.
    pub fn under_test() -> Self {
        let chosen = env::var("TWETO_TEST_FLAGS").unwrap_or_else(|_| "-O2".to_owned());
        Self::new(tool("tweto-cxx"))
            .flags(["-Wall", "-Wextra", "-Werror"])
            .flags(chosen.split_whitespace())
    }

    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Builds against `kernel`, whatever `TWETO_TEST_KERNEL` says.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }

    /// Builds the `.cpp` files of `case` into `out/sim`. Those in `lib/` become the shared library
    /// `out/libcase.so`. Those in `native/` are always compiled by g++, so they carry no bitcode.
    pub fn build(&self, case: &Path, out: &Path) -> Result<Program> {
        let out = path::absolute(out)?;
        fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
        let kernel = self.kernel.map_or_else(Kernel::chosen, Ok)?;
        let libraries = kernel.flags("--libs")?;
        let mut link = self.command(case, kernel)?;
        link.args(sources(case)?);

        for source in sources(&case.join("native"))? {
            let stem = source.file_stem().unwrap_or_default().display();
            let object = out.join(format!("native-{stem}.o"));
            let mut compile = Self::new("g++").flags(["-O2", "-c"]).command(case, kernel)?;
            output_of(compile.arg(&source).arg("-o").arg(&object))?;
            link.arg(object);
        }

        let library_sources = sources(&case.join("lib"))?;
        if !library_sources.is_empty() {
            let mut compile = self.command(case, kernel)?;
            compile.args(["-fPIC", "-shared"]).args(library_sources);
            // A static kernel belongs in the executable alone, or there would be two of it.
            if !matches!(kernel, Kernel::Static(_)) {
                compile.args(&libraries);
            }
            output_of(compile.arg("-o").arg(out.join("libcase.so")))?;
            let folder = out.display();
            link.args([format!("-L{folder}"), "-lcase".into(), format!("-Wl,-rpath,{folder}")]);
        }

        let executable = out.join("sim");
        output_of(link.args(libraries).arg("-o").arg(&executable))?;
        Ok(Program::new(executable, out))
    }

    fn command(&self, case: &Path, kernel: Kernel) -> Result<Command> {
        let mut command = Command::new(&self.executable);
        // Without a g++ to turn to, every error and warning of clang's counts.
        command.env("TWETO_GXX", "false");
        // The cases also build on 2.3.4, which needs what 3.0 deprecates.
        command.args(["-std=c++17", "-pthread", "-DSC_ALLOW_DEPRECATED_IEEE_API"]);
        command.arg(format!("-I{}", case.display()));
        command.args(kernel.flags("--cflags")?).args(&self.flags);
        Ok(command)
    }
}

/// The `--cflags` or `--libs` of the kernel that `TWETO_TEST_KERNEL` selects.
pub fn systemc_flags(option: &str) -> Result<Vec<String>> {
    Kernel::chosen()?.flags(option)
}

/// The `.cpp` files directly in `folder`, in order of name. A missing folder has none.
fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .with_context(|| format!("cannot list {}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    paths.sort();
    Ok(paths)
}

pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} ended with {}:\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
