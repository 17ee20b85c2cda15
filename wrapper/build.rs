//! Builds the two libraries that the executables carry, since `cargo install` delivers only
//! executables: the plugin, and clang's pass plugin.

mod old_glibc;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// All that decides what specialised code is. Their hash keeps one build's cache from another's.
const SOURCES: [&str; 12] = [
    "../protocol",
    "../cache",
    "../bridge",
    "../plugin",
    "../translator",
    "../optimizer/src",
    "../optimizer/shim",
    "../optimizer/build.rs",
    "embed",
    "old_glibc.c",
    "old_glibc.rs",
    "../Cargo.lock",
];

fn main() {
    let missing = missing_packages();
    if !missing.is_empty() {
        let packages = missing.join(" ");
        println!("cargo::error=Tweto needs LLVM 19. On Debian or Ubuntu: apt install {packages}");
        return;
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        hash_tree(Path::new(source), &mut hasher);
    }
    let sources = format!("{:016x}", hasher.finish());
    let build = format!("{}-{sources}", env!("CARGO_PKG_VERSION"));
    println!("cargo::rustc-env=TWETO_SOURCES={sources}");
    println!("cargo::rustc-env=TWETO_BUILD={build}");
    list_warnings(&out);
    build_embed(&out);
    build_plugin(&out, &build);
}

fn llvm_headers() -> Option<PathBuf> {
    let answer = Command::new("llvm-config-19").arg("--includedir").output().ok()?;
    let folder = PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim());
    folder.join("llvm/Passes/PassPlugin.h").is_file().then_some(folder)
}

fn missing_packages() -> Vec<&'static str> {
    let has_clang = Command::new("clang++-19").arg("--version").output().is_ok();
    let needs = [("clang-19", has_clang), ("llvm-19-dev", llvm_headers().is_some())];
    needs.iter().filter(|(_, is_present)| !is_present).map(|(package, _)| *package).collect()
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) {
    match path.read_dir() {
        Ok(entries) => {
            let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
            paths.sort();
            paths.iter().for_each(|path| hash_tree(path, hasher));
        }
        Err(_) => std::fs::read(path).ok().hash(hasher),
    }
}

fn list_warnings(out: &Path) {
    let list = std::fs::File::create(out.join("warnings.txt")).expect("OUT_DIR is writable");
    run(Command::new("clang++-19").arg("--autocomplete=-W").stdout(list));
}

fn build_embed(out: &Path) {
    let (source, library) = (Path::new("embed/embed.cpp"), out.join("embed.so"));
    let modified = |path: &Path| path.metadata().and_then(|data| data.modified()).ok();
    let own = Path::new("embed").read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let mut sources = own.chain(["../bridge/runtime/helpers/vector_names.h".into()]);
    if sources.all(|source| modified(&library) > modified(&source)) {
        return;
    }
    run(Command::new("clang++-19")
        .args(["-std=c++17", "-O1", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared", "-s"])
        .args(["-fno-exceptions", "-DNDEBUG", "-isystem"])
        .args(llvm_headers())
        .args([source, Path::new("-o"), &library]));
}

fn build_plugin(out: &Path, build: &str) {
    // One folder for all of the outer build's modes, which would each have their own OUT_DIR.
    let target = out.ancestors().nth(3).unwrap_or(out).join("plugin-build");
    run(Command::new(std::env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["rustc", "--package=tweto-plugin", "--profile=plugin", "--target-dir"])
        .arg(&target)
        .arg("--")
        .args(old_glibc::prepare(&target.join("old-glibc")))
        .env("TWETO_BUILD", build)
        .env_remove("CARGO_BUILD_TARGET")
        .env_remove("RUSTC_WORKSPACE_WRAPPER"));
    std::fs::copy(target.join("plugin/libtweto_plugin.so"), out.join("plugin.so"))
        .expect("the plugin was just built");
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
