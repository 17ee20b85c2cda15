//! Measures where the run spends its time.

pub(crate) mod profile;
pub(crate) mod sampler;
