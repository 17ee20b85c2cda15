//! Chooses what to compile the runtime against, so that it agrees with the kernel being linked.

use super::kernel::Kernel;
use crate::arguments::Link;
use std::path::{Path, PathBuf};

pub(crate) const VERSION_HEADER: &str = "sysc/kernel/sc_ver.h";

/// What the runtime is compiled for.
#[derive(Debug, Hash, PartialEq)]
pub(crate) enum Target {
    /// The folder of SystemC's headers.
    Headers(PathBuf),
    /// Why the program must run natively. It will say so.
    Native(String),
}

/// These lay out the standard library's types differently. Each shows in the kernel's symbols.
const OTHER_LIBRARIES: [(&str, &str); 3] = [
    ("St3__1", "-stdlib=libc++"),
    ("St7__debug", "-D_GLIBCXX_DEBUG"),
    ("_ZN7sc_core17sc_version_stringE", "-D_GLIBCXX_USE_CXX11_ABI=0"),
];

pub(super) fn target(link: &Link, kernel: &Kernel) -> Target {
    let text = kernel.names.text();
    // The kernel may be only one part of its library.
    let own: Vec<_> = text.split('\0').filter(|name| name.contains("_ZN7sc_core")).collect();
    let shows = |mark: &str| own.iter().any(|name| name.contains(mark));
    if let Some((_, option)) = OTHER_LIBRARIES.iter().find(|(mark, _)| shows(mark)) {
        return Target::Native(format!("Tweto does not know a SystemC built with {option}"));
    }
    let wanted = kernel.api().map(|api| api.version);
    let fits =
        |folder: &PathBuf| version_in(folder).is_some_and(|it| wanted.is_none_or(|w| w == it));
    match candidates(link, kernel).into_iter().find(fits).and_then(|it| it.canonicalize().ok()) {
        Some(folder) => Target::Headers(folder),
        None => Target::Native(format!(
            "usable SystemC headers were not found when this program was linked; set \
             TWETO_SYSTEMC_INCLUDE{} and link it again",
            wanted.map_or(String::new(), |[a, b, c]| format!(" to those of {a}.{b}.{c}"))
        )),
    }
}

/// A link command seldom has `-I`, so the library's own installation is searched too.
fn candidates(link: &Link, kernel: &Kernel) -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(folder) = variable("TWETO_SYSTEMC_INCLUDE") {
        return vec![folder.into()];
    }
    let files = kernel.path.iter().flat_map(|path| [Some(path.clone()), path.canonicalize().ok()]);
    let installed = files.flatten().flat_map(|file| {
        ["../include", "../../include", "../src", "../../src"].map(|up| file.with_file_name(up))
    });
    let searched = ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(variable);
    let searched = searched.flat_map(|list| std::env::split_paths(&list).collect::<Vec<_>>());
    (link.include_folders.iter().cloned())
        .chain(installed)
        .chain(searched)
        .chain(["/usr/local/include".into(), "/usr/include".into()])
        .collect()
}

fn version_in(folder: &Path) -> Option<[u32; 3]> {
    let header = std::fs::read(folder.join(VERSION_HEADER)).ok()?;
    let header = String::from_utf8_lossy(&header);
    let [major, minor, patch] = ["MAJOR", "MINOR", "PATCH"].map(|part| {
        let name = format!("SC_VERSION_{part}");
        let mut uses = header.split(&name).skip(1);
        uses.find_map(|rest| rest.split_whitespace().next()?.parse().ok())
    });
    Some([major?, minor?, patch?])
}
