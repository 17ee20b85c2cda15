//! The files of one key.

use crate::{files, unless_absent};
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

const ENTRY: &str = "entry";
const RETIRED: &str = "retired";
/// One program may be run in this many configurations without compiling again.
const ENTRIES: usize = 8;
const LOCK_POLL: Duration = Duration::from_millis(10);

pub enum Fault {
    /// Absent, damaged or meant for another key.
    Unusable,
    /// Another user could have written it, through this file or folder.
    Untrusted(PathBuf),
}

pub struct Bucket {
    folder: PathBuf,
    key: u128,
}

pub(crate) fn is_entry(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == ENTRY)
}

impl Bucket {
    pub(crate) fn new(folder: PathBuf, key: u128) -> Bucket {
        Bucket { folder, key }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The names of the files of compiled code, the last used first.
    pub fn entries(&self) -> io::Result<Vec<String>> {
        self.names(ENTRY)
    }

    /// The same for entries that a compile would improve on.
    pub fn retired(&self) -> io::Result<Vec<String>> {
        self.names(RETIRED)
    }

    /// The same for any kind of file.
    pub fn names(&self, extension: &str) -> io::Result<Vec<String>> {
        let mut entries = files(&self.folder)?;
        entries.retain(|(path, _)| path.extension().is_some_and(|other| other == extension));
        entries.sort_by_key(|(_, status)| std::cmp::Reverse(status.modified().ok()));
        Ok(entries
            .iter()
            .filter_map(|(path, _)| Some(path.file_name()?.to_str()?.into()))
            .collect())
    }

    /// Returns the new entry's name.
    pub fn add_entry(&self, content: &[u8]) -> io::Result<String> {
        let name = format!("{:016x}.{ENTRY}", xxh3_64(content));
        self.write(&name, content)?;
        let others = self.entries().into_iter().flatten().filter(|other| *other != name);
        others.skip(ENTRIES - 1).for_each(|other| self.remove(&other));
        Ok(name)
    }

    /// Takes an entry out of use, but keeps it for machines that cannot compile another.
    pub fn retire(&self, name: &str) {
        self.retired().iter().flatten().skip(ENTRIES - 1).for_each(|name| self.remove(name));
        // In a read-only cache it stays in use.
        let _ = fs::rename(self.path(name), self.path(name).with_extension(RETIRED));
    }

    /// An error says nothing about the file, which another run may well be able to read.
    pub fn read(&self, name: &str) -> io::Result<Result<Vec<u8>, Fault>> {
        let mut options = File::options();
        options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let Some(mut file) = unless_absent(options.open(self.path(name)))? else {
            return Ok(Err(Fault::Unusable));
        };
        let status = file.metadata()?;
        let is_open = !is_ours(&status) || status.mode() & 0o022 != 0;
        if let Some(open) = is_open.then(|| self.path(name)).or_else(|| self.open_folder()) {
            return Ok(Err(Fault::Untrusted(open)));
        }
        if !status.is_file() {
            return Ok(Err(Fault::Unusable));
        }
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        let seal = content.split_off(content.len().saturating_sub(size_of::<u128>()));
        Ok((seal == self.seal(&content)).then_some(content).ok_or(Fault::Unusable))
    }

    /// For a file that is about to be added to. It is empty if it is absent or damaged, and `None`
    /// if it must not be replaced, since it may be of use to others.
    pub fn read_to_extend(&self, name: &str) -> Option<Vec<u8>> {
        match self.read(name).ok()? {
            Ok(content) => Some(content),
            Err(Fault::Unusable) => Some(Vec::new()),
            Err(Fault::Untrusted(_)) => None,
        }
    }

    /// The first of the bucket, `code` and the cache folder that another user could write. In a
    /// sticky one, only an owner replaces a file.
    pub fn open_folder(&self) -> Option<PathBuf> {
        let is_open = |s: Metadata| !is_ours(&s) || s.mode() & 0o1002 == 0o002;
        self.folder.ancestors().take(3).find(|f| f.metadata().is_ok_and(is_open)).map(Into::into)
    }

    /// A reader sees the old content or the new, never a part.
    pub fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        crate::check_file_limit(content.len() + size_of::<u128>())?;
        self.create()?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(content)?;
        file.write_all(&self.seal(content))?;
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        file.persist(self.path(name))?;
        Ok(())
    }

    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path(name));
    }

    /// Marks a file as just used.
    pub fn touch(&self, name: &str) {
        let _ = File::open(self.path(name)).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// Waits for other runs to finish with this bucket. The lock lasts as long as the file, and only
    /// saves work, so a caller without it carries on.
    pub fn lock(&self, patience: Duration) -> Option<File> {
        self.create().ok()?;
        let mut options = File::options();
        options.create(true).append(true).mode(0o644).custom_flags(libc::O_NOFOLLOW);
        let (file, started) = (options.open(self.path("lock")).ok()?, Instant::now());
        // SAFETY: the descriptor is open.
        while unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } != 0 {
            let is_held = io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock;
            (is_held && started.elapsed() < patience).then(|| std::thread::sleep(LOCK_POLL))?;
        }
        Some(file)
    }

    fn create(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o755).create(&self.folder)
    }

    fn seal(&self, content: &[u8]) -> [u8; 16] {
        let mut hasher = Xxh3::new();
        hasher.update(&self.key.to_le_bytes());
        hasher.update(content);
        hasher.digest128().to_le_bytes()
    }
}

fn is_ours(status: &Metadata) -> bool {
    // SAFETY: geteuid has no preconditions.
    status.uid() == 0 || status.uid() == unsafe { libc::geteuid() }
}
