//! The commands `tweto`, `tweto-cxx` and `tweto-cc`.

mod arguments;
pub mod cache;
pub mod platform;
pub mod run;
mod summary;
mod support;
pub mod wrapper;
