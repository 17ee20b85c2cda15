//! The probes that `wrapper/embed/probes.h` plants in native code, and their like in specialised code.
//!
//! Each unit has an array of 64-bit *counters*. A block has one, and the blocks of a function follow
//! one another from the number in its metadata. An indirect call, or *site*, has two: the address of
//! the plugin's recorder, and how many calls it has recorded.
//!
//! A probe is eight bytes: four that say what it does, and the distance to its counter.

/// The unit's last symbol has five words: this, the address of its counters and how many, and the
/// same for its [transfer points](crate::transfers).
pub const MAGIC: u64 = 0x3262_7270_2e77_7400;
/// The metadata, on a function or a site of the bitcode, that has the index of its first counter.
pub const NUMBER: &str = "tweto.probe";

/// `nopl counter(%rip)`, and `incq counter(%rip)`.
pub const BLOCK_PROBE: [[u8; 4]; 2] = [[0x3e, 0x0f, 0x1f, 0x05], [0x3e, 0x48, 0xff, 0x05]];
/// `nopl site(%rip)`, and `call *site(%rip)`. The target is in rax, and the receiver in rdi.
pub const SITE_PROBE: [[u8; 4]; 2] = [[0x2e, 0x0f, 0x1f, 0x05], [0x2e, 0x48, 0xff, 0x15]];

/// Specialised code that has probes has counters of its own, which its manifest describes.
pub const COUNTERS_SYMBOL: &str = "tweto.counters";
pub const SITE_WORDS: u32 = 2;
