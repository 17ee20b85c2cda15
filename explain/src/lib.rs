//! Presents a pass report to people.

pub mod summary;
