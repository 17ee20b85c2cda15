//! Part of the build script: lets a plugin that is linked here load under glibc 2.28.
//!
//! A link binds each function to its newest version. Those below only moved into the C library in
//! glibc 2.32 and 2.34, so the plugin is linked against imitations of the libraries that had them.
//! Later releases still answer to those names. `old_glibc.c` has the functions that 2.28 lacks.

use super::run;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Each library, and its functions by version.
const MOVED: [(&str, &[(&str, &str)]); 3] = [
    (
        "libdl.so.2",
        &[
            ("GLIBC_2.2.5", "dladdr dlclose dlerror dlopen dlsym dlvsym"),
            ("GLIBC_2.3.3", "dladdr1 dlinfo"),
        ],
    ),
    (
        "libpthread.so.0",
        &[(
            "GLIBC_2.2.5",
            "pthread_attr_getguardsize pthread_attr_getstack pthread_getattr_np pthread_getspecific \
             pthread_key_create pthread_key_delete pthread_once pthread_setspecific pthread_sigmask",
        )],
    ),
    ("librt.so.1", &[("GLIBC_2.3.3", "timer_create timer_delete timer_gettime timer_settime")]),
];

/// Fills `folder`, and returns rustc's options.
pub fn prepare(folder: &Path) -> Vec<OsString> {
    std::fs::create_dir_all(folder).expect("the target folder is writable");
    let clang = || {
        let mut command = Command::new("clang++-19");
        command
            .current_dir(folder)
            .args(["-x", "c", "-O2", "-fPIC", "-Wall", "-Wextra", "-Werror"]);
        command
    };
    let write = |name, text: &str| std::fs::write(folder.join(name), text).expect("as above");
    for (library, versions) in MOVED {
        let (mut source, mut script) = (String::new(), String::new());
        for (version, functions) in versions {
            source.extend(functions.split(' ').map(|name| format!("void {name}(void) {{}}\n")));
            script += &format!("{version} {{ {}; }};\n", functions.replace(' ', "; "));
        }
        write("imitation.c", &source);
        write("versions", &script);
        let file = library.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        run(clang()
            .args(["-shared", "-nostdlib", "-Wl,--version-script=versions", "imitation.c"])
            .args([&format!("-Wl,-soname,{library}"), "-o", file]));
    }
    write("missing.c", include_str!("old_glibc.c"));
    run(clang().args(["-c", "missing.c"]));
    let link_argument =
        OsString::from_iter(["-Clink-arg=".into(), OsString::from(folder.join("missing.o"))]);
    vec!["-L".into(), folder.into(), link_argument]
}
