//! What a profiled simulation leaves in the folder that [`VARIABLE`] names, for `tweto run`.

use crate::{Address, Span};
use serde::{Deserialize, Serialize};

pub const VARIABLE: &str = "TWETO_PROFILE";
/// A [`Program`], as JSON.
pub const PROGRAM_FILE: &str = "program.json";
/// A [`Header`], and room for [`CAPACITY`] of [`Sample`].
pub const SAMPLES_FILE: &str = "samples";

/// Beyond this many, a random choice from the whole run is kept.
pub const CAPACITY: u64 = 4096;
/// How much of the top of the stack each sample has room for.
pub const STACK_BYTES: usize = 8192;
pub const FILE_BYTES: usize = size_of::<Header>() + CAPACITY as usize * size_of::<Sample>();

#[repr(C)]
pub struct Header {
    /// Those that were not kept count too.
    pub taken: u64,
    /// The processor time from the start of simulation to the last sample.
    pub nanoseconds: u64,
}

#[repr(C)]
pub struct Sample {
    pub rip: u64,
    pub rsp: u64,
    pub rbp: u64,
    /// How many bytes of `stack` could be read.
    pub depth: u64,
    pub stack: [u8; STACK_BYTES],
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Program {
    pub images: Vec<Image>,
    /// Where each function that has bitcode starts.
    pub with_bitcode: Vec<Address>,
    /// Those of them that are in Tweto's runtime.
    pub of_runtime: Vec<Address>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Image {
    pub path: String,
    pub span: Span,
    pub kind: ImageKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    Executable,
    Library,
    Specialised,
    Plugin,
}
