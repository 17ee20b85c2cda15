//! `tweto run PLATFORM.yaml`.

use super::status_line::StatusLine;
use super::{Input, Platform, ToolOptions};
use anyhow::{Context, Result};
use std::fs;
use std::hash::Hash;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;
use tempfile::TempDir;
use tweto_platform::build::simulator::Simulator;
use tweto_platform::build::{Workshop, tie_to_parent};
use tweto_platform::design;
use tweto_platform::plan::Plan;
use tweto_platform::session::{self, Brief, Session, Verdict};
use xxhash_rust::xxh3::Xxh3;

const PLAN: &str = "plan";

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "platform")]
pub struct Options {
    /// Override a value, such as ram.size=1MiB or quantum=1us
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Stop at this simulated time, such as 10ms
    #[arg(long, value_parser = design::time_limit)]
    time: Option<u64>,
    /// Build the models with this compiler, such as g++, and run them without Tweto
    #[arg(long, value_name = "COMPILER")]
    cxx: Option<PathBuf>,
}

impl Options {
    /// Adds options that come later on the command line.
    pub fn then(self, later: Options) -> Options {
        let set = [self.set, later.set].concat();
        Options { set, time: later.time.or(self.time), cxx: later.cxx.or(self.cxx) }
    }
}

pub fn is_platform_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Normal,
    /// Only the models' output, warnings and failures.
    Quiet,
    /// Another command compares the runs, and says what there is to say.
    Unattended,
}

/// A platform that has been built.
pub struct Simulation {
    program: PathBuf,
    work: u64,
    time_limit: Option<u64>,
    progress_file: Option<PathBuf>,
    brief: Brief,
    scratch: TempDir,
}

impl Simulation {
    pub fn build(
        file: &Path,
        options: Options,
        tools: &ToolOptions,
        style: Style,
    ) -> Result<Simulation> {
        let workshop = &Workshop::new(style == Style::Quiet);
        let input = Input { file: file.into(), set: options.set };
        let Platform { simulator, mut design, images, .. } =
            input.load(Simulator::new(workshop, options.cxx), Some(workshop))?;
        design.time_limit = options.time.or(design.time_limit);
        design.test.add_expectations(&tools.expect);
        let tools = tools.resolve(&design, &images, style)?;
        let models = design.components.instances.iter().map(|instance| &*instance.model.name);
        let program = simulator.build(models, Some(file))?;

        let plan = Plan::new(&design, &images, &simulator.libraries, &tools);
        let mut work = Xxh3::new();
        (plan.as_bytes(), format!("{:?}", design.test)).hash(&mut work);
        for load in images.loads.keys() {
            load.file.metadata().and_then(|data| data.modified()).ok().hash(&mut work);
        }
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let shows_progress = style == Style::Normal && StatusLine::is_wanted();
        let progress_file = shows_progress.then(|| scratch.path().join("progress"));
        fs::write(scratch.path().join(PLAN), plan.finish(progress_file.as_deref()))
            .context("cannot write the plan")?;
        progress_file.iter().try_for_each(|file| fs::write(file, ""))?;
        let (work, time_limit) = (work.digest(), design.time_limit);
        let explains = style != Style::Unattended;
        let brief = Brief { tools, test: design.test, programs: images.programs, explains };
        Ok(Simulation { program, work, time_limit, progress_file, brief, scratch })
    }

    /// The session serves one run of the command.
    pub fn command(&self) -> std::io::Result<(Command, Session)> {
        let mut command = Command::new(&self.program);
        // The program ignores its argument. By it, Tweto tells whether an earlier run did the same work.
        command.arg(format!("{:016x}", self.work));
        command.env("TWETO_PLAN", self.scratch.path().join(PLAN));
        command.env("SC_COPYRIGHT_MESSAGE", "DISABLE");
        let session = Session::attach(self.brief.clone(), &mut command)?;
        Ok((command, session))
    }
}

pub fn run(
    file: &Path,
    options: Options,
    tools: &ToolOptions,
    style: Style,
    emit_ir: Option<&Path>,
) -> Result<ExitCode> {
    tools.check(file)?;
    let started = Instant::now();
    let result = simulate(file, options, tools, style, emit_ir);
    if let Some(path) = &tools.junit {
        let written = session::write_junit(path, file, result.as_ref(), started.elapsed());
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(ExitCode::from(result?.status))
}

fn simulate(
    file: &Path,
    options: Options,
    tools: &ToolOptions,
    style: Style,
    emit_ir: Option<&Path>,
) -> Result<Verdict> {
    let simulation = Simulation::build(file, options, tools, style)?;
    let Simulation { program, time_limit, progress_file, .. } = &simulation;
    let (mut command, session) = simulation.command().context("cannot make a socket")?;
    let ending = {
        let _mode = TerminalMode::save();
        let _status = progress_file.clone().map(|file| StatusLine::show(file, *time_limit));
        crate::run::simulate(tie_to_parent(&mut command), emit_ir)?
    };
    let ending = ending.with_context(|| format!("cannot run {}", program.display()))?;
    let verdict = session.finish(ending.code());
    ending.announce(file);
    Ok(verdict)
}

/// A UART takes the terminal out of line mode, and cannot put it back if the simulation crashes.
struct TerminalMode(libc::termios);

impl TerminalMode {
    fn current() -> Option<libc::termios> {
        let mut mode = MaybeUninit::uninit();
        // SAFETY: a call that succeeds fills in the mode.
        unsafe {
            (libc::tcgetattr(libc::STDIN_FILENO, mode.as_mut_ptr()) == 0)
                .then(|| mode.assume_init())
        }
    }

    fn save() -> Option<TerminalMode> {
        // SAFETY: neither call takes a pointer.
        let is_foreground = unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() };
        Self::current().filter(|_| is_foreground).map(TerminalMode)
    }
}

impl Drop for TerminalMode {
    fn drop(&mut self) {
        // SAFETY: the mode is one that the terminal had. A background job leaves the terminal alone.
        unsafe {
            if libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() {
                libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &self.0);
            }
        }
    }
}
