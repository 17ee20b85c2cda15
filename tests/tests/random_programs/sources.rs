//! The C++ that generated programs are built around.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tweto_tests::fixture;

/// Copies `random-program/<name>` to `folder/source`, so that a kept folder builds by itself.
pub fn copy(name: &str, folder: &Path) -> Result<PathBuf> {
    let (from, to) = (fixture("random-program").join(name), folder.join("source"));
    copy_folder(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(to)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
