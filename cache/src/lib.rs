//! The cache folder: files that appear whole, are believed only if intact and trusted, and are
//! removed when there are too many.
//!
//! The folder holds `code/KEY/NAME`. Everything in it is disposable.

mod bucket;

pub use bucket::{Bucket, Fault};

use rustix::fs::{Dir, Mode, OFlags};
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const DEFAULT_LIMIT: u64 = 1 << 30;
const KEY_DIGITS: usize = 32;

pub struct Store {
    pub folder: PathBuf,
    /// In bytes.
    pub limit: u64,
}

#[derive(Default)]
pub struct Usage {
    pub bytes: u64,
    /// Files of compiled code.
    pub entries: usize,
}

/// Tweto's folder in the user's XDG cache.
pub fn user_folder() -> Option<PathBuf> {
    let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    Some(cache.join("tweto"))
}

/// Fails where writing a file of `size` bytes would end the process with SIGXFSZ.
pub fn check_file_limit(size: usize) -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if size as u64 > limit.rlim_cur { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

impl Store {
    /// `None` if the user has no cache folder.
    pub fn from_environment() -> Result<Option<Store>, String> {
        let limit = match variable("TWETO_CACHE_SIZE") {
            None => DEFAULT_LIMIT,
            Some(text) => text.to_str().and_then(parse_size).ok_or_else(|| {
                format!("TWETO_CACHE_SIZE={text:?} is not a size such as 500MiB or 2G")
            })?,
        };
        let folder = variable("TWETO_CACHE_DIR").map(PathBuf::from).or_else(user_folder);
        // The model may change directory before the last write.
        Ok(folder.and_then(|f| std::path::absolute(f).ok()).map(|folder| Store { folder, limit }))
    }

    pub fn bucket(&self, key: u128) -> Bucket {
        Bucket::new(self.folder.join(format!("code/{key:0KEY_DIGITS$x}")), key)
    }

    /// Whether a file that this user writes here is read back and believed.
    pub fn probe(&self) -> io::Result<Result<(), Fault>> {
        let bucket = self.bucket(std::process::id().into());
        let result = bucket.write("probe", &[]).and_then(|()| Ok(bucket.read("probe")?.map(drop)));
        let _ = fs::remove_dir_all(bucket.path(""));
        result
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        for (path, status) in self.buckets().iter().flat_map(|bucket| files(bucket)).flatten() {
            usage.bytes += status.len();
            usage.entries += usize::from(bucket::is_entry(&path));
        }
        usage
    }

    /// Removes only what Tweto put there, whatever else the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        self.buckets().iter().try_for_each(|bucket| match fs::remove_dir_all(bucket) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        })
    }

    /// Removes the buckets that were used longest ago, until the rest fit the limit.
    pub fn trim(&self) {
        let measure = |bucket: PathBuf| {
            // One that cannot be measured would pass for the oldest.
            let files = files(&bucket).ok()?;
            let used = files.iter().filter_map(|(_, status)| status.modified().ok()).max();
            let bytes: u64 = files.iter().map(|(_, status)| status.len()).sum();
            Some((used.unwrap_or(SystemTime::UNIX_EPOCH), bytes, bucket))
        };
        let mut buckets: Vec<_> = self.buckets().into_iter().filter_map(measure).collect();
        buckets.sort();
        let mut total: u64 = buckets.iter().map(|bucket| bucket.1).sum();
        for (_, bytes, bucket) in buckets {
            if total > self.limit && fs::remove_dir_all(bucket).is_ok() {
                total -= bytes;
            }
        }
    }

    fn buckets(&self) -> Vec<PathBuf> {
        let is_key =
            |name: &[u8]| name.len() == KEY_DIGITS && name.iter().all(u8::is_ascii_hexdigit);
        let is_bucket = |(path, status): &(PathBuf, fs::Metadata)| {
            status.is_dir() && is_key(path.file_name().unwrap_or_default().as_encoded_bytes())
        };
        files(&self.folder.join("code"))
            .into_iter()
            .flatten()
            .filter(is_bucket)
            .map(|(path, _)| path)
            .collect()
    }
}

/// An absent folder has none. The C library's way of listing would take memory from the heap of a
/// running simulation.
fn files(folder: &Path) -> io::Result<Vec<(PathBuf, fs::Metadata)>> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let opened = rustix::fs::open(folder, flags, Mode::empty()).map_err(io::Error::from);
    let Some(opened) = unless_absent(opened)? else { return Ok(Vec::new()) };
    let mut files = Vec::new();
    for entry in Dir::new(opened)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." {
            let path = folder.join(name);
            files.extend(unless_absent(path.symlink_metadata())?.map(|status| (path, status)));
        }
    }
    Ok(files)
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// Every unit is a power of 1024.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let shift = match text[number.len()..].trim_end_matches("ib").trim_end_matches('b') {
        "" => 0,
        "k" => 10,
        "m" => 20,
        "g" => 30,
        "t" => 40,
        _ => return None,
    };
    let number: f64 = number.trim().parse().ok().filter(|number| *number >= 0.0)?;
    Some((number * (1u64 << shift) as f64) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let sizes = ["4096", "2G", "500MiB", "1.5 kb", "lots", "-1", "3X"].map(parse_size);
        assert_eq!(
            sizes,
            [Some(4096), Some(2 << 30), Some(500 << 20), Some(1536), None, None, None]
        );
    }

    #[test]
    fn the_least_recently_used_go_first_and_strangers_stay() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store { folder: folder.path().into(), limit: 2500 };
        let mut names = Vec::new();
        for key in 1..=3 {
            names.push(store.bucket(key).add_entry(&[key as u8; 1000]).unwrap());
            let file = fs::File::open(store.bucket(key).path(&names[key as usize - 1])).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64)).unwrap();
        }
        store.bucket(1).touch(&names[0]);
        let stranger = folder.path().join("code/mine");
        fs::create_dir(&stranger).unwrap();
        store.trim();
        assert_eq!([1, 2, 3].map(|key| store.bucket(key).entries().unwrap().len()), [1, 0, 1]);
        store.clear().unwrap();
        assert!(store.usage().entries == 0 && stranger.exists());
    }
}
