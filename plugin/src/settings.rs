//! The environment variables that a simulation obeys. An empty one counts as unset.

mod exclusions;

use anyhow::{Context, Result, anyhow, bail};
use exclusions::Exclusions;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tweto_cache::Store;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Auto,
    Eager,
    Off,
}

pub(crate) struct Settings {
    pub mode: Mode,
    pub optimizer: PathBuf,
    pub time_limit: Duration,
    pub emit_ir: Option<PathBuf>,
    pub is_stress_test: bool,
    pub translates_all: bool,
    /// For tests: however short a run is, its observation guides the next compile.
    pub trusts_any_run: bool,
    /// For tests: the run stops at a point that follows from this, compiles, and switches over.
    pub switch_seed: Option<u64>,
    pub exclusions: Exclusions,
    pub cache: Option<Store>,
}

impl Settings {
    /// `linked_optimizer` is where the optimiser was when the program was linked.
    pub fn from_environment(linked_optimizer: &Path) -> Result<Settings> {
        let mode = match variable("TWETO") {
            None => Mode::Auto,
            Some(mode) if mode == "auto" => Mode::Auto,
            Some(mode) if mode == "eager" => Mode::Eager,
            Some(mode) if mode == "off" => Mode::Off,
            Some(other) => bail!("TWETO={other:?} is not auto, eager or off"),
        };
        // The runtime has already acted on this one.
        if let Some(other) = variable("TWETO_SCHEDULER").filter(|v| v != "auto" && v != "off") {
            bail!("TWETO_SCHEDULER={other:?} is not auto or off");
        }
        let optimizer = match variable("TWETO_OPTIMIZER") {
            Some(path) => path.into(),
            None if linked_optimizer.exists() => linked_optimizer.into(),
            None => "tweto-optimizer".into(),
        };
        let time_limit = match variable("TWETO_TIME_LIMIT") {
            None => DEFAULT_TIME_LIMIT,
            Some(text) => match text.to_str().and_then(seconds) {
                Some(limit) => limit,
                None => bail!("TWETO_TIME_LIMIT={text:?} is not a number of seconds above zero"),
            },
        };
        let emit_ir = variable("TWETO_EMIT_IR").map(PathBuf::from);
        // The runtime reads this one too.
        let stress = variable("TWETO_STRESS").unwrap_or("0".into());
        let switch_seed = stress.to_str().and_then(|it| it.strip_prefix("switch=")?.parse().ok());
        let (translates_all, trusts_any_run) = (stress == "loops", stress == "guided");
        let is_stress_test = stress == "1" || translates_all;
        if stress != "0" && !is_stress_test && !trusts_any_run && switch_seed.is_none() {
            bail!("TWETO_STRESS={stress:?} is not 0, 1, guided, loops or switch=SEED");
        }
        let cache = Store::from_environment().map_err(|reason| anyhow!(reason))?;
        let cache = cache.filter(|_| switch_seed.is_none());
        let exclusions = exclusions()?;
        Ok(Settings {
            mode,
            optimizer,
            time_limit,
            emit_ir,
            is_stress_test,
            translates_all,
            trusts_any_run,
            switch_seed,
            exclusions,
            cache,
        })
    }

    pub fn has_optimizer(&self) -> bool {
        let path = variable("PATH").unwrap_or_default();
        let mut folders = std::env::split_paths(&path).chain([PathBuf::new()]);
        folders.any(|folder| folder.join(&self.optimizer).exists())
    }
}

fn exclusions() -> Result<Exclusions> {
    let list = variable("TWETO_EXCLUDE").unwrap_or_default();
    let Some(file) = list.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
        return Ok(Exclusions::new(&list.to_string_lossy()));
    };
    let list =
        std::fs::read(file).with_context(|| format!("TWETO_EXCLUDE: cannot read {file:?}"))?;
    Ok(Exclusions::new(&String::from_utf8_lossy(&list)))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok().filter(|limit| !limit.is_zero())
}

pub(crate) fn is_off() -> bool {
    variable("TWETO").is_some_and(|mode| mode == "off")
}

/// Absolute, because the model may change directory before the last write.
pub(crate) fn report_path() -> Option<PathBuf> {
    variable("TWETO_REPORT").map(|path| std::path::absolute(&path).unwrap_or(path.into()))
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
