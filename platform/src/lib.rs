//! Virtual platforms described in YAML.
//!
//! `document` reads the files into one tree, `design` resolves that against the `catalogue` of
//! models, `build` compiles models and firmware, and `plan` hands the result to the simulation as
//! data. Every stage adds to one list of `diagnostics` and goes on as far as it can. While the
//! simulation runs, a `session` serves it with gdb, the test and the traces.

pub mod build;
pub mod catalogue;
pub mod design;
pub mod diagnostics;
pub mod document;
pub mod isa;
pub mod limits;
pub mod plan;
pub mod quantity;
pub mod session;
