//! Runs a program with a report, a cache and a time limit of its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::Value;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A program and how to run it. Each setter returns a changed copy that shares the cache.
#[derive(Clone, Debug)]
pub struct Program {
    executable: PathBuf,
    folder: PathBuf,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    time_limit: Duration,
}

/// What one run did.
#[derive(Debug)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub status: ExitStatus,
    /// `Value::Null` if the run wrote none, so indexing is always possible.
    pub report: Value,
}

impl Program {
    /// The program runs in `folder`, an absolute path, and keeps its report and cache there.
    pub fn new(executable: impl Into<PathBuf>, folder: impl Into<PathBuf>) -> Self {
        Self {
            executable: executable.into(),
            folder: folder.into(),
            arguments: Vec::new(),
            variables: Vec::new(),
            time_limit: DEFAULT_TIME_LIMIT,
        }
    }

    pub fn executable(&self) -> &Path {
        &self.executable
    }

    pub fn cache_folder(&self) -> PathBuf {
        self.folder.join("cache")
    }

    #[must_use]
    pub fn arg(&self, argument: impl Into<OsString>) -> Self {
        let mut program = self.clone();
        program.arguments.push(argument.into());
        program
    }

    /// Sets a variable, which may be one of those that `run` sets by default.
    #[must_use]
    pub fn env(&self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        let mut program = self.clone();
        program.variables.push((name.into(), value.into()));
        program
    }

    #[must_use]
    pub fn time_limit(&self, time_limit: Duration) -> Self {
        Self { time_limit, ..self.clone() }
    }

    /// For a test that talks to the program while it runs. There is no time limit.
    pub fn command(&self) -> Command {
        let mut command = interruptible(&self.executable);
        command
            .args(&self.arguments)
            .current_dir(&self.folder)
            .env_remove("TWETO")
            .env_remove("TWETO_LOG")
            .env("SC_COPYRIGHT_MESSAGE", "DISABLE")
            .env("TWETO_REPORT", self.report_file())
            .env("TWETO_CACHE_DIR", self.cache_folder())
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    fn report_file(&self) -> PathBuf {
        self.folder.join("report.json")
    }

    /// Runs to the end. Exceeding the time limit is an error; a failing exit status is not.
    pub fn run(&self) -> Result<Outcome> {
        let report = self.report_file();
        if report.exists() {
            fs::remove_file(&report).context("cannot remove the previous run's report")?;
        }
        // Unlike pipes, files never fill up, and a lingering grandchild cannot hold them open.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let child = self
            .start(self.command().stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))
            .with_context(|| format!("cannot start {}", self.executable.display()))?;
        let status = self.wait_for(child)?;
        Ok(Outcome {
            stdout: read_text(stdout)?,
            stderr: read_text(stderr)?,
            status,
            report: read_report(&report)?,
        })
    }

    /// Linux refuses to start a file that is open for writing. One that mold wrote through a
    /// mapping can count as open for a moment after mold has ended.
    fn start(&self, command: &mut Command) -> io::Result<Child> {
        let started = Instant::now();
        let is_busy = |error: &io::Error| error.kind() == io::ErrorKind::ExecutableFileBusy;
        loop {
            match command.spawn() {
                Err(error) if is_busy(&error) && started.elapsed() < self.time_limit => {
                    thread::sleep(POLL_INTERVAL)
                }
                result => return result,
            }
        }
    }

    fn wait_for(&self, mut child: Child) -> Result<ExitStatus> {
        let started = Instant::now();
        while started.elapsed() < self.time_limit {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            thread::sleep(POLL_INTERVAL);
        }
        child.kill()?;
        child.wait()?;
        bail!("{} was killed after {:?}", self.executable.display(), self.time_limit)
    }
}

/// A suite that a script starts in the background inherits SIGINT as ignored, and would pass that on.
fn interruptible(executable: &Path) -> Command {
    let mut command = Command::new(executable);
    // SAFETY: `signal` is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    command
}

impl Outcome {
    /// The report's count of optimised `"processes"` or `"call_sites"`; 0 without a report.
    pub fn optimized(&self, kind: &str) -> u64 {
        self.report[kind]["optimized"].as_u64().unwrap_or(0)
    }

    /// The report's lines about watched code; none without a report.
    pub fn watches(&self) -> &[Value] {
        self.report["watch"]["list"].as_array().map_or(&[], Vec::as_slice)
    }

    /// Whether `process` entered watched code, and was also turned away from it by a changed word.
    pub fn watched_a_change(&self, process: &Value) -> bool {
        self.watches().iter().any(|watch| {
            let counts = ["words", "passed_checks", "failed_checks"].map(|n| watch[n].as_u64());
            watch["processes"].as_array().is_some_and(|names| names.contains(process))
                && counts.iter().all(|&count| count > Some(0))
        })
    }

    /// The name of each process in the report.
    pub fn processes(&self) -> impl Iterator<Item = &Value> {
        self.report["process_list"].as_array().into_iter().flatten().map(|line| &line["name"])
    }
}

fn read_text(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    // Escaping, unlike a lossy conversion, keeps different invalid bytes different.
    Ok(bytes
        .utf8_chunks()
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect())
}

fn read_report(path: &Path) -> Result<Value> {
    if !path.exists() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&fs::read(path)?)
        .with_context(|| format!("the report {} is not JSON", path.display()))
}
