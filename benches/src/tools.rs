//! Finds the Tweto programs under test.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};

/// Absolute paths, because commands run in other folders.
pub(crate) struct Tools {
    pub(crate) tweto: PathBuf,
    pub(crate) cxx: PathBuf,
}

impl Tools {
    pub(crate) fn find(folder: Option<&Path>) -> Result<Self> {
        let folder = match folder {
            Some(folder) => absolute(folder)?,
            None => std::env::current_exe()?.parent().context("tweto-bench has no folder")?.into(),
        };
        let find = |name| {
            let path = folder.join(name);
            ensure!(
                path.is_file(),
                "{} does not exist: run `make build`, or name its folder with --tools",
                path.display()
            );
            Ok(path)
        };
        Ok(Self { tweto: find("tweto")?, cxx: find("tweto-cxx")? })
    }
}
