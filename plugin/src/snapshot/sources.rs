//! Checks that the functions from which code was specialised are still the same in this build.

use crate::snapshot::binding::Places;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use tweto_protocol::Address;
use tweto_protocol::manifest::{Reliance, SourceFunction};
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::symbols::{Fingerprint, Name, ProgramSymbols};

/// This build's symbols and this run's roots, ready to be looked up.
pub(crate) struct Directory {
    pub symbols: ProgramSymbols,
    /// The snapshot's.
    pub roots: Vec<Address>,
    by_name: FxHashMap<Name, Address>,
    /// The unit, and the index among its symbols.
    by_body: FxHashMap<Address, (usize, usize)>,
    /// For each unit, how it resolves each name.
    resolved: Vec<OnceCell<FxHashMap<Name, Address>>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum Change {
    None,
    /// The code is right, but its line table and its report are not.
    Lines,
    Meaning,
}

impl Directory {
    pub fn new(snapshot: &Snapshot, symbols: ProgramSymbols) -> Directory {
        let (mut by_name, mut by_body) = (FxHashMap::default(), FxHashMap::default());
        symbols.named().for_each(|(name, address)| _ = by_name.entry(name).or_insert(address));
        symbols.bodies().for_each(|(body, place)| _ = by_body.entry(body).or_insert(place));
        let resolved = vec![OnceCell::new(); symbols.0.len()];
        Directory { symbols, roots: snapshot.roots(), by_name, by_body, resolved }
    }

    pub fn address(&self, name: Name) -> Option<Address> {
        self.by_name.get(&name).copied()
    }

    /// The unit of the function whose body is at `address`, and its fingerprint.
    pub fn function(
        &self,
        address: Address,
        snapshot: &Snapshot,
        memory: &dyn Memory,
    ) -> Option<(usize, Fingerprint)> {
        let &(unit, index) = self.by_body.get(&address)?;
        Some((unit, snapshot.units[unit].fingerprint(index, memory)))
    }

    pub fn change(
        &self,
        source: &SourceFunction,
        places: &Places,
        snapshot: &Snapshot,
        memory: &dyn Memory,
    ) -> Change {
        let found = places.address(source.place).and_then(|at| self.function(at, snapshot, memory));
        let Some((unit, now)) = found else { return Change::Meaning };
        match &source.reliance {
            Reliance::Signature(signature) if *signature == now.signature => Change::None,
            Reliance::Body { body, lines, symbols } if *body == now.body => {
                let own = &self.symbols.0[unit];
                let pairs = || own.names.iter().copied().zip(own.addresses.iter().copied());
                let resolved = self.resolved[unit].get_or_init(|| pairs().collect());
                let is_same = symbols.iter().all(|(name, datum)| {
                    resolved.get(name).is_some_and(|now| Some(now.0) == places.value(*datum))
                });
                match (is_same, *lines == now.lines) {
                    (true, true) => Change::None,
                    (true, false) => Change::Lines,
                    (false, _) => Change::Meaning,
                }
            }
            _ => Change::Meaning,
        }
    }
}
