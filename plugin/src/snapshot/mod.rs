//! Reads the running program: its images, its memory and its CPU.

pub(crate) mod binding;
pub(crate) mod cpu;
pub(crate) mod heap;
pub(crate) mod images;
pub(crate) mod mapped;
pub(crate) mod mappings;
pub(crate) mod memory;
pub(crate) mod pieces;
pub(crate) mod sources;
pub(crate) mod usage;
