//! What a platform may ask for. `docs/platform-format.md` states the same figures.

/// In bytes.
pub const FILE_SIZE: u64 = 4 << 20;
/// Lists and mappings inside one another.
pub const NESTING: usize = 32;
/// Keys and values in all files, once aliases and instances are expanded.
pub const VALUES: usize = 1_000_000;
/// Text of this many bytes counts as one more value.
pub const BYTES_PER_VALUE: usize = 64;
/// How often files are read, in all.
pub const INCLUDES: usize = 256;
pub const INSTANCES: usize = 10_000;
/// Buses between an initiator and a target.
pub const BUS_DEPTH: usize = 32;
/// Windows, in the maps and again in what the initiators see of them.
pub const WINDOWS: usize = 1_000_000;
pub const SHOWN_ERRORS: usize = 100;
