//! What the passes may ask about a function.

pub(crate) mod aliasing;
pub(crate) mod effects;
pub(crate) mod flow;
pub(crate) mod loops;
pub(crate) mod values;
