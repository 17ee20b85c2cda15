//! The commands `tweto`, `tweto-cxx` and `tweto-cc`.

mod arguments;
pub mod cache;
pub mod platform;
pub mod report;
pub mod run;
mod support;
pub mod wrapper;
