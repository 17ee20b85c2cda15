//! What the passes note for the report.

pub(crate) mod obstacles;
pub(crate) mod sites;
