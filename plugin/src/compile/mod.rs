//! Decides whether to compile, and runs the optimiser.

pub(crate) mod child;
pub(crate) mod supply;
