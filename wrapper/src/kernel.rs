//! Finds the SystemC kernel among the inputs of a link. It is known by its symbols, since it may
//! have any name, be part of a larger library, or be reached through a linker script.

use super::mismatch::Api;
use super::symbols::{Names, Which};
use crate::arguments::{Input, Link, Name};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Only the kernel defines this.
pub(super) const MARK: &str = "_ZN7sc_core18sc_module_registry16elaboration_doneEv";
const SYSTEM_FOLDERS: [&str; 6] =
    ["/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/usr/lib", "/lib", "/usr/local/lib"];
const LARGEST_SCRIPT: u64 = 1 << 20;
/// Scripts may name each other, and even themselves.
const MAX_NESTING: usize = 4;

pub(super) struct Kernel {
    /// The word before which the runtime goes.
    pub position: usize,
    /// None if only its name says what it is, as when the linker has folders of its own.
    pub path: Option<PathBuf>,
    pub names: Names,
}

impl Kernel {
    pub fn find(link: &Link) -> Option<Kernel> {
        let search = Search::new(link);
        link.inputs.iter().find_map(|input| search.kernel_in(input, MAX_NESTING))
    }

    pub fn api(&self) -> Option<Api> {
        Api::all_in(&self.names.text()).next()
    }

    /// Whether it is one object with the model. The linker redirects no call inside an object.
    pub fn holds_sc_main(&self) -> bool {
        let is_object = self.path.as_ref().is_some_and(|it| it.extension() == Some("o".as_ref()));
        is_object && self.names.text().split('\0').any(|name| name == "sc_main")
    }

    /// Whether it is an archive for link-time optimisation.
    pub fn is_bitcode(&self) -> bool {
        // The end of a member's header, and the start of its content.
        const MEMBER: &[u8] = b"`\nBC\xc0\xde";
        let archive = self.path.as_ref().filter(|path| path.extension() == Some("a".as_ref()));
        let bytes = archive.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        bytes.windows(MEMBER.len()).any(|window| window == MEMBER)
    }

    /// Whether the link could need the kernel at all. Build systems give `-lsystemc` to libraries
    /// that have no use for it, and those must not come to depend on it.
    pub fn may_be_used(&self, link: &Link) -> bool {
        let search = Search::new(link);
        let others = link.inputs.iter().filter_map(|input| search.file_of(input));
        others.filter(|path| Some(path) != self.path.as_ref()).any(|path| {
            match Names::of(&path, Which::All) {
                Some(names) => names.mention("7sc_core"),
                // Source code or bitcode, rather than a system library's script.
                None => path.extension().is_none_or(|it| it != "so" && it != "a"),
            }
        })
    }
}

struct Search {
    folders: Vec<PathBuf>,
}

impl Search {
    fn new(link: &Link) -> Search {
        let mut folders = link.library_folders.clone();
        let (clangs, linkers) = SYSTEM_FOLDERS.split_at(SYSTEM_FOLDERS.len() - 1);
        folders.extend(clangs.iter().map(PathBuf::from));
        folders.extend(std::env::var_os("LIBRARY_PATH").iter().flat_map(std::env::split_paths));
        folders.extend(linkers.iter().map(PathBuf::from));
        Search { folders }
    }

    fn kernel_in(&self, input: &Input, nesting: usize) -> Option<Kernel> {
        let position = input.position;
        let Some(path) = self.file_of(input) else {
            let is_named = matches!(&input.name, Name::Library(name) if is_kernel_option(name));
            return is_named.then(|| Kernel { position, path: None, names: Names::default() });
        };
        if let Some(names) = Names::of(&path, Which::Defined) {
            return names.mention(MARK).then_some(Kernel { position, path: Some(path), names });
        }
        let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SCRIPT);
        let script = (is_small && nesting > 0).then(|| std::fs::read_to_string(&path))?.ok()?;
        script_inputs(&script).into_iter().find_map(|word| {
            let name = match word.strip_prefix("-l") {
                Some(library) => Name::Library(library.into()),
                None => {
                    let near = [Path::new(""), path.parent()?].into_iter();
                    let folders = near.chain(self.folders.iter().map(PathBuf::as_path));
                    Name::Path(folders.map(|folder| folder.join(word)).find(|it| it.is_file())?)
                }
            };
            self.kernel_in(&Input { name, ..input.clone() }, nesting - 1)
        })
    }

    fn file_of(&self, input: &Input) -> Option<PathBuf> {
        let library = match &input.name {
            Name::Path(path) => return Some(path.clone()),
            Name::Library(library) => library,
        };
        let with = |end: &str| OsString::from_iter(["lib".as_ref(), &**library, end.as_ref()]);
        let names = match library.as_bytes().strip_prefix(b":") {
            Some(file) => vec![OsStr::from_bytes(file).to_owned()],
            None if input.wants_archive => vec![with(".a")],
            None => vec![with(".so"), with(".a")],
        };
        let mut files = self.folders.iter().flat_map(|it| names.iter().map(|name| it.join(name)));
        files.find(|file| file.is_file())
    }
}

/// The words in each `INPUT` and `GROUP` command.
fn script_inputs(script: &str) -> Vec<&str> {
    let commands = ["INPUT", "GROUP"].into_iter().flat_map(|name| script.split(name).skip(1));
    let lists = commands.filter_map(|rest| {
        let (list, mut depth) = (rest.trim_start().strip_prefix('(')?, 1);
        let end = list.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        Some(&list[..end?])
    });
    let pieces = lists.flat_map(|list| list.split('"').enumerate());
    let words = pieces.flat_map(|(index, piece)| {
        let is_quoted = index % 2 == 1;
        piece.split(move |c: char| !is_quoted && (c.is_whitespace() || "(),".contains(c)))
    });
    words.filter(|word| !word.is_empty() && *word != "AS_NEEDED").collect()
}

/// `systemc`, `systemc-2.3.4` or `:libsystemc.a`, but not `systemc-ams`.
fn is_kernel_option(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    is_kernel_file(Path::new(&name.strip_prefix(':').map_or(format!("lib{name}.so"), Into::into)))
}

pub(super) fn is_kernel_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix("libsystemc").is_some_and(|rest| {
        matches!(rest.trim_matches(|c: char| c.is_ascii_digit() || ".-".contains(c)), "so" | "a")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_the_kernels_names() {
        let names = ["systemc", "systemc-2.3.4", ":libsystemc.a", ":libsystemc.so.3.0"];
        assert!(names.iter().all(|name| is_kernel_option(name.as_ref())));
        assert!(!is_kernel_option("systemc-ams".as_ref()));
    }

    #[test]
    fn reads_linker_scripts() {
        let script = "OUTPUT_FORMAT(x) GROUP ( a.so AS_NEEDED(-lb), \"c d.a\" ) INPUT(e) INPUT(f";
        assert_eq!(script_inputs(script), ["e", "a.so", "-lb", "c d.a"]);
    }
}
