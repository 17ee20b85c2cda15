//! Platform files, the models and the commands, used as a firmware engineer uses them.
//!
//! | Variable | Effect |
//! |---|---|
//! | `TWETO_TEST_STREAMS` | How many random instruction streams to compare with QEMU |
//! | `TWETO_BLESS` | Rewrites the catalogue of models and the schema |

mod atomics;
mod commands;
mod desk;
mod errors;
mod format;
mod gdb;
mod images;
mod manual;
mod models;
mod own_models;
mod qemu;
mod runs;
mod scripts;
mod semihosting;
mod stream;
mod terminal;
mod traces;
mod translation;
