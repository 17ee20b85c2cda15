//! Every limit on the translator's work. Past one, the loop runs the steps itself.

// Following a step

pub const OPS_IN_A_STEP: usize = 4000;
/// Of all functions that are active, each of which counts for `COST_OF_A_CALL` more.
pub const REGISTERS: usize = 100_000;
pub const COST_OF_A_CALL: usize = 2000;
pub const COPIED_BYTES: u64 = 256;
pub const LOCAL_ALIGNMENT: u64 = 4096;

// Finding the program counter

/// Steps that are surveyed, in so many attempts at most.
pub const SURVEYED_STEPS: u32 = 200;
pub const SURVEY_ATTEMPTS: u32 = 100;
/// A loop is surveyed this many times, each after a longer rest.
pub const SURVEYS: u32 = 12;

// Traces

pub const STEPS_IN_A_TRACE: u32 = 32;
/// A trace takes no further step once it has so many instructions.
pub const TRACE_SIZE: usize = 1500;
/// Traces that start at one value of the program counter.
pub const VERSIONS: usize = 6;
/// Words that are compared on every entry.
pub const SETTINGS: usize = 128;
pub const SAMPLES: usize = 8;
/// A setting, or a word of guest code, is read as data once it has changed so often.
pub const CHANGES_OF_A_SETTING: u8 = 2;
pub const CHANGES_OF_CODE: u8 = 3;
/// An indexed word this near to one that steps write is taken for another guest register.
pub const REGISTER_FILE: u64 = 256;
/// An array with a checked index is taken for guest memory if it has so many bytes.
pub const GUEST_MEMORY: std::ops::Range<u64> = 4096..1 << 36;

// Heat

/// How often a step is met before a trace starts at it.
pub const HOT: u8 = 6;
/// One that lies within a trace starts another only if a trace leads to it, or after so many visits that
/// found none. Otherwise the end of each quantum would leave a new trace behind.
pub const LOST: u64 = 2 * STEPS_IN_A_TRACE as u64;
/// What the loop runs between two visits while traces are due and cannot be afforded yet.
pub const UNTRACED_STEPS: u64 = 200;
/// Translated code returns after so many steps, so that it sees what other host threads write.
pub const FUEL: u64 = 1 << 18;

// Memory, in bytes

/// Each of the areas for hot code, cold code and constants.
pub const AREA: usize = 6 << 20;
