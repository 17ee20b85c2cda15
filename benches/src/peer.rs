//! The fastest ahead-of-time build: clang with LTO and PGO over the model and the kernel together.
//!
//! Each workload has its own profile, so the kernel is optimised again for each. Parsing takes most
//! of a compile and does not depend on the profile, so each file is parsed once, to bitcode that no
//! pass has touched. The instrumented and the final builds both run the whole pipeline on that.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::compiler::LANGUAGE;
use crate::kernel::{self, Kernel};
use crate::stamp::Stamp;
use crate::workload::{self, Workload};
use crate::{command, machine, simulation};

const CLANG: &str = "clang++-19";
const PROFDATA: &str = "llvm-profdata-19";
const LINKER: &str = "-fuse-ld=lld-19";
const OPTIMISE: [&str; 3] = ["-O3", "-march=native", "-flto"];
const INSTRUMENT: &str = "-fprofile-generate";
const TRAINING_SCALE: f64 = 0.1;

/// The parts of the peer's build that all workloads share.
pub(crate) struct Peer {
    include: PathBuf,
    stamp: Stamp,
    bitcode: Vec<PathBuf>,
    instrumented: Vec<PathBuf>,
    coroutines: Vec<PathBuf>,
}

impl Peer {
    pub(crate) fn prepare(kernel: &Kernel, folder: &Path) -> Result<Self> {
        let version = command::run(Command::new(CLANG).arg("--version"))?;
        let settings = (version, machine::cpu_model(), OPTIMISE, LANGUAGE, kernel::DEFINES);
        let (sources, coroutines) = (kernel.cxx_sources()?, kernel.coroutine_sources()?);
        let peer = Self {
            include: kernel.src.clone(),
            stamp: Stamp::new(settings, &kernel.src)?,
            bitcode: outputs(&sources, folder, "bc"),
            instrumented: outputs(&sources, folder, "instrumented.o"),
            coroutines: outputs(&coroutines, folder, "native.o"),
        };
        peer.stamp.build_once(folder, || {
            announce("the peer's kernel", || {
                compile(|| peer.parser(&kernel::DEFINES), &sources, &peer.bitcode)?;
                compile(|| clang(INSTRUMENT.as_ref()), &peer.bitcode, &peer.instrumented)?;
                let languages = ["c", "assembler-with-cpp"];
                for (index, language) in languages.into_iter().enumerate() {
                    let mut command = Command::new(CLANG);
                    command.args(["-O3", "-Wa,--noexecstack", "-x", language]);
                    command.arg("-I").arg(&kernel.src).arg("-c").arg(&coroutines[index]);
                    command::run(command.arg("-o").arg(&peer.coroutines[index]))?;
                }
                Ok(())
            })
        })?;
        Ok(peer)
    }

    pub(crate) fn build(&self, workload: &Workload, folder: &Path) -> Result<PathBuf> {
        let program = folder.join("sim");
        // Workloads include one another's files, so a change to any of them counts.
        let stamp = Stamp::new((self.stamp, TRAINING_SCALE.to_bits()), workload::FOLDER.as_ref())?;
        stamp.build_once(folder, || {
            announce(&format!("{}'s peer", workload.name), || {
                let scratch = tempfile::tempdir_in(folder)?;
                let scratch = scratch.path();
                let model = outputs(&workload.sources, scratch, "bc");
                compile(|| self.parser(&[]), &workload.sources, &model)?;

                let mut use_profile = OsString::from("-fprofile-use=");
                use_profile.push(self.train(&model, scratch)?);
                let kernel = outputs(&self.bitcode, scratch, "o");
                compile(|| clang(&use_profile), &self.bitcode, &kernel)?;
                self.link(&use_profile, &model, &kernel, &program)
            })
        })?;
        Ok(program)
    }

    /// Builds and runs the instrumented program, and returns the path of its profile.
    fn train(&self, model: &[PathBuf], folder: &Path) -> Result<PathBuf> {
        let [trainer, raw, profile] = ["trainer", "raw", "profile"].map(|name| folder.join(name));
        self.link(INSTRUMENT.as_ref(), model, &self.instrumented, &trainer)?;
        let run =
            simulation::run(Command::new(&trainer).env("LLVM_PROFILE_FILE", &raw), TRAINING_SCALE)?;
        ensure!(run.status.success(), "the peer's training run failed ({})", run.status);
        ensure!(fs::exists(&raw)?, "the peer's training run wrote no profile");
        command::run(Command::new(PROFDATA).arg("merge").arg(raw).arg("-o").arg(&profile))?;
        Ok(profile)
    }

    fn parser(&self, defines: &[&str]) -> Command {
        let mut command = clang("-emit-llvm".as_ref());
        command.args(["-Xclang", "-disable-llvm-passes"]).args(LANGUAGE).args(defines);
        command.arg("-I").arg(&self.include);
        command
    }

    fn link(&self, pgo: &OsStr, model: &[PathBuf], kernel: &[PathBuf], out: &Path) -> Result<()> {
        let mut command = clang(pgo);
        command.args([LINKER, "-pthread"]).args(model);
        // As with an archive, files that nothing refers to stay out, and so cost no LTO time.
        command.arg("-Wl,--start-lib").args(kernel).args(&self.coroutines).arg("-Wl,--end-lib");
        command::run(command.arg("-o").arg(out)).map(drop)
    }
}

fn clang(mode: &OsStr) -> Command {
    let mut command = Command::new(CLANG);
    command.args(OPTIMISE).arg(mode);
    command
}

fn compile(compiler: impl Fn() -> Command, inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<()> {
    for (input, output) in inputs.iter().zip(outputs) {
        command::run(compiler().arg("-c").arg(input).arg("-o").arg(output))?;
    }
    Ok(())
}

/// One path in `folder` for each input, numbered because inputs may share a name.
fn outputs(inputs: &[PathBuf], folder: &Path, extension: &str) -> Vec<PathBuf> {
    let output = |(index, input): (usize, &PathBuf)| {
        let stem = input.file_stem().unwrap_or_default().display();
        folder.join(format!("{index}-{stem}.{extension}"))
    };
    inputs.iter().enumerate().map(output).collect()
}

fn announce(what: &str, build: impl FnOnce() -> Result<()>) -> Result<()> {
    eprintln!("Building {what}, which later runs reuse");
    let started = Instant::now();
    build()?;
    eprintln!("Built {what} in {:.0} s", started.elapsed().as_secs_f64());
    Ok(())
}
