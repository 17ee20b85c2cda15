//! What else may be in a program, or watch it.

mod instruments;
mod libraries;
#[allow(dead_code, reason = "the tests of builds use the rest")]
#[path = "../builds/project.rs"]
mod project;
mod standards;

use anyhow::Result;
use project::Project;

/// The platform's objects, and the devices of `sources/`.
fn with_devices(test: impl FnOnce(&Project) -> Result<()>) -> Result<()> {
    project::with_objects(|project| {
        project.copy("tests/neighbours/sources")?;
        test(project)
    })
}
