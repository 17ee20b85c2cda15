//! Keeps slow builds until their inputs change.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result};

use crate::workload::files_under;

/// A digest of everything that a build depends on.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Stamp(u64);

impl Stamp {
    /// Covers `settings`, and the names and contents of the files below `sources`.
    pub(crate) fn new(settings: impl Hash, sources: &Path) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        settings.hash(&mut hasher);
        for path in files_under(sources)? {
            let contents =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            (path, contents).hash(&mut hasher);
        }
        Ok(Self(hasher.finish()))
    }

    /// Calls `build` to fill `folder`, unless it holds a finished build with this stamp.
    pub(crate) fn build_once(
        self,
        folder: &Path,
        build: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (file, digest) = (folder.join("stamp"), format!("{:016x}\n", self.0));
        if fs::read_to_string(&file).is_ok_and(|stored| stored == digest) {
            return Ok(());
        }
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        // An interrupted build must not pass for the one that it partly replaces.
        fs::write(&file, "")?;
        build()?;
        Ok(fs::write(&file, digest)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rebuilds_only_after_a_change_or_a_failure() -> Result<()> {
        let (sources, out) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let builds = |flag: &str, text: &str| -> Result<bool> {
            fs::write(sources.path().join("main.cpp"), text)?;
            let mut built = false;
            Stamp::new(flag, sources.path())?.build_once(out.path(), || {
                built = true;
                anyhow::ensure!(text != "broken");
                Ok(())
            })?;
            Ok(built)
        };
        assert!(builds("-O2", "one")?);
        assert!(!builds("-O2", "one")?);
        assert!(builds("-O3", "one")?);
        assert!(builds("-O3", "two")?);
        assert!(builds("-O3", "broken").is_err());
        assert!(builds("-O3", "two")?);
        Ok(())
    }
}
