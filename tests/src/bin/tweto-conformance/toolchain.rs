//! Builds tests, and keeps their objects between runs.
//!
//! An object depends on its sources, the kernel's headers, the flags, clang and the embed pass, and
//! on no other part of Tweto. So after a change to the runtime only the links are redone. Files
//! enter the store by a rename, and several runs can share it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use tweto_tests::{Kernel, tool};

use crate::headers::{MAIN_HEADERS, first_header};
use crate::suite::Test;
use crate::{files, run};

/// What `tweto-cxx` wraps. A test is only excused if this rejects it too.
const PLAIN_COMPILER: &str = "clang++-19";
/// The suite is written for 3.0, which has `sc_spawn` without the define.
const FLAGS: [&str; 5] = ["-std=c++17", "-O2", "-pthread", "-w", "-DSC_INCLUDE_DYNAMIC_PROCESSES"];
const TIME_LIMIT: Duration = Duration::from_secs(1800);

pub struct Toolchain {
    compiler: PathBuf,
    flags: Vec<String>,
    libraries: Vec<String>,
    objects: PathBuf,
}

/// The first error of a compiler or linker that rejects its input.
pub type Rejection = String;

impl Toolchain {
    pub fn prepare(kernel: Kernel, suite: &Path, store: &Path) -> Result<Self> {
        let wrappers = format!("-I{}", write_wrappers(store)?.display());
        let mut toolchain = Self {
            compiler: tool("tweto-cxx"),
            flags: [FLAGS.map(str::to_owned).into(), vec![wrappers], kernel.flags("--cflags")?]
                .concat(),
            libraries: kernel.flags("--libs")?,
            objects: store.join("objects"),
        };
        toolchain.objects.push(format!("{:016x}", toolchain.fingerprint(suite)?));
        fs::create_dir_all(&toolchain.objects)
            .with_context(|| format!("cannot create {}", toolchain.objects.display()))?;
        Ok(toolchain)
    }

    pub fn compile(&self, test: &Test) -> Result<Result<Vec<PathBuf>, Rejection>> {
        let mut hasher = DefaultHasher::new();
        for input in test.inputs()? {
            (fs::read(test.folder.join(&input))?, input).hash(&mut hasher);
        }
        let mut objects = Vec::new();
        for source in test.sources()? {
            let (source, mut hasher) = (test.folder.join(source), hasher.clone());
            source.hash(&mut hasher);
            let object = self.objects.join(format!("{:016x}.o", hasher.finish()));
            let rejection = object.with_extension("rejected");
            if !object.exists() && !rejection.exists() {
                let result = NamedTempFile::new_in(&self.objects)?.into_temp_path();
                match self.compile_source(test, &source, &result)? {
                    Ok(()) => result.persist(&object)?,
                    Err(error) => {
                        fs::write(&result, error)?;
                        result.persist(&rejection)?;
                    }
                }
            }
            if !object.exists() {
                return Ok(Err(files::read(&rejection)?));
            }
            objects.push(object);
        }
        Ok(Ok(objects))
    }

    pub fn link(&self, objects: &[PathBuf], executable: &Path) -> Result<Result<(), Rejection>> {
        let link = |compiler: &Path| {
            let mut command = self.command(compiler);
            attempt(command.args(objects).args(&self.libraries).arg("-o").arg(executable))
        };
        let Err(error) = link(&self.compiler)? else { return Ok(Ok(())) };
        // Any other fault is a clash between clang and the kernel's compiler, which users meet too.
        ensure!(error.contains("undefined reference"), "cannot link: {error}");
        ensure!(link(Path::new(PLAIN_COMPILER))?.is_err(), "only tweto-cxx cannot link: {error}");
        Ok(Err(error))
    }

    fn compile_source(
        &self,
        test: &Test,
        source: &Path,
        object: &Path,
    ) -> Result<Result<(), Rejection>> {
        let command = |compiler: &Path| {
            let mut command = self.command(compiler);
            command.arg("-I").arg(&test.include_folder).arg(source);
            command
        };
        let compile = |header: Option<&Path>| {
            let mut command = command(&self.compiler);
            command.args(header.iter().flat_map(|header| [Path::new("-include-pch"), header]));
            attempt(command.arg("-c").arg("-o").arg(object))
        };
        let header = first_header(source)?.map(|name| self.precompile(name));
        if compile(header.transpose()?.as_deref())?.is_ok() {
            return Ok(Ok(()));
        }
        if let Err(error) = attempt(command(Path::new(PLAIN_COMPILER)).arg("-fsyntax-only"))? {
            return Ok(Err(error));
        }
        match compile(None)? {
            Ok(()) => Ok(Ok(())),
            Err(error) => bail!("only tweto-cxx cannot compile {}: {error}", source.display()),
        }
    }

    fn precompile(&self, header: &str) -> Result<PathBuf> {
        let precompiled = self.objects.join(format!("{header}.pch"));
        if !precompiled.exists() {
            let result = NamedTempFile::new_in(&self.objects)?.into_temp_path();
            let mut command = self.command(&self.compiler);
            command.args(["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]);
            command.args(["-include", header, "-x", "c++-header", "/dev/null", "-o"]).arg(&result);
            if let Err(error) = attempt(&mut command)? {
                bail!("cannot precompile {header}: {error}");
            }
            result.persist(&precompiled)?;
        }
        Ok(precompiled)
    }

    /// A hash of what every object depends on.
    fn fingerprint(&self, suite: &Path) -> Result<u64> {
        let preprocess = |option: &str| {
            let mut command = self.command(&self.compiler);
            command.args([option, "-E", "-include", "systemc.h", "-include", "tlm.h"]);
            let output = command.args(["-x", "c++", "/dev/null"]).output()?;
            let errors = String::from_utf8_lossy(&output.stderr).into_owned();
            ensure!(output.status.success(), "{command:?} failed:\n{errors}");
            Ok((output.stdout, errors))
        };
        let (headers, _) = preprocess("-dD")?;
        let (_, commands) = preprocess("-###")?;
        let embed_pass = commands.split('"').find_map(|word| word.strip_prefix("-fpass-plugin="));
        let embed_pass = fs::read(embed_pass.context("tweto-cxx gives clang no pass")?)?;

        let mut hasher = DefaultHasher::new();
        (&self.flags, headers, embed_pass).hash(&mut hasher);
        for file in files::list(suite)?.iter().filter(|file| files::has_extension(file, "h")) {
            fs::read(suite.join(file))?.hash(&mut hasher);
        }
        Ok(hasher.finish())
    }

    fn command(&self, compiler: &Path) -> Command {
        let mut command = Command::new(compiler);
        // A test that g++ compiled would pass without being specialised.
        command.env("TWETO_GXX", "false");
        command.args(&self.flags);
        command
    }
}

/// Puts `wrapper.h` in front of each of SystemC's main headers, and returns the folder.
fn write_wrappers(store: &Path) -> Result<PathBuf> {
    let folder = store.join("include");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for header in MAIN_HEADERS {
        let file = NamedTempFile::new_in(&folder)?;
        fs::write(&file, format!("#include_next <{header}>\n{}", include_str!("wrapper.h")))?;
        file.persist(folder.join(header))?;
    }
    Ok(folder)
}

fn attempt(command: &mut Command) -> Result<Result<(), Rejection>> {
    let log = NamedTempFile::new()?;
    command.stderr(File::create(&log)?);
    let status = run::with_time_limit(command, TIME_LIMIT)?;
    let errors = files::read(log.path())?;
    let is_error = |line: &&str| line.contains("error") || line.contains("undefined");
    match status.and_then(|status| status.code()) {
        Some(0) => Ok(Ok(())),
        Some(1) => Ok(Err(errors.lines().find(is_error).unwrap_or(&errors).to_owned())),
        _ => bail!("{command:?} crashed or ran out of time:\n{errors}"),
    }
}
