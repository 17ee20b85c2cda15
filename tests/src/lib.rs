//! Builds SystemC programs with the tools under test, runs them and compares what they do.
//!
//! | Variable | Effect |
//! |---|---|
//! | `TWETO_TEST_TOOLS` | The folder that holds the tools, instead of the tested profile's |
//! | `TWETO_TEST_FLAGS` | Compiler flags that replace `-O2` |
//! | `TWETO_TEST_SEEDS` | The random platforms, networks and programs to test: `a..b`, or one seed |
//! | `TWETO_TEST_KERNEL` | The kernel to build against, such as `3.0.1-shared`, instead of the system's |
//! | `TWETO_TEST_KERNELS` | The folder that keeps the built kernels, instead of `target/kernels` |

pub mod cached_platform;
mod compiler;
mod equivalence;
mod kernel;
mod paths;
mod program;
pub mod random_platform;
mod scratch;
mod seeds;
pub mod small_platform;

pub use compiler::{Compiler, systemc_flags};
pub use equivalence::{check_equivalence, check_in_mode, check_survival, check_switching};
pub use kernel::{Kernel, Release};
pub use paths::{fixture, target_folder, tool};
pub use program::{Outcome, Program};
pub use scratch::with_scratch;
pub use seeds::chosen_seeds;
