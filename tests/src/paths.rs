//! Where the tools under test and the tests' input files are.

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

fn tool_folder() -> PathBuf {
    if let Some(folder) = env::var_os("TWETO_TEST_TOOLS") {
        return path::absolute(folder).expect("TWETO_TEST_TOOLS names a folder");
    }
    let test = env::current_exe().expect("the test executable has a path");
    test.ancestors().nth(2).expect("tests run from <profile>/deps").to_owned()
}
