//! The SystemC programs in `benches/workloads`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub(crate) const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/workloads");

pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) sources: Vec<PathBuf>,
    /// The same program with every transaction fused by hand.
    pub(crate) fused: Option<PathBuf>,
}

impl Workload {
    pub(crate) fn named(name: &str) -> Result<Self> {
        let known = names()?;
        ensure!(
            known.iter().any(|candidate| candidate == name),
            "there is no workload `{name}`: choose from {}",
            known.join(", ")
        );
        let folder = Path::new(FOLDER).join(name);
        let mut sources = files_under(&folder)?;
        sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
        let fused = Some(folder.join("fused.cc")).filter(|path| path.is_file());
        Ok(Self { name: name.to_owned(), sources, fused })
    }
}

pub(crate) fn names() -> Result<Vec<String>> {
    let folders = entries(Path::new(FOLDER))?.into_iter().filter(|path| path.is_dir());
    Ok(folders.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect())
}

/// Every file below `folder`, sorted so that link order and stamps are repeatable.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
