//! Temporary folders that outlive a failed test.

use std::path::Path;

use anyhow::{Context, Result};

/// Runs `test` in a new folder. If it returns an error, the folder is kept and the error names it.
pub fn with_scratch<T>(name: &str, test: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let folder = tempfile::TempDir::with_prefix(format!("tweto-{name}-"))
        .context("cannot create a temporary folder")?;
    test(folder.path())
        .with_context(|| format!("{name} failed; its files are in {}", folder.keep().display()))
}
