//! What the plugin, the optimiser and the command line say to each other.

mod address;
pub mod manifest;
pub mod observation;
pub mod probes;
pub mod remedy;
mod repeats;
pub mod report;
pub mod rtti;
pub mod samples;
pub mod snapshot;
mod spans;
pub mod steps;
pub mod symbols;
pub mod transfers;
pub mod wire;

pub use address::{Address, Span};
pub use spans::Spans;

/// Changes whenever a plugin and an optimiser of different builds would misunderstand each other.
pub const VERSION: u32 = 7;
