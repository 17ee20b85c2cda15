//! Names for a program's functions and variables that stay the same when it is built again.
//!
//! `wrapper/embed/fingerprints.h` gives each unit a table of 64-bit words: a [`Name`] for each of its
//! symbols, and then four words of a [`Fingerprint`] for each of its functions. A unit without one,
//! as earlier releases made, counts as changed in every part whenever its bitcode changes.

use crate::snapshot::{Memory, Snapshot, Unit};
use crate::{Address, Span};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// No two symbols of a unit share one. Across units it is only a hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(pub u64);

impl Name {
    /// For a function's own body, which need not be where its symbol leads.
    pub fn of_body(self) -> Name {
        Name(!self.0)
    }
}

pub struct Fingerprint {
    /// Covers the signature, the instructions, and the name and signature of all that they mention.
    pub body: u64,
    /// Covers its name, type and attributes.
    pub signature: u64,
    /// Covers the source lines.
    pub lines: u64,
    /// Those of its probes, among the unit's.
    pub counters: Range<u32>,
}

impl Fingerprint {
    pub const SIZE: u64 = 32;
}

/// A unit's tables, as read from memory.
pub struct UnitSymbols {
    /// By the index of the symbol.
    pub names: Vec<Name>,
    pub addresses: Vec<Address>,
    /// Each body that the linker kept, with the index of its symbol.
    pub bodies: Vec<(Address, usize)>,
}

/// Those of each unit.
pub struct ProgramSymbols(pub Vec<UnitSymbols>);

impl ProgramSymbols {
    pub fn read(snapshot: &Snapshot, memory: &dyn Memory) -> ProgramSymbols {
        ProgramSymbols(snapshot.units.iter().map(|unit| unit.read_symbols(memory)).collect())
    }

    /// Where a name comes more than once, the first counts.
    pub fn named(&self) -> impl Iterator<Item = (Name, Address)> {
        self.0.iter().flat_map(|unit| {
            let body = |&(body, index): &(_, usize)| Some((unit.names.get(index)?.of_body(), body));
            let symbols = unit.names.iter().copied().zip(unit.addresses.iter().copied());
            unit.bodies.iter().filter_map(body).chain(symbols.filter(|it| it.1 != Unit::NO_ADDRESS))
        })
    }

    /// Each body, with its unit and its index there. Functions that the linker found identical share
    /// an address, and the first counts.
    pub fn bodies(&self) -> impl Iterator<Item = (Address, (usize, usize))> {
        self.0.iter().enumerate().flat_map(|(number, unit)| {
            unit.bodies.iter().map(move |&(body, index)| (body, (number, index)))
        })
    }
}

impl Unit {
    fn read_symbols(&self, memory: &dyn Memory) -> UnitSymbols {
        let addresses: Vec<_> = memory.words(self.symbols).into_iter().map(Address).collect();
        let names = match self.fingerprints {
            Some(table) => memory.words(Span::new(table, self.symbols.size())),
            None => (0..addresses.len() as u64).map(|it| self.hash.wrapping_add(it)).collect(),
        };
        let pairs = memory.words(self.definitions);
        let bodies = pairs.chunks_exact(2).map(|it| (Address(it[0]), it[1] as usize)).collect();
        UnitSymbols { names: names.into_iter().map(Name).collect(), addresses, bodies }
    }

    /// For the function with this `index` among the symbols.
    pub fn fingerprint(&self, index: usize, memory: &dyn Memory) -> Fingerprint {
        let place = |table| table + self.symbols.size() + Fingerprint::SIZE * index as u64;
        let words =
            self.fingerprints.map(|it| memory.words(Span::new(place(it), Fingerprint::SIZE)));
        let whole = self.hash.wrapping_add(index as u64);
        let words = words.and_then(|words| words.try_into().ok());
        let [body, signature, lines, counters] = words.unwrap_or([whole, whole, whole, 0]);
        let (first, count) = (counters as u32, (counters >> 32) as u32);
        Fingerprint { body, signature, lines, counters: first..first.saturating_add(count) }
    }
}
