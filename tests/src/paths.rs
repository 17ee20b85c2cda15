//! Where the tools under test, the kernels and the tests' input files are.

use std::env;
use std::path::{self, Path, PathBuf};

/// The tool `name` in `TWETO_TEST_TOOLS`, or else in the folder of the profile being tested.
///
/// # Panics
///
/// If the tool has not been built.
pub fn tool(name: &str) -> PathBuf {
    let tool = tool_folder().join(name);
    assert!(
        tool.is_file(),
        "{} does not exist: run `make test`, or set TWETO_TEST_TOOLS to the folder that holds it",
        tool.display()
    );
    tool
}

/// A file or folder of this crate, such as `equivalence/two-instances`.
pub fn fixture(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Cargo's `target` folder.
pub fn target_folder() -> PathBuf {
    profile_folder().parent().expect("a profile has a parent folder").to_owned()
}

pub(crate) fn script(name: &str) -> PathBuf {
    fixture("../scripts").join(name)
}

/// Holds the kernels' sources, objects and installations.
pub(crate) fn kernel_folder() -> PathBuf {
    match env::var_os("TWETO_TEST_KERNELS") {
        Some(folder) => path::absolute(folder).expect("TWETO_TEST_KERNELS names a folder"),
        None => target_folder().join("kernels"),
    }
}

fn tool_folder() -> PathBuf {
    if let Some(folder) = env::var_os("TWETO_TEST_TOOLS") {
        return path::absolute(folder).expect("TWETO_TEST_TOOLS names a folder");
    }
    profile_folder()
}

/// Tests run from `<profile>/deps`, and this crate's executables from `<profile>`.
fn profile_folder() -> PathBuf {
    let mut folder = env::current_exe().expect("the executable has a path");
    folder.pop();
    if folder.ends_with("deps") {
        folder.pop();
    }
    folder
}
