//! The transfer points that `wrapper/embed/transfers.h` plants in the loops of native code.
//!
//! Each unit has the address of a hook, followed by one byte for each point: its *flag*. While that
//! is set, the point calls `hook(flag, words, place)` with the values that are live at its loop's
//! header. The hook may run a *continuation*, `fn(words, words[0], .., words[5])`, which does the
//! rest of the function and leaves any result in `words`. Or it hands the loop back, with its state in
//! `words`.

use crate::Address;
use serde::{Deserialize, Serialize};

/// A byte. Once it is set, each continuation hands its loop back at the next round.
pub const WITHDRAWN_SYMBOL: &str = "tweto.withdrawn";

/// The first words, up to this many, are *steady*: pointers that the function will not change.
pub const MOST_STEADY: usize = 6;

/// Where a point is in its unit's bitcode.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Place(pub u64);

impl Place {
    /// Its index among the unit's symbols.
    pub fn function(self) -> usize {
        (self.0 >> 32) as usize
    }

    pub fn block(self) -> u32 {
        self.0 as u32 >> 8
    }

    /// One for an outermost loop.
    pub fn depth(self) -> u8 {
        self.0 as u8 >> 4
    }

    pub fn steady(self) -> usize {
        (self.0 as usize & 0xf).min(MOST_STEADY)
    }
}

/// A loop that a thread was seen to go round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub flag: Address,
    pub unit: usize,
    pub place: Place,
    /// Null where the word is not steady, or differed from one call to the next.
    pub steady: [Address; MOST_STEADY],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunningThread {
    /// The argument of its entry.
    pub receiver: Address,
    /// The best place to switch over comes first.
    pub loops: Vec<Sighting>,
}
