//! Puts specialised code into the running program, with the checks that it calls.

pub(crate) mod loader;
pub(crate) mod symbol_file;
pub(crate) mod watch;
