//! The files that the wrapper carries, unpacked or compiled on first use.
//!
//! They live in the user's own cache folder, never in `TWETO_CACHE_DIR`, which may be shared. Each
//! appears by a rename, so parallel builds are safe, and each is made again if it is deleted.

use crate::headers::{Target, VERSION_HEADER};
use crate::process;
use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;

const EMBED_PASS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/embed.so"));
const PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.so"));

static RUNTIME_SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../bridge/runtime");
const RUNTIME_OPTIONS: [&str; 6] =
    ["-std=c++17", "-O2", "-fPIC", "-fno-access-control", "-ffp-contract=off", "-w"];

pub struct Support {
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

    /// The runtime object.
    pub(crate) fn runtime(&self, target: &Target) -> Result<PathBuf> {
        let optimizer = std::env::current_exe()?.with_file_name("tweto-optimizer");
        let version = match target {
            Target::Headers(folder) => fs::read(folder.join(VERSION_HEADER)).ok(),
            Target::Native(_) => None,
        };
        let mut hasher = DefaultHasher::new();
        (&optimizer, target, version, RUNTIME_OPTIONS).hash(&mut hasher);
        self.provide(&format!("runtime-{:016x}.o", hasher.finish()), |scratch, object| {
            RUNTIME_SOURCES.extract(scratch)?;
            fs::write(scratch.join("plugin.so"), PLUGIN)?;
            fs::write(scratch.join("optimizer-path"), optimizer.as_os_str().as_bytes())?;
            let compile = |options: &[OsString]| self.compile(scratch, object, options);
            let no_headers = || OsString::from("-DTWETO_NO_HEADERS");
            match target {
                Target::Headers(folder) => {
                    compile(&["-I".into(), folder.into()]).or_else(|error| {
                        eprintln!("tweto: warning: {error:#}; the program will run natively");
                        compile(&[no_headers()])
                    })
                }
                Target::Native(reason) => {
                    let escaped: String = reason.bytes().map(|b| format!("\\{b:03o}")).collect();
                    compile(&[no_headers(), format!("-DTWETO_OBSTACLE=\"{escaped}\"").into()])
                }
            }
        })
    }

    /// An object with the symbol that `bridge/runtime/helpers/payload.h` looks for.
    pub(crate) fn stock_new_mark(&self) -> Result<PathBuf> {
        self.provide("stock-new.o", |scratch, object| {
            let source = "[[gnu::visibility(\"hidden\")]] extern const long tweto_stock_new = 1;";
            fs::write(scratch.join("runtime.cpp"), source)?;
            self.compile(scratch, object, &[])
        })
    }

    fn compile(&self, scratch: &Path, object: &Path, options: &[OsString]) -> Result<()> {
        let mut plugin = OsString::from("-fpass-plugin=");
        plugin.push(self.embed_pass()?);
        let output = Command::new(process::find("clang++-19"))
            .current_dir(scratch)
            // ccache may stand in for clang, and would not see the files that the runtime embeds.
            .env("CCACHE_DISABLE", "1")
            .args(RUNTIME_OPTIONS)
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
                // Parallel links wait for one compile. Without locks, each makes its own.
                let lock = File::create(self.folder.join(format!("{name}.lock")))?;
                // SAFETY: the descriptor is open.
                unsafe { libc::flock(lock.as_raw_fd(), libc::LOCK_EX) };
                if !path.exists() {
                    let scratch = tempfile::tempdir_in(&self.folder)?;
                    let file = scratch.path().join("result");
                    make(scratch.path(), &file)?;
                    fs::rename(file, &path)?;
                }
                anyhow::Ok(())
            };
            build().with_context(|| format!("cannot prepare {}", path.display()))?;
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What RHEL 8 has of each family of symbol versions.
    const FLOORS: [(&str, &[u32]); 4] = [
        ("GLIBC", &[2, 28]),
        ("GLIBCXX", &[3, 4, 25]),
        ("CXXABI", &[1, 3, 11]),
        ("GCC", &[7, 0, 0]),
    ];

    fn is_old_enough(version: &str) -> bool {
        let (family, number) = version.rsplit_once('_').unwrap_or_default();
        let number: Result<Vec<u32>, _> = number.split('.').map(str::parse).collect();
        number.is_ok_and(|it| FLOORS.iter().any(|floor| floor.0 == family && *it <= *floor.1))
    }

    #[test]
    fn the_plugin_needs_nothing_newer_than_glibc_2_28() {
        assert!(is_old_enough("GLIBC_2.3.4") && !is_old_enough("GLIBC_2.29"));
        let plugin = tempfile::NamedTempFile::new().unwrap();
        fs::write(&plugin, PLUGIN).unwrap();
        let listing = Command::new("nm").args(["-D", "-u"]).arg(plugin.path()).output().unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap();
        assert!(listing.contains(" dlopen@"), "{listing}");
        let is_too_new = |line: &&str| match line.split_once('@') {
            Some((_, version)) => !is_old_enough(version),
            None => line.trim_start().starts_with('U'),
        };
        let too_new: Vec<_> = listing.lines().filter(is_too_new).map(str::trim).collect();
        assert!(too_new.is_empty(), "avoid these, or add them to wrapper/old_glibc.*: {too_new:?}");
    }
}
