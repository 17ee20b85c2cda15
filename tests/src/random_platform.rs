//! Random TLM-2.0 platforms as C++, the same for the same seed.
//!
//! The behaviour is in the headers of `random-platform/`. Only the structure is generated: which
//! classes there are, how they nest and how they are bound.

mod classes;
mod module;
mod topology;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::small_platform::succeed;
use crate::{Compiler, Program, fixture};

/// The code without bitcode, which is the same for every seed.
static PLANNER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = tempfile::tempdir().unwrap();
    let object = scratch.path().join("planner.o");
    let mut command = Command::new("g++");
    command.args(["-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-c"]);
    succeed(command.arg(fixture("random-platform/native/planner.cpp")).arg("-o").arg(&object))
        .unwrap();
    fs::read(object).unwrap()
});

/// Builds the platform for `seed` in `folder`, and leaves its source in `folder/source`.
pub fn build(seed: u64, folder: &Path) -> Result<Program> {
    let (case, planner) = (folder.join("source"), folder.join("planner.o"));
    write_source(seed, &case)?;
    fs::write(&planner, &*PLANNER)?;
    Compiler::under_test().flags([planner]).build(&case, folder)
}

fn write_source(seed: u64, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for header in fs::read_dir(fixture("random-platform"))? {
        let header = header?;
        if header.path().is_file() {
            fs::copy(header.path(), folder.join(header.file_name()))?;
        }
    }
    let source = format!(
        "// The random platform for seed {seed}.\n#include \"platform.h\"\n\n{}\
         int sc_main(int, char*[]) {{ return simulate<Platform>({}); }}\n",
        topology::generate(seed),
        seed as u32
    );
    Ok(fs::write(folder.join("main.cpp"), source)?)
}
