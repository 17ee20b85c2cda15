//! A file that the program writes. Each run starts with it as the user had it, and so does the user
//! afterwards.

use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// More than the coarsest file system's tick, and than a file server's clock is likely to be behind.
const CLEARLY_EARLIER: Duration = Duration::from_secs(3600);
const ASIDE: &str = ".before-verify";
const MAX_LINKS: usize = 40;

pub struct NamedFile {
    pub name: PathBuf,
    path: PathBuf,
    /// The user's own file. It waits beside its place, where even a killed `tweto` leaves it.
    original: Option<PathBuf>,
    /// The time of each run's copy of it, by which a write shows.
    untouched: Option<SystemTime>,
}

impl NamedFile {
    /// Files that have several names are taken once.
    pub fn claim_all(names: &[PathBuf]) -> Result<Vec<NamedFile>> {
        let mut files: Vec<NamedFile> = Vec::new();
        for name in names {
            let path = resolve(name)?;
            if files.iter().all(|file| file.path != path) {
                files.push(NamedFile::claim(name, path)?);
            }
        }
        Ok(files)
    }

    fn claim(name: &Path, path: PathBuf) -> Result<NamedFile> {
        let aside = PathBuf::from(OsString::from_iter([path.as_os_str(), ASIDE.as_ref()]));
        ensure!(
            !aside.exists(),
            "{} is your file from before a verify that was killed or still runs: move it back to \
             {}, or delete it",
            aside.display(),
            name.display()
        );
        let mut original = None;
        if let Ok(status) = path.metadata() {
            ensure!(status.is_file(), "--file {} is not a regular file", name.display());
            fs::rename(&path, &aside)
                .with_context(|| format!("cannot move {} aside", name.display()))?;
            original = Some(aside);
        }
        Ok(NamedFile { name: name.into(), path, original, untouched: None })
    }

    pub fn reset(&mut self) -> io::Result<()> {
        let Some(original) = &self.original else { return Ok(()) };
        fs::copy(original, &self.path)?;
        let time = original.metadata()?.modified()?.min(SystemTime::now() - CLEARLY_EARLIER);
        File::open(&self.path)?.set_modified(time)?;
        self.untouched = Some(self.path.metadata()?.modified()?);
        Ok(())
    }

    /// Moves the file to `kept`, if the run wrote it.
    pub fn collect(&self, kept: &Path) -> io::Result<()> {
        let Ok(status) = self.path.metadata() else { return Ok(()) };
        if Some(status.modified()?) != self.untouched {
            if fs::rename(&self.path, kept).is_ok() {
                return Ok(());
            }
            fs::copy(&self.path, kept)?;
        }
        fs::remove_file(&self.path)
    }
}

impl Drop for NamedFile {
    fn drop(&mut self) {
        let Some(original) = &self.original else { return drop(fs::remove_file(&self.path)) };
        if let Err(error) = fs::rename(original, &self.path) {
            let (name, original) = (self.name.display(), original.display());
            eprintln!("tweto: cannot put {name} back: {error}; your file is {original}");
        }
    }
}

/// Follows links even to a file that does not exist yet, since the program writes through them.
fn resolve(name: &Path) -> Result<PathBuf> {
    let mut path = std::path::absolute(name)?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        if let Some((folder, file)) = folder.zip(path.file_name()) {
            path = folder.join(file);
        }
        match path.read_link() {
            // Names such as /dev/stdout lead here, and mean another file to the program.
            _ if path.starts_with("/proc") => break,
            Ok(target) => path.set_file_name(target),
            Err(_) => return Ok(path),
        }
    }
    bail!("--file {} is not a regular file", name.display())
}
