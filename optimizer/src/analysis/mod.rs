//! What the passes may ask about a function.

pub(crate) mod aliasing;
mod counters;
pub(crate) mod effects;
pub(crate) mod flow;
pub(crate) mod loops;
mod numbers;
pub(crate) mod values;
