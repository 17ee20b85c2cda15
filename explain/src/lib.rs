//! Presents a pass report to people, and adds a profile to it.

pub mod details;
mod findings;
pub mod page;
pub mod profile;
pub mod summary;
mod words;

pub use words::printable;
