//! Virtual platforms described in YAML.
//!
//! `document` reads the files into one tree, `design` resolves that against the `catalogue` of
//! models, `build` compiles models and firmware, and `plan` hands the result to the simulation as
//! data. Every stage adds to one list of `diagnostics` and goes on as far as it can.

mod build;
mod catalogue;
mod commands;
mod design;
mod diagnostics;
mod document;
mod limits;
mod plan;
mod quantity;

pub(crate) use build::simulator::{LANGUAGE, pkg_config};
pub(crate) use build::{Workshop, tie_to_parent};
pub(crate) use commands::print;
pub(crate) use commands::run::{Options as RunOptions, Simulation, is_platform_file, run};
pub use commands::{Action, perform};
