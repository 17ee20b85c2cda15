//! Specialises a simulation's processes. It sees the simulation only through a snapshot and reads
//! of memory, and knows of SystemC only what the bridge tells it.
//!
//! Each module imports only those before it: `llvm`, `policy`, `world`, `import`, `analysis`,
//! `remarks`, `passes`, `pipeline`, `emit`, `job`, `priority`, `server`.

mod analysis;
mod emit;
#[cfg(test)]
mod filetests;
mod import;
mod job;
mod llvm;
mod passes;
mod pipeline;
mod policy;
mod priority;
mod remarks;
mod server;
mod world;

#[doc(hidden)]
pub use priority::rest_between_turns;
pub use server::serve;
