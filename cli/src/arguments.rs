//! Reads a clang command line just enough to tell whether it links SystemC, and which one.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const STOP_BEFORE_LINKING: [&str; 9] =
    ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile", "--analyze", "-r"];
/// Options whose value is a separate argument that is not an input.
const TAKE_A_VALUE: [&str; 8] = ["-o", "-MF", "-MT", "-MQ", "-x", "-include", "-Xclang", "-mllvm"];
/// Response files may name each other, and even themselves.
const MAX_NESTING: usize = 16;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct SystemcLink {
    /// The argument before which the runtime goes: the first that names the library.
    pub position: usize,
    pub is_static: bool,
    pub names_linker: bool,
    include_folders: Vec<PathBuf>,
    /// Folders that hold the library.
    library_folders: Vec<PathBuf>,
}

impl SystemcLink {
    pub fn find(arguments: &[OsString]) -> Option<SystemcLink> {
        let expanded = arguments.iter().enumerate().flat_map(|(position, argument)| {
            expand(argument, MAX_NESTING).into_iter().map(move |word| (position, word))
        });
        let mut words = expanded.collect::<Vec<_>>().into_iter();
        let (mut link, mut first) = (SystemcLink::default(), None);
        while let Some((position, word)) = words.next() {
            let mut value_of = |option: &str| match word.as_bytes().strip_prefix(option.as_bytes())
            {
                Some([]) => words.next().map(|(_, value)| value),
                joined => joined.map(|value| OsStr::from_bytes(value).to_owned()),
            };
            let text = word.to_string_lossy();
            let mut names_library = false;
            if STOP_BEFORE_LINKING.contains(&&*text) {
                return None;
            } else if TAKE_A_VALUE.contains(&&*text) {
                words.next();
            } else if let Some(folder) = value_of("-I").or_else(|| value_of("-isystem")) {
                link.include_folders.push(folder.into());
            } else if let Some(folder) = value_of("-L") {
                link.library_folders
                    .extend(Some(PathBuf::from(folder)).filter(|f| holds_library(f)));
            } else if let Some(name) = value_of("-l") {
                names_library = is_library_option(&name.to_string_lossy());
            } else if let Some(options) = text.strip_prefix("-Wl,") {
                names_library = options.split(',').any(|option| {
                    option.strip_prefix("-l").is_some_and(is_library_option)
                        || is_library_file(Path::new(option))
                });
            } else if text == "-static" || text == "-static-pie" {
                link.is_static = true;
            } else if text.starts_with("-fuse-ld=") || text.starts_with("--ld-path=") {
                link.names_linker = true;
            } else if text == "-Xlinker" {
                // The value is read next, and nothing may come between the two.
                let value = words.as_mut_slice().first_mut();
                value.into_iter().for_each(|value| value.0 = position);
            } else if is_library_file(Path::new(&word)) {
                names_library = true;
                link.library_folders.extend(Path::new(&word).parent().map(Path::to_owned));
            }
            first = first.or(names_library.then_some(position));
        }
        Some(SystemcLink { position: first?, ..link })
    }

    pub fn may_use_an_archive(&self) -> bool {
        self.library_folders.iter().any(|folder| folder.join("libsystemc.a").is_file())
    }

    /// The folder of SystemC's headers. A link command seldom has `-I`, so the library's own
    /// installation is searched too.
    pub fn headers(&self) -> Option<PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        if let Some(folder) = variable("TWETO_SYSTEMC_INCLUDE") {
            return std::path::absolute(folder).ok();
        }
        let installed = self.library_folders.iter().flat_map(|folder| {
            ["../include", "../../include", "../src", "../../src"].map(|up| folder.join(up))
        });
        let searched = ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(variable);
        let searched = searched.flat_map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
        (self.include_folders.iter().cloned())
            .chain(installed)
            .chain(searched)
            .chain(["/usr/local/include".into(), "/usr/include".into()])
            .find(|folder| folder.join("sysc/kernel/sc_ver.h").is_file())
            .and_then(|folder| folder.canonicalize().ok())
    }
}

/// `systemc`, `systemc-2.3.4` or `:libsystemc.a`, but not `systemc-ams`.
fn is_library_option(name: &str) -> bool {
    match name.strip_prefix(':') {
        Some(file) => is_library_file(Path::new(file)),
        None => is_library_file(Path::new(&format!("lib{name}.so"))),
    }
}

fn is_library_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix("libsystemc").is_some_and(|rest| {
        matches!(rest.trim_matches(|c: char| c.is_ascii_digit() || ".-".contains(c)), "so" | "a")
    })
}

fn holds_library(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|files| files.flatten().any(|file| is_library_file(&file.path())))
}

fn expand(argument: &OsStr, nesting: usize) -> Vec<OsString> {
    let path = argument.as_bytes().strip_prefix(b"@").map(|p| Path::new(OsStr::from_bytes(p)));
    // Reading a pipe would take its content away from clang.
    match path.filter(|path| nesting > 0 && path.is_file()).map(std::fs::read) {
        Some(Ok(text)) => split(&text).iter().flat_map(|word| expand(word, nesting - 1)).collect(),
        _ => vec![argument.to_owned()],
    }
}

/// Splits a response file by GNU rules.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => word.push(byte),
            b'"' | b'\'' => quote = Some(byte),
            _ if byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(command: &str, position: Option<usize>) {
        let link = SystemcLink::find(&split(command.as_bytes()));
        assert_eq!(link.map(|link| link.position), position, "{command}");
    }

    #[test]
    fn finds_the_library_however_it_is_named() {
        check("a.o -lsystemc", Some(1));
        check("a.o -l systemc -lm", Some(1));
        check("a.o -lsystemc-2.3.4", Some(1));
        check("a.o -l:libsystemc.a", Some(1));
        check("-o sim a.o '/opt/my sc/libsystemc.so.2.3.4'", Some(3));
        check("a.o -Wl,--as-needed,-lsystemc", Some(1));
        check("a.o -Xlinker -lsystemc", Some(1));
    }

    #[test]
    fn leaves_other_commands_alone() {
        check("-c a.cpp -lsystemc", None);
        check("a.o -lsystemc-ams", None);
        check("-shared a.o -o libsystemc.so", None);
        check("a.o -lm", None);
    }

    #[test]
    fn looks_inside_nested_response_files() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (folder.path().join("outer"), folder.path().join("in ner"));
        std::fs::write(&inner, "b.o\n-lsystemc").unwrap();
        std::fs::write(&outer, format!("\"@{}\" @{}", inner.display(), outer.display())).unwrap();
        check(&format!("a.o @{}", outer.display()), Some(1));
    }
}
