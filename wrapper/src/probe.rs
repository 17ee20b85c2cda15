//! Recognises the trial compiles by which a build system learns what its compiler can do.
//!
//! If GCC answered those, a project would choose features that send all its files to GCC.

use crate::arguments::{Line, is_among};
use std::path::Path;

/// Those of autoconf, SCons, CMake, Meson and hand-written scripts, without the extension.
const FILES: &str = "conftest conftest_* CMakeCCompilerId CMakeCXXCompilerId CMakeCCompilerABI \
    CMakeCXXCompilerABI sanitycheck* ffconf.*";
/// Those of CMake, Meson, SCons, waf and hand-written scripts.
const FOLDERS: &str = "CMakeTmp CMakeScratch meson-private .sconf_temp .conf_check_* config-temp";

pub(crate) fn is_probe(line: &Line) -> bool {
    let has_folder = |path: &Path| path.iter().any(|it| is_among(FOLDERS, &it.to_string_lossy()));
    let is_trial = |path: &Path| {
        // Makefiles try options on these two.
        ["-", "/dev/null"].map(Path::new).contains(&path)
            || path.file_stem().is_some_and(|stem| is_among(FILES, &stem.to_string_lossy()))
            || has_folder(path)
    };
    line.sources().any(|source| is_trial(source.text.as_ref()))
        || std::env::current_dir().is_ok_and(|folder| has_folder(&folder))
}
