//! Specialises a simulation's processes. It sees the simulation only through a snapshot and reads
//! of memory, and knows nothing of SystemC's layout.

mod aliasing;
mod budget;
mod emit;
#[cfg(test)]
mod filetests;
mod flow;
mod getters;
mod import;
mod job;
mod layout;
mod listing;
mod llvm;
mod loggers;
mod loops;
mod obstacles;
mod outcomes;
mod passes;
mod phases;
mod pipeline;
mod portable;
mod reason;
mod server;
mod sites;
mod specialise;
mod symbols;
mod templates;
mod units;
mod values;
mod world;

pub use server::serve;
