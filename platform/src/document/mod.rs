//! Reads a platform file, its includes and the command line's overrides into one tree.

mod index;
mod layers;
mod overrides;
mod tree;
mod yaml;

pub use index::substitute;
pub use layers::{Reader, merge};
pub use tree::{Fields, Node, Value};

/// The version of the format that this release reads.
pub const VERSION: u64 = 1;

pub const TOP_KEYS: [&str; 12] = [
    "version",
    "description",
    "include",
    "templates",
    "sources",
    "include_dirs",
    "libraries",
    "quantum",
    "time",
    "clocks",
    "components",
    "test",
];
/// Besides the model's parameters.
pub const COMPONENT_KEYS: [&str; 5] = ["model", "instances", "bind", "map", "image"];
