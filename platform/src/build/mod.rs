//! Builds models and firmware into the user's cache, and only when their inputs have changed.

pub mod firmware;
pub mod library;
mod progress;
pub mod simulator;
pub mod sources;
mod stamp;
mod workshop;

pub use workshop::Workshop;

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Has the child end when this thread does, so that nothing runs on after `tweto` is killed.
pub fn tie_to_parent(command: &mut Command) -> &mut Command {
    // SAFETY: prctl is safe between fork and exec, and touches no memory.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
            Ok(())
        })
    }
}
