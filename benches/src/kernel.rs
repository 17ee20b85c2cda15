//! The SystemC kernel's source, which the peer compiles together with the model.

use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::command;
use crate::workload::files_under;

const FETCH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/fetch-kernel-source");

/// What the kernel's own build defines on Linux. Assertions stay on, as in Debian's library.
pub(crate) const DEFINES: [&str; 3] = ["-DSC_BUILD", "-DSC_INCLUDE_FX", "-DSC_HAVE_POSIX_MEMALIGN"];

pub(crate) struct Kernel {
    /// The release's `src` folder, which is also its include path.
    pub(crate) src: PathBuf,
}

impl Kernel {
    pub(crate) fn open(release: &Path) -> Result<Self> {
        let src = absolute(release)?.join("src");
        ensure!(
            src.join("systemc.h").is_file(),
            "{} is not SystemC's source, as it has no src/systemc.h: \
             unpack one with scripts/fetch-kernel-source",
            release.display()
        );
        Ok(Self { src })
    }

    pub(crate) fn fetch(release: &Path) -> Result<Self> {
        command::run(Command::new(FETCH).arg(release))
            .context("cannot fetch SystemC's source: name a copy with --kernel-source")?;
        Self::open(release)
    }

    pub(crate) fn cxx_sources(&self) -> Result<Vec<PathBuf>> {
        let mut sources = files_under(&self.src)?;
        sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
        Ok(sources)
    }

    /// QuickThreads, the C and assembly that switch between `SC_THREAD`s.
    pub(crate) fn coroutine_sources(&self) -> Result<[PathBuf; 2]> {
        let switch = match std::env::consts::ARCH {
            "x86_64" => "md/iX86_64.s",
            "aarch64" => "md/aarch64.s",
            other => bail!("the peer cannot be built on {other}: use x86_64 or aarch64"),
        };
        Ok(["qt.c", switch].map(|name| self.src.join("sysc/packages/qt").join(name)))
    }
}
