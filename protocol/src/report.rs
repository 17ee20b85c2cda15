//! The pass report. `docs/report.md` describes it.

use crate::snapshot::ProcessKind;
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub version: u32,
    /// The executable, or the platform file.
    pub program: String,
    pub cache: Cache,
    pub compile_seconds: f64,
    pub compile_peak_bytes: u64,
    /// How long the optimiser worked beside the run for the code that it switched to.
    pub background_seconds: f64,
    /// From the start of simulation until it switched over to specialised code, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switched_seconds: Option<f64>,
    /// More than one if the work moved on, and was compiled again.
    pub switches: u64,
    /// From the start of simulation to a normal exit; absent until then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_seconds: Option<f64>,
    /// Where the simulation stood at a normal exit; absent until then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
    pub processes: Tally,
    /// Processes that were spawned after elaboration. Known at a normal exit.
    pub spawned: Tally,
    /// Simulation contexts after the first, which the other members do not describe. Known at a normal exit.
    pub later_contexts: u64,
    /// How many of those got specialised code.
    pub later_contexts_optimized: u64,
    /// Whether an observation guided the code.
    pub guided: bool,
    /// Whether this run's own is being taken, for a later compile.
    pub observed: bool,
    pub call_sites: Tally,
    pub scheduler: Scheduler,
    pub design: Census,
    pub watch: Watching,
    /// The hot loops that may be interpreters. Known at a normal exit.
    pub translations: Vec<Translation>,
    /// Why nothing was compiled, if that was a choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    pub warnings: Vec<String>,
    pub turned_off: Vec<TurnedOff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    pub process_list: Vec<Process>,
    pub site_list: Vec<Site>,
    /// Direct calls to the user's code that has no bitcode. They are not call sites.
    pub native_call_list: Vec<Site>,
    pub graph: Graph,
}

/// An optimisation that the way in which the program was built rules out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TurnedOff {
    pub optimization: String,
    pub reason: String,
}

/// The modules and primitive channels of the design, and what their ports are bound to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub kind: NodeKind,
    /// The library that its class comes from, if that has no bitcode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    Module,
    Channel,
}

/// Its ends are indices into [`Graph::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EdgeKind {
    /// From an initiator to a target.
    Socket,
    /// From a port to its interface, or from a channel to an input.
    Port,
}

/// Where the time of the simulation's thread went. The four parts add up to `samples`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub samples: u64,
    pub cpu_seconds: f64,
    pub model: u64,
    pub transport: u64,
    pub scheduler: u64,
    pub without_bitcode: u64,
    /// Those that were taken in specialised code, whatever their part.
    pub specialised: u64,
    /// Those in any code that has bitcode, specialised or not.
    pub with_bitcode: u64,
    /// Each of these is also counted in one of the four parts.
    pub data_types: u64,
    pub tracing: u64,
    pub reporting: u64,
    pub checks: u64,
    /// These share out `without_bitcode`. Both lists start with the largest.
    pub libraries: Vec<LibraryTime>,
    pub functions: Vec<FunctionTime>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LibraryTime {
    pub name: String,
    pub samples: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionTime {
    pub name: String,
    pub part: Part,
    pub samples: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Model,
    Transport,
    Scheduler,
    WithoutBitcode,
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
    /// How many times a wake list woke a method. Known at a normal exit.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// The name of its code, which processes may share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// Indices into [`Report::site_list`].
    pub sites: Vec<usize>,
    /// Indices into [`Report::native_call_list`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub native_calls: Vec<usize>,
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

/// One thread's or one object's runs of a loop that may be an interpreter. A step is one round of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Translation {
    pub function: String,
    /// Whether it has a program counter.
    pub is_recognised: bool,
    pub translated_steps: u64,
    /// Absent unless it was recognised. It may count up to half a million steps that were still to come.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interpreted_steps: Option<u64>,
    pub traces: u64,
    /// Why it was not recognised, or else what keeps its commonest step from being translated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

/// One indirect call in one specialised context.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Site {
    pub function: String,
    /// The mangled name of `function`.
    #[serde(default)]
    pub symbol: String,
    /// The user's line that makes the call or leads to it, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The instances that control passes through, from the process's own to the one that is called.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_more_routes: bool,
    pub outcome: SiteOutcome,
    pub targets: Vec<String>,
    /// The known targets that run as they were compiled, and should not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub native_targets: Vec<NativeTarget>,
    /// Why it was left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why a site that was not left has `native_targets`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// Its column in the line table of the specialised code. No other site has the same.
    #[serde(default)]
    pub mark: u32,
    /// Those of the profile that were taken in this call or under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NativeTarget {
    pub function: String,
    /// Mangled. Empty if its file is stripped.
    pub symbol: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SiteOutcome {
    /// The target is proven.
    Direct,
    /// Tests select among direct calls.
    Guarded,
    #[default]
    Left,
}
