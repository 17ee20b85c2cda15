//! Asks a user's code which models it has. That happens in a child process, which it may crash.

use super::simulator::Toolchain;
use super::tie_to_parent;
use crate::catalogue::Catalogue;
use anyhow::{Context, Result, anyhow, ensure};
use std::ffi::{CStr, c_char};
use std::path::Path;
use std::process::{Command, Stdio};

/// `models/include/tweto/model.h` defines it.
const ENTRY: &[u8] = b"tweto_catalogue_v1";

pub fn inspect(path: &Path, toolchain: &Toolchain) -> Result<Catalogue> {
    let mut command = Command::new(std::env::current_exe()?);
    let catalogue = read_catalogue(command.arg("describe-library").arg(path))?;
    let (path, theirs, ours) = (path.display(), &catalogue.systemc, &toolchain.version);
    ensure!(!catalogue.models.is_empty(), "{path} has no TWETO_MODEL");
    ensure!(
        ours.starts_with(theirs),
        "{path} was built for SystemC {theirs}, and pkg-config selects {ours}: rebuild it"
    );
    Ok(catalogue)
}

/// Runs a command whose last line is a catalogue.
pub fn read_catalogue(command: &mut Command) -> Result<Catalogue> {
    command.env("SC_COPYRIGHT_MESSAGE", "DISABLE").env_remove("TWETO_PLAN").stdin(Stdio::null());
    let output = tie_to_parent(command).output().context("cannot list the models")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    match complaint.trim().strip_prefix("tweto: ") {
        Some(cause) if !output.status.success() => return Err(anyhow!("{cause}")),
        _ => ensure!(
            output.status.success(),
            "the models' code failed as it started ({}) {}",
            output.status,
            complaint.trim()
        ),
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().rfind(|line| line.starts_with("{\"systemc\"")).unwrap_or_default();
    serde_json::from_str(line).context("cannot read the list of models")
}

/// The child's side of `inspect`.
pub fn describe(path: &Path) -> Result<String> {
    let name = path.display();
    // SAFETY: the user asked for this code to run, and this process does nothing else.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
        anyhow!(
            "cannot load {name}: {error}; build it with `tweto-cxx -shared -fPIC $(tweto flags)`"
        )
    })?;
    // SAFETY: the header gives the symbol this type, and it returns a string that is never freed.
    let text = unsafe {
        let entry = library.get::<extern "C" fn() -> *const c_char>(ENTRY);
        let entry = entry.map_err(|_| anyhow!("{name} has no TWETO_MODEL from <tweto/model.h>"))?;
        CStr::from_ptr(entry()).to_string_lossy().into_owned()
    };
    std::mem::forget(library);
    Ok(format!("\n{text}\n"))
}
