//! What the plugin, the optimiser and the command line say to each other.

mod address;
pub mod manifest;
pub mod report;
pub mod snapshot;
pub mod wire;

pub use address::{Address, Span};
use std::path::PathBuf;

/// Changes whenever a plugin and an optimiser of different builds would misunderstand each other.
pub const VERSION: u32 = 1;

/// Tweto's folder in the user's XDG cache.
pub fn user_cache_folder() -> Option<PathBuf> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|p| p.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    Some(cache.join("tweto"))
}
