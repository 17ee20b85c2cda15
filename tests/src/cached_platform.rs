//! `tests/cached-platform`, compiled once for all the tests of one executable.

use crate::small_platform::{compile_fixture, link};
use crate::{Program, tool};
use anyhow::Result;
use std::path::Path;
use std::sync::LazyLock;

static OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let scratch = tempfile::tempdir().unwrap();
    compile(scratch.path(), &[]).unwrap();
    std::fs::read(scratch.path().join("main.o")).unwrap()
});

/// The program's arguments.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub seed: u32,
    pub count: u32,
    pub image_words: u32,
    pub targets: u32,
    /// The target that is bound to the router's first port.
    pub first_port: u32,
    pub remap_at_ns: Option<u32>,
}

impl Workload {
    pub const USUAL: Self = Self {
        seed: 1,
        count: 20_000,
        image_words: 700,
        targets: 3,
        first_port: 0,
        remap_at_ns: None,
    };

    pub fn on(self, program: &Program) -> Program {
        let Self { seed, count, image_words, targets, first_port, remap_at_ns } = self;
        let arguments = [seed, count, image_words, targets, first_port, remap_at_ns.unwrap_or(0)];
        arguments.iter().fold(program.clone(), |program, value| program.arg(value.to_string()))
    }
}

pub fn build(folder: &Path) -> Result<Program> {
    std::fs::write(folder.join("main.o"), &*OBJECT)?;
    link(folder, |command| command.arg("main.o"))
}

/// Builds it with one constant of the source changed.
pub fn build_edited(folder: &Path) -> Result<Program> {
    compile(folder, &["-DHASH_FACTOR=37"])?;
    link(folder, |command| command.arg("main.o"))
}

fn compile(folder: &Path, flags: &[&str]) -> Result<()> {
    compile_fixture("cached-platform/main.cpp", &tool("tweto-cxx"), flags, &folder.join("main.o"))
}
