//! Records what a build step read and wrote, by content, to tell whether it must run again.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};
use xxhash_rust::xxh3::Xxh3;

/// The file holds a digest and then the paths, with a zero byte between each and the next.
pub fn write(stamp: &Path, files: &[PathBuf]) -> io::Result<()> {
    let digest = digest(files.iter().map(PathBuf::as_path))?;
    let paths = files.iter().map(|file| file.as_os_str().as_bytes());
    fs::write(stamp, [digest.as_bytes()].into_iter().chain(paths).collect::<Vec<_>>().join(&0))
}

pub fn is_current(stamp: &Path) -> bool {
    let text = fs::read(stamp).unwrap_or_default();
    let mut words = text.split(|&byte| byte == 0);
    let recorded = words.next().unwrap_or_default();
    let files = words.map(|word| Path::new(OsStr::from_bytes(word)));
    digest(files).is_ok_and(|digest| digest.as_bytes() == recorded)
}

fn digest<'f>(files: impl Iterator<Item = &'f Path>) -> io::Result<String> {
    let mut hasher = Xxh3::new();
    for file in files {
        let contents = fs::read(file)?;
        hasher.update(&contents.len().to_le_bytes());
        hasher.update(&contents);
    }
    Ok(format!("{:032x}", hasher.digest128()))
}

/// Whether a file was saved while the step ran, so that the step may have read the old text.
pub fn changed_since(started: SystemTime, files: &[PathBuf]) -> bool {
    let during = started..SystemTime::now();
    files.iter().any(|file| {
        file.metadata().and_then(|data| data.modified()).is_ok_and(|time| during.contains(&time))
    })
}

/// The prerequisites in the first rule of a makefile, as compilers and linkers write one.
pub fn dependencies(makefile: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut word) = (Vec::new(), Vec::new());
    let mut bytes = makefile.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'#')) | (b'$', Some(b'$')) => word.extend(bytes.next()),
            (b'\\', Some(b'\n')) => drop(bytes.next()),
            (b'\n', _) => break,
            (b' ', _) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    let prerequisites = words.into_iter().filter(|word| !word.is_empty()).skip(1);
    prerequisites.map(|word| OsString::from_vec(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_may_have_odd_names() {
        let found =
            dependencies("a\\ b.o: /x/caf\u{e9}\\ \\#1.c \\\n  /y/$$z.h\n\n/y/$$z.h:\n".as_bytes());
        assert_eq!(found, ["/x/caf\u{e9} #1.c", "/y/$z.h"].map(PathBuf::from));
    }
}
