//! Response files, by GNU rules.

use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

/// Response files may name each other, and even themselves.
const MAX_NESTING: usize = 16;

/// The words that `argument` stands for.
pub(crate) fn expand(argument: &OsStr) -> Vec<OsString> {
    fn within<'a>(argument: &'a OsStr, parents: &[&'a OsStr]) -> Vec<OsString> {
        let may_read = parents.len() < MAX_NESTING && !parents.contains(&argument);
        // Reading a pipe would take its content away from clang.
        match path_of(argument).filter(|path| may_read && path.is_file()).map(std::fs::read) {
            Some(Ok(text)) => {
                let parents = [parents, &[argument]].concat();
                split(&text).iter().flat_map(|word| within(word, &parents)).collect()
            }
            _ => vec![argument.to_owned()],
        }
    }
    within(argument, &[])
}

/// `argument`, or if it names a pipe, one that names a copy, which can be read more than once.
pub(crate) fn settle(argument: OsString) -> Result<OsString> {
    match path_of(&argument).filter(|path| is_pipe(path)).map(std::fs::read) {
        Some(Ok(text)) => keep(&text),
        _ => Ok(argument),
    }
}

/// An argument that stands for `words`, in this process and its children.
pub(crate) fn write(words: &[OsString]) -> Result<OsString> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_bytes() {
            let is_special = byte.is_ascii_whitespace() || b"\\\"'".contains(&byte);
            text.extend(is_special.then_some(b'\\').into_iter().chain([byte]));
        }
        text.push(b'\n');
    }
    keep(&text)
}

pub(crate) fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|status| status.file_type().is_fifo())
}

/// A file with no name, which children inherit.
pub(crate) fn memory_file(content: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"tweto-input".as_ptr(), 0) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new and has no other owner.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(content)?;
    Ok(file)
}

fn keep(text: &[u8]) -> Result<OsString> {
    let file = memory_file(text).context("cannot copy a response file")?;
    Ok(format!("@/proc/self/fd/{}", file.into_raw_fd()).into())
}

fn path_of(argument: &OsStr) -> Option<&Path> {
    argument.as_bytes().strip_prefix(b"@").map(|path| Path::new(OsStr::from_bytes(path)))
}

pub(crate) fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => word.push(byte),
            b'"' | b'\'' => quote = Some(byte),
            b' ' | b'\t' | b'\r' | b'\n' => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_words_are_read_back() {
        let words = ["a b", "c\\d", "\"e\"", "it's", "two\nlines", "$(f)"].map(OsString::from);
        assert_eq!(expand(&write(&words).unwrap()), words);
    }

    #[test]
    fn files_nest_but_do_not_loop() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (folder.path().join("outer"), folder.path().join("in ner"));
        let itself = OsString::from(format!("@{}", outer.display()));
        std::fs::write(&inner, "b.o\n-lsystemc").unwrap();
        std::fs::write(&outer, format!("\"@{}\" {}", inner.display(), itself.display())).unwrap();
        assert_eq!(expand(&itself), ["b.o".into(), "-lsystemc".into(), itself]);
    }
}
