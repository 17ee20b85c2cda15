//! The SystemC kernels that programs are built against.

use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;
use std::{env, fmt};

use anyhow::{Context, Error, Result};

use crate::compiler::output_of;
use crate::paths::{kernel_folder, script};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// The one that pkg-config finds.
    System,
    Shared(Release),
    Static(Release),
    /// Shared, with link-time optimisation and `-Bsymbolic-functions`.
    Ubuntu(Release),
}

/// A release of SystemC that `scripts/build-kernel` can fetch and build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    V2_3_4,
    V3_0_1,
}

impl Kernel {
    pub const ALL: [Self; 6] = [
        Self::System,
        Self::Shared(Release::V2_3_4),
        Self::Static(Release::V2_3_4),
        Self::Ubuntu(Release::V2_3_4),
        Self::Shared(Release::V3_0_1),
        Self::Static(Release::V3_0_1),
    ];

    /// The kernel that `TWETO_TEST_KERNEL` names, or else the system's.
    pub fn chosen() -> Result<Self> {
        match env::var("TWETO_TEST_KERNEL") {
            Ok(name) if !name.is_empty() => name.parse().context("TWETO_TEST_KERNEL"),
            _ => Ok(Self::System),
        }
    }

    /// The kernel's `--cflags` or `--libs`. Its first use builds it.
    pub fn flags(self, option: &str) -> Result<Vec<String>> {
        let mut command = Command::new("pkg-config");
        if let Some(prefix) = self.install()? {
            command.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
        }
        let flags = output_of(command.args([option, "systemc"]))?;
        // Outside /usr/include, the kernel's own headers would fail `-Wextra -Werror`.
        let as_system = |flag: &str| match flag.strip_prefix("-I") {
            Some(folder) => format!("-isystem{folder}"),
            None => flag.to_owned(),
        };
        Ok(flags.split_whitespace().map(as_system).collect())
    }

    /// Builds the kernel unless that has been done, and returns its prefix. The system's has none.
    pub fn install(self) -> Result<Option<PathBuf>> {
        let Some((release, kind)) = self.recipe() else { return Ok(None) };
        let prefix = kernel_folder().join(self.to_string());
        let mut command = Command::new(script("build-kernel"));
        output_of(command.args([release.number(), kind]).arg(&prefix))?;
        Ok(Some(prefix))
    }

    fn recipe(self) -> Option<(Release, &'static str)> {
        match self {
            Self::System => None,
            Self::Shared(release) => Some((release, "shared")),
            Self::Static(release) => Some((release, "static")),
            Self::Ubuntu(release) => Some((release, "ubuntu")),
        }
    }
}

impl Release {
    /// Fetches the source unless that has been done, and returns its folder.
    pub fn source(self) -> Result<PathBuf> {
        let folder = kernel_folder().join(format!("src-{}", self.number()));
        output_of(Command::new(script("fetch-kernel-source")).arg(&folder).arg(self.number()))?;
        Ok(folder)
    }

    fn number(self) -> &'static str {
        match self {
            Self::V2_3_4 => "2.3.4",
            Self::V3_0_1 => "3.0.1",
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.recipe() {
            Some((release, kind)) => write!(formatter, "{}-{kind}", release.number()),
            None => formatter.write_str("system"),
        }
    }
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|kernel| kernel.to_string() == name).with_context(|| {
            let names = Self::ALL.map(|kernel| kernel.to_string()).join(", ");
            format!("{name} is not a kernel: choose one of {names}")
        })
    }
}
