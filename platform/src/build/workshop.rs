//! Runs build steps in parallel. Each has a folder in the cache, named after its command, and holds
//! that folder's lock while it works, so concurrent runs share one result.

use super::progress::{self, Progress};
use super::{stamp, tie_to_parent};
use anyhow::{Context, Result, anyhow, ensure};
use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::Hash;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Once, OnceLock};
use std::time::{Duration, SystemTime};
use tweto_wrapper::Support;
use xxhash_rust::xxh3::Xxh3;

const FOLDER: &str = "platforms";
/// Beyond this many steps, those that were not used in the last `RECENT` are removed.
const KEPT_STEPS: usize = 400;
const RECENT: Duration = Duration::from_secs(3600);
/// They change what a compiler finds.
const SEARCH_PATHS: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];

#[derive(Hash)]
pub struct Step {
    /// Such as "compiling main.c".
    pub label: String,
    pub program: PathBuf,
    /// Without `-o`.
    pub arguments: Vec<OsString>,
    pub inputs: Inputs,
    /// The output's file name.
    pub output: &'static str,
    /// Gives this file a result of its own, even if the command is the same as another's.
    pub owner: Option<PathBuf>,
}

#[derive(Hash)]
pub enum Inputs {
    Listed(Vec<PathBuf>),
    /// The program lists them in the file that follows these options.
    Reported(&'static [&'static str]),
}

#[derive(Default)]
pub struct Workshop {
    folder: OnceLock<Result<PathBuf, String>>,
    is_quiet: bool,
}

impl Workshop {
    /// A quiet one shows no progress.
    pub fn new(is_quiet: bool) -> Workshop {
        Workshop { is_quiet, ..Workshop::default() }
    }

    /// Beside the wrapper's support files, which are private to the user and to this build of Tweto.
    pub fn folder(&self) -> Result<&Path> {
        let open = || anyhow::Ok(Support::open()?.folder().join(FOLDER));
        let folder = self.folder.get_or_init(|| open().map_err(|error| format!("{error:#}")));
        folder.as_deref().map_err(|cause| anyhow!("{cause}"))
    }

    /// What holds the folders of all builds of Tweto.
    pub fn root(&self) -> Option<&Path> {
        self.folder().ok()?.ancestors().nth(2)
    }

    /// The folders of every build of Tweto that this user has run a platform with.
    pub fn folders_in_use(&self) -> Vec<PathBuf> {
        let root = self.root();
        let entries = root.and_then(|root| root.read_dir().ok()).into_iter().flatten().flatten();
        let builds = entries.filter(|e| e.file_name().as_encoded_bytes().starts_with(b"support-"));
        builds.map(|build| build.path().join(FOLDER)).filter(|folder| folder.is_dir()).collect()
    }

    pub fn run(&self, step: Step) -> Result<PathBuf> {
        self.run_all(&[step]).remove(0)
    }

    /// Gives each step's output, or its failure.
    pub fn run_all(&self, steps: &[Step]) -> Vec<Result<PathBuf>> {
        let progress = Progress::new(steps.len(), self.is_quiet);
        let results: Vec<_> = steps.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(step) = steps.get(index)
            {
                results[index].get_or_init(|| self.update(step, &progress));
                progress.advance();
            }
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(steps.len());
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        results.into_iter().map(|result| result.into_inner().expect("every step ran")).collect()
    }

    fn update(&self, step: &Step, progress: &Progress) -> Result<PathBuf> {
        let mut key = Xxh3::new();
        (step, SEARCH_PATHS.map(std::env::var_os)).hash(&mut key);
        let steps = self.folder()?.join("steps");
        let folder = steps.join(format!("{:032x}", key.digest128()));
        let _lock = lock(&folder, || progress.show("waiting for another run's build"))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let (output, stamp) = (folder.join(step.output), folder.join("stamp"));
        if stamp::is_current(&stamp) {
            return Ok(output);
        }
        progress.show(&step.label);
        static FIRST_BUILD: Once = Once::new();
        FIRST_BUILD.call_once(|| {
            progress::announce_interrupts();
            prune(&steps);
        });

        // This also clears what an interrupted run left.
        let _ = fs::remove_dir_all(folder.join("scratch"));
        fs::create_dir_all(folder.join("scratch"))?;
        let scratch = tempfile::tempdir_in(folder.join("scratch"))?;
        let (partial, listing) = (scratch.path().join(step.output), scratch.path().join("inputs"));
        let mut command = Command::new(&step.program);
        command.args(&step.arguments).arg("-o").arg(&partial).stdin(Stdio::null());
        if let Inputs::Reported(options) = step.inputs {
            command.args(options).arg(&listing);
        }
        // The file system's clock is coarser than the process's, so it supplies the time.
        let started = scratch.path().metadata()?.modified()?;
        let result = tie_to_parent(&mut command).output().with_context(|| {
            format!("cannot run {}, which must be installed", step.program.display())
        })?;
        let messages = String::from_utf8_lossy(&result.stderr);
        ensure!(result.status.success(), "{} failed:\n{}", step.label, messages.trim_end());
        progress.print(&messages);

        fs::rename(&partial, &output)?;
        let mut files = match &step.inputs {
            Inputs::Listed(files) => files.clone(),
            // An assembler that does not preprocess lists nothing.
            Inputs::Reported(_) => stamp::dependencies(&fs::read(&listing).unwrap_or_default()),
        };
        if !files.is_empty() && !stamp::changed_since(started + Duration::from_nanos(1), &files) {
            files.push(output.clone());
            // Without a stamp, the step only runs again.
            let _ = stamp::write(&stamp, &files);
        }
        Ok(output)
    }
}

/// Also marks the folder as used.
fn lock(folder: &Path, on_wait: impl FnOnce()) -> std::io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    file.set_modified(SystemTime::now())?;
    // SAFETY: the descriptor is open.
    let try_lock = |flags| unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | flags) == 0 };
    if !try_lock(libc::LOCK_NB) {
        on_wait();
        // Where there are no locks, outputs still appear whole, by a rename.
        try_lock(0);
    }
    Ok(file)
}

fn prune(steps: &Path) {
    let age = |folder: &Path| folder.join("lock").metadata().ok()?.modified().ok()?.elapsed().ok();
    let folders = steps.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<_> = folders.filter_map(|folder| Some((age(&folder)?, folder))).collect();
    folders.sort();
    for (_, folder) in folders.iter().skip(KEPT_STEPS).filter(|(age, _)| *age > RECENT) {
        let _ = fs::remove_dir_all(folder);
    }
}
