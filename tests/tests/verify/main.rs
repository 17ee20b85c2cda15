//! `tweto verify`, and the settings by which it narrows a difference.

mod against;
mod causes;
mod exclusions;
mod files;
mod refusals;
mod results;
mod subject;
mod workloads;
