//! The files that the wrapper carries, unpacked or compiled on first use.
//!
//! They live in the user's own cache folder, never in `TWETO_CACHE_DIR`, which may be shared. Each
//! appears by a rename, so parallel builds are safe, and each is made again if it is deleted.

use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;

const EMBED_PASS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/embed.so"));
const PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.so"));

macro_rules! runtime_sources {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../bridge/runtime/", $name)))),*] };
}
const RUNTIME_SOURCES: &[(&str, &str)] = runtime_sources![
    "frozen.h",
    "helpers.h",
    "helpers/payload.h",
    "helpers/time.h",
    "helpers/tree.h",
    "hook.h",
    "kernel.h",
    "kernel_known.h",
    "kernel_unknown.h",
    "runtime.cpp",
    "scheduler/agenda.h",
    "scheduler/calm.h",
    "scheduler/cycle.h",
    "scheduler/events.h",
    "scheduler/fanout.h",
    "scheduler/fibers.h",
    "scheduler/helpers.h",
    "scheduler/layout.h",
    "scheduler/observers.h",
    "scheduler/probe.h",
    "scheduler/signals.h",
    "scheduler/start.h",
    "scheduler/timeline.h",
    "scheduler/waits.h",
    "settings.h",
    "sockets.h"
];

pub(crate) struct Support {
    folder: PathBuf,
}

impl Support {
    pub fn open() -> Result<Support> {
        // SAFETY: geteuid has no preconditions.
        let user = unsafe { libc::geteuid() };
        let fallback = std::env::temp_dir().join(format!("tweto-{user}"));
        let mut faults = Vec::new();
        for root in tweto_cache::user_folder().into_iter().chain([fallback]) {
            let folder = root.join(concat!("support-", env!("TWETO_BUILD")));
            let prepare = || {
                DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
                for level in [&root, &folder] {
                    let status = level.metadata()?;
                    let is_private = status.uid() == user && status.mode() & 0o002 == 0;
                    ensure!(is_private, "another user could write to it");
                }
                Ok(tempfile::tempfile_in(&folder)?)
            };
            match prepare() {
                Ok(_) => return Ok(Support { folder }),
                Err(error) => faults.push(format!("{}: {error}", root.display())),
            }
        }
        bail!("no folder for Tweto's support files ({}); set XDG_CACHE_HOME", faults.join("; "))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn embed_pass(&self) -> Result<PathBuf> {
        self.provide("embed.so", |_, file| Ok(fs::write(file, EMBED_PASS)?))
    }

    /// The runtime object, compiled against the SystemC headers in `headers`.
    pub fn runtime(&self, headers: Option<&Path>) -> Result<PathBuf> {
        let optimizer = std::env::current_exe()?.with_file_name("tweto-optimizer");
        let version = headers.and_then(|folder| fs::read(folder.join("sysc/kernel/sc_ver.h")).ok());
        let mut hasher = DefaultHasher::new();
        (&optimizer, headers, &version).hash(&mut hasher);
        self.provide(&format!("runtime-{:016x}.o", hasher.finish()), |scratch, object| {
            for (name, text) in RUNTIME_SOURCES {
                let path = scratch.join(name);
                fs::create_dir_all(path.parent().unwrap_or(scratch))?;
                fs::write(path, text)?;
            }
            fs::write(scratch.join("plugin.so"), PLUGIN)?;
            fs::write(scratch.join("optimizer-path"), optimizer.as_os_str().as_bytes())?;
            let without_headers = || self.compile(scratch, object, &["-DTWETO_NO_HEADERS".into()]);
            match headers.filter(|_| version.is_some()) {
                Some(folder) => {
                    self.compile(scratch, object, &["-I".into(), folder.into()]).or_else(|error| {
                        eprintln!("tweto: warning: {error:#}; the program will run natively");
                        without_headers()
                    })
                }
                None => without_headers(),
            }
        })
    }

    fn compile(&self, scratch: &Path, object: &Path, options: &[OsString]) -> Result<()> {
        let mut plugin = OsString::from("-fpass-plugin=");
        plugin.push(self.embed_pass()?);
        let output = Command::new("clang++-19")
            .current_dir(scratch)
            .args(["-std=c++17", "-O2", "-fPIC", "-fno-access-control", "-ffp-contract=off", "-w"])
            .args(options)
            .args([plugin, "-c".into(), "runtime.cpp".into(), "-o".into(), object.into()])
            .output()
            .context("cannot run clang++-19; install Debian's clang-19")?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let first = errors.lines().find(|line| line.contains("error")).unwrap_or(&errors);
        ensure!(output.status.success(), "cannot compile Tweto's runtime: {first}");
        Ok(())
    }

    /// `make` gets a scratch folder and the file to write.
    fn provide(&self, name: &str, make: impl Fn(&Path, &Path) -> Result<()>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if !path.exists() {
            let build = || {
                let scratch = tempfile::tempdir_in(&self.folder)?;
                let file = scratch.path().join("result");
                make(scratch.path(), &file)?;
                anyhow::Ok(fs::rename(file, &path)?)
            };
            build().with_context(|| format!("cannot prepare {}", path.display()))?;
        }
        Ok(path)
    }
}
