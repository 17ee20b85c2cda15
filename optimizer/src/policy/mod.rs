//! How much work the optimiser may do, and its reasons for leaving code alone.

pub(crate) mod budget;
pub(crate) mod reason;
