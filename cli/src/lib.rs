//! The arguments and the output of the command `tweto`.

pub mod cache;
pub mod doctor;
pub mod launch;
pub mod platform;
pub mod report;
pub mod run;
pub mod setup;
pub mod verify;

pub use tweto_wrapper::VERSION;
