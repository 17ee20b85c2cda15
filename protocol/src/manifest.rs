//! What the optimiser returns beside the shared object.

use crate::Address;
use crate::report::Site;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// The undefined symbols of the shared object that stand for live addresses.
    pub slots: Vec<Slot>,
    /// One for each process of the snapshot, in the same order.
    pub processes: Vec<Outcome>,
    pub sites: Vec<Site>,
    /// An upper bound on the stack that specialised code uses beyond what native code would.
    pub stack_growth: u64,
    /// Faults that cost some speed, for the user to see.
    pub warnings: Vec<String>,
    pub peak_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub symbol: String,
    pub address: Address,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// `sites` are indices into [`Manifest::sites`].
    Specialised {
        symbol: String,
        sites: Vec<usize>,
    },
    Native {
        reason: String,
    },
}
