//! The pass report. `docs/report.md` describes it.

use crate::snapshot::ProcessKind;
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub version: u32,
    pub cache: Cache,
    pub compile_seconds: f64,
    pub compile_peak_bytes: u64,
    /// From the start of simulation to a normal exit; absent until then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_seconds: Option<f64>,
    /// Where the simulation stood at a normal exit; absent until then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
    pub processes: Tally,
    pub call_sites: Tally,
    pub scheduler: Scheduler,
    pub design: Census,
    pub watch: Watching,
    /// Why nothing was compiled, if that was a choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    pub warnings: Vec<String>,
    pub process_list: Vec<Process>,
    pub site_list: Vec<Site>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cache {
    Hit,
    Miss,
    /// Nothing was looked up or compiled.
    #[default]
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub ticks: u64,
    pub tick_seconds: f64,
    pub delta_count: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub optimized: usize,
    pub total: usize,
}

/// Whether Tweto's cycle takes the place of the kernel's, and if not, why.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scheduler {
    pub optimized: bool,
    /// How many times a plan woke a method. Known at a normal exit.
    #[serde(default)]
    pub planned_runs: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Census {
    pub modules: usize,
    pub ports: usize,
    pub exports: usize,
    pub channels: usize,
    /// Interfaces bound to ports.
    pub bindings: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    pub name: String,
    pub kind: ProcessKind,
    pub optimized: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The name of its code, which processes may share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// Indices into [`Report::site_list`].
    pub sites: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watching {
    /// Distinct words, in all.
    pub words: usize,
    pub failed_checks: u64,
    pub list: Vec<Watch>,
}

/// The words that the watched code of one function takes as constant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub function: String,
    pub processes: Vec<String>,
    pub words: usize,
    pub passed_checks: u64,
    pub failed_checks: u64,
    pub changed_words: usize,
}

/// One indirect call in one specialised context.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub function: String,
    pub outcome: SiteOutcome,
    pub targets: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SiteOutcome {
    /// The target is proven.
    Direct,
    /// Tests select among direct calls.
    Guarded,
    Left,
}
