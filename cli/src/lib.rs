//! The commands `tweto`, `tweto-cxx` and `tweto-cc`.

mod arguments;
pub mod cache;
pub mod doctor;
pub mod launch;
pub mod platform;
pub mod report;
pub mod run;
pub mod setup;
mod support;
pub mod verify;
pub mod wrapper;

/// The release, and a hash of the sources that its parts must agree on.
pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (build ", env!("TWETO_SOURCES"), ")");
