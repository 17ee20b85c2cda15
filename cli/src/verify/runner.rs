//! Runs the subject, and keeps all that it did in a folder for each run.

use super::CLOCK_TICK;
use super::files::NamedFile;
use super::input::Input;
use super::subject::Subject;
use anyhow::{Context, Result, ensure};
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use tweto_platform::build::tie_to_parent;
use tweto_protocol::report::Report;

/// A run that has gone wrong may never end. It gets this much, and `SLACK` times the native run's.
const SPARE_TIME: Duration = Duration::from_secs(30);
const SPARE_BYTES: u64 = 64 << 20;
const SLACK: u32 = 10;
/// Before and after simulation has started.
const POLLS: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(50)];

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Clone)]
pub struct Setting {
    pub is_native: bool,
    /// Runs the build that `--against` names.
    pub is_other_build: bool,
    /// Halts the run for a `CLOCK_TICK` once simulation has started, as a compile would.
    pub pauses: bool,
    pub stock_scheduler: bool,
    /// The words of `TWETO_EXCLUDE`.
    pub excluded: Vec<String>,
    /// The run starts with a copy of this cache, or else with an empty one.
    pub cache: Option<PathBuf>,
}

pub struct Run {
    pub name: String,
    folder: PathBuf,
    /// Such as "exited with status 0".
    pub ending: String,
    pub was_stopped: bool,
    pub is_other_build: bool,
    pub seconds: f64,
    pub report: Option<Report>,
}

pub struct Runner {
    subject: Subject,
    other_build: Option<Subject>,
    input: Input,
    files: Vec<NamedFile>,
    limits: Limits,
    pub folder: PathBuf,
}

#[derive(Clone, Copy)]
struct Limits {
    whole_run: Option<Duration>,
    /// Compiling has a limit of its own.
    simulation: Option<Duration>,
    output: u64,
}

impl Setting {
    pub const NATIVE: Setting = Setting {
        is_native: true,
        is_other_build: false,
        pauses: false,
        stock_scheduler: false,
        excluded: Vec::new(),
        cache: None,
    };

    /// The user's own ways round a fault stay in force, so that they can be verified too.
    pub fn of_the_user() -> Result<Setting> {
        let variable = |name| std::env::var_os(name).unwrap_or_default().display().to_string();
        let (mut list, scheduler) = (variable("TWETO_EXCLUDE"), variable("TWETO_SCHEDULER"));
        if let Some(file) = list.strip_prefix('@') {
            let text = fs::read(file).with_context(|| format!("TWETO_EXCLUDE: cannot read {file}"));
            list = String::from_utf8_lossy(&text?).into_owned();
        }
        ensure!(
            matches!(&*scheduler, "" | "auto" | "off"),
            "TWETO_SCHEDULER={scheduler} is not auto or off"
        );
        let excluded = list.split_whitespace().map(str::to_owned).collect();
        Ok(Setting {
            is_native: false,
            stock_scheduler: scheduler == "off",
            excluded,
            ..Self::NATIVE
        })
    }
}

impl Run {
    pub fn stdout(&self) -> PathBuf {
        self.folder.join("stdout")
    }

    pub fn stderr(&self) -> PathBuf {
        self.folder.join("stderr")
    }

    /// Absent if the run did not write the named file.
    pub fn file(&self, index: usize) -> PathBuf {
        self.folder.join(format!("file-{}", index + 1))
    }

    pub fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    pub fn discard(self) {
        let _ = fs::remove_dir_all(self.folder);
    }

    fn output_bytes(&self) -> u64 {
        [self.stdout(), self.stderr()].iter().flat_map(fs::metadata).map(|file| file.len()).sum()
    }
}

impl Runner {
    pub fn new(
        subject: Subject,
        other_build: Option<Subject>,
        files: &[PathBuf],
        timeout: Option<Duration>,
        folder: &Path,
    ) -> Result<Runner> {
        let folder = std::path::absolute(folder)?;
        catch_interrupts();
        let input = Input::capture(&folder).context("cannot save standard input")?;
        let limits = Limits { whole_run: timeout, simulation: None, output: u64::MAX };
        Ok(Runner {
            subject,
            other_build,
            input,
            files: NamedFile::claim_all(files)?,
            limits,
            folder,
        })
    }

    pub fn file_names(&self) -> Vec<PathBuf> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    /// Sets the limits for later runs.
    pub fn expect_like(&mut self, native: &Run) {
        let time = SPARE_TIME + Duration::from_secs_f64(native.seconds) * SLACK;
        self.limits.simulation = self.limits.whole_run.is_none().then_some(time);
        self.limits.output = SPARE_BYTES + native.output_bytes() * u64::from(SLACK);
    }

    pub fn run(&mut self, name: &str, setting: &Setting) -> Result<Run> {
        let (folder, ending) = (self.folder.join(name), String::new());
        let mut run = Run {
            name: name.into(),
            folder,
            ending,
            was_stopped: false,
            is_other_build: setting.is_other_build,
            seconds: 0.0,
            report: None,
        };
        let mut command = self
            .prepare(&run, setting)
            .with_context(|| format!("cannot prepare a run in {}", run.folder.display()))?;
        for file in &mut self.files {
            file.reset().with_context(|| format!("cannot copy {}", file.name.display()))?;
        }

        let started = Instant::now();
        let child = tie_to_parent(&mut command).process_group(0).spawn();
        let mut child =
            child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let (has_ended, report) = (AtomicBool::new(false), self.report());
        let watch = Watch { started, report: &report, limits: self.limits, pauses: setting.pauses };
        std::thread::scope(|scope| {
            let (input, pipe) = (&mut self.input, child.stdin.take());
            let feeder = scope.spawn(|| pipe.map_or(Ok(()), |pipe| input.feed(pipe, &has_ended)));
            let watched = watch.follow(child, &mut run);
            has_ended.store(true, Ordering::Relaxed);
            watched.and(feeder.join().expect("the feeder does not panic"))
        })
        .context("cannot follow the run")?;
        ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "interrupted");

        run.report = fs::read(&report).ok().and_then(|json| serde_json::from_slice(&json).ok());
        for (from, to) in [(report, run.folder.join("report.json")), (self.cache(), run.cache())] {
            let _ = fs::rename(from, to);
        }
        for (index, file) in self.files.iter().enumerate() {
            let kept = file.collect(&run.file(index));
            kept.with_context(|| format!("cannot save {}", file.name.display()))?;
        }
        Ok(run)
    }

    // Every run sees the same paths in its environment.
    fn report(&self) -> PathBuf {
        self.folder.join("report.json")
    }

    fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    fn prepare(&self, run: &Run, setting: &Setting) -> std::io::Result<Command> {
        fs::create_dir(&run.folder)?;
        setting.cache.iter().filter(|c| c.exists()).try_for_each(|c| copy(c, &self.cache()))?;
        let excluded = self.folder.join("excluded-now");
        fs::write(&excluded, setting.excluded.join("\n"))?;
        let mut command = self.subject.command()?;
        if let Some(other) = self.other_build.as_ref().filter(|_| setting.is_other_build) {
            // A program may print its own name.
            let name = command.get_program().to_owned();
            command = other.command()?;
            command.arg0(name);
        }
        for name in ["TWETO_LOG", "TWETO_EMIT_IR", "TWETO_CACHE_SIZE"] {
            command.env_remove(name);
        }
        command
            .env("TWETO", if setting.is_native { "off" } else { "eager" })
            .env("TWETO_SCHEDULER", if setting.stock_scheduler { "off" } else { "auto" })
            .env("TWETO_EXCLUDE", format!("@{}", excluded.display()))
            .env("TWETO_REPORT", self.report())
            .env("TWETO_CACHE_DIR", self.cache())
            .stdin(self.input.open()?)
            .stdout(File::create(run.stdout())?)
            .stderr(File::create(run.stderr())?);
        Ok(command)
    }
}

struct Watch<'w> {
    started: Instant,
    /// It appears when simulation starts.
    report: &'w Path,
    limits: Limits,
    pauses: bool,
}

impl Watch<'_> {
    /// Waits for the child, and records how it ended.
    fn follow(&self, mut child: Child, run: &mut Run) -> std::io::Result<()> {
        let group = -(child.id() as libc::pid_t);
        // SAFETY: no memory is involved, and the group is the child's own.
        let signal = |signal| unsafe { libc::kill(group, signal) };
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send((child.wait(), Instant::now())));
        let (mut simulating, mut excess) = (None, None);
        let (status, ended) = loop {
            if let Ok(end) = receiver.recv_timeout(POLLS[usize::from(simulating.is_some())]) {
                break end;
            }
            if simulating.is_none() && self.report.exists() {
                if self.pauses {
                    signal(libc::SIGSTOP);
                    std::thread::sleep(CLOCK_TICK);
                    signal(libc::SIGCONT);
                }
                simulating = Some(Instant::now());
            }
            excess = excess.or_else(|| self.excess(simulating, run));
            if excess.is_some() || IS_INTERRUPTED.load(Ordering::Relaxed) {
                signal(libc::SIGKILL);
            }
        };
        run.seconds = (ended - self.started).as_secs_f64();
        run.was_stopped = excess.is_some();
        run.ending = excess.unwrap_or(describe(status?));
        Ok(())
    }

    fn excess(&self, simulating: Option<Instant>, run: &Run) -> Option<String> {
        let Limits { whole_run, simulation, output } = self.limits;
        let whole_run = whole_run.map(|limit| limit + CLOCK_TICK * u32::from(self.pauses));
        let clocks = [whole_run.zip(Some(self.started)), simulation.zip(simulating)];
        match clocks.into_iter().flatten().find(|(limit, since)| since.elapsed() > *limit) {
            Some((limit, _)) => Some(format!("had not ended after {} s", limit.as_secs())),
            None => (run.output_bytes() > output).then(|| "was stopped for endless output".into()),
        }
    }
}

/// Whether a core was dumped is left out, since the program does not decide that.
fn describe(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!("was ended by {}", ExitStatus::from_raw(signal)),
        None => format!("exited with status {}", status.code().unwrap_or_default()),
    }
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    DirBuilder::new().mode(0o700).create(to)?;
    from.read_dir()?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}

/// The named files must be put back first.
fn catch_interrupts() {
    extern "C" fn note(_: i32) {
        IS_INTERRUPTED.store(true, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only stores to an atomic.
        unsafe {
            if libc::signal(signal, note as *const () as usize) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}
