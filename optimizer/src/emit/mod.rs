//! Turns the finished code into a shared object, a manifest and listings.

pub(crate) mod layout;
pub(crate) mod listing;
pub(crate) mod object;
mod origins;
pub(crate) mod outcomes;
