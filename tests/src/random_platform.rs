//! Random TLM-2.0 platforms as C++, the same for the same seed.
//!
//! The behaviour is in the headers of `random-platform/`. Only the structure is generated: which
//! classes there are, how they nest and how they are bound.

mod classes;
mod module;
mod topology;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::fixture;

/// Writes the platform for `seed` and its headers to `folder`, which then builds as a case.
pub fn write_case(seed: u64, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for header in fs::read_dir(fixture("random-platform"))? {
        let header = header?;
        fs::copy(header.path(), folder.join(header.file_name()))?;
    }
    let source = format!(
        "// The random platform for seed {seed}.\n#include \"platform.h\"\n\n{}\
         int sc_main(int, char*[]) {{ return simulate<Platform>(); }}\n",
        topology::generate(seed)
    );
    Ok(fs::write(folder.join("main.cpp"), source)?)
}
