//! The passes that serve Tweto's scheduler and its waits.

pub(crate) mod fanout;
pub(crate) mod nest;
pub(crate) mod phases;
pub(crate) mod retry;
pub(crate) mod wait_horizon;
