//! An observation in terms of names, from which another build can make one of its own.

use crate::snapshot::binding::Live;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use tweto_protocol::observation::{Calls, Near, Observation, Spawned};
use tweto_protocol::symbols::Name;

#[derive(Serialize, Deserialize)]
pub(super) struct Legend {
    pub observation: Observation,
    /// Each function that ran, with its unit and its counters.
    functions: Vec<(Name, usize, Range<u32>)>,
    /// For each address in an image that has bitcode: the symbol before it, and the distance.
    addresses: Vec<(Near, Name, i64)>,
}

impl Legend {
    pub fn new(observation: &Observation, live: Live) -> Legend {
        let Live { snapshot, directory, memory } = live;
        let mut functions = Vec::new();
        for (&unit, counts) in &observation.units {
            let Some(own) = directory.symbols.0.get(unit) else { continue };
            for &(_, index) in &own.bodies {
                let counters = snapshot.units[unit].fingerprint(index, memory).counters;
                let has_run = counts.blocks.range(counters.clone()).next().is_some();
                let name = own.names.get(index).filter(|_| has_run);
                functions.extend(name.map(|name| (name.of_body(), unit, counters)));
            }
        }
        functions.sort_by_key(|(_, unit, counters)| (*unit, counters.start));
        functions.dedup();

        let named = directory.symbols.named().filter(|it| directory.address(it.0) == Some(it.1));
        let names: BTreeMap<_, _> = named.map(|(name, address)| (address, name)).collect();
        let describe = |near: Near| {
            let image = snapshot.images.get(near.0).filter(|_| snapshot.has_bitcode(near.0))?;
            let address = image.span.start.offset(near.1);
            let (start, &name) = names.range(..=address).next_back()?;
            Some((near, name, (address.0 - start.0) as i64))
        };
        let sites = observation.units.values().flat_map(|unit| unit.sites.values().flatten());
        let of_calls = sites.flat_map(|calls| [Some(calls.target), calls.receiver]);
        let of_spawned = observation
            .spawned
            .iter()
            .flat_map(|kind| kind.functors.iter().flatten().copied().chain([Some(kind.entry)]));
        let addresses = of_calls.chain(of_spawned).flatten().filter_map(describe).collect();
        Legend { observation: observation.clone(), functions, addresses }
    }

    /// It leaves out each function that has gone, or that now has another number of counters.
    pub fn translate(&self, live: Live) -> Observation {
        let Live { snapshot, directory, memory } = live;
        let find = |&(old, name, distance): &(Near, Name, i64)| {
            let address = directory.address(name).map(|start| start.offset(distance));
            (old, address.and_then(|address| Near::in_image(address, &snapshot.images)))
        };
        let moved: FxHashMap<_, _> = self.addresses.iter().map(find).collect();
        let now = |old: Near| moved.get(&old).copied().unwrap_or(Some(old));

        let mut new = Observation::default();
        for (name, old_unit, old) in &self.functions {
            let found =
                directory.address(*name).and_then(|it| directory.function(it, snapshot, memory));
            let found = found.filter(|(_, function)| function.counters.len() == old.len());
            let (Some((unit, function)), Some(counts)) =
                (found, self.observation.units.get(old_unit))
            else {
                continue;
            };
            let index = |old_index: &u32| function.counters.start + (old_index - old.start);
            for (block, &count) in counts.blocks.range(old.clone()) {
                new.add_count(unit, index(block), count);
            }
            for (site, all) in counts.sites.range(old.clone()) {
                for calls in all {
                    let Some(target) = now(calls.target) else { continue };
                    let receiver = calls.receiver.and_then(now);
                    new.add_calls(unit, index(site), Calls { target, receiver, ..*calls });
                }
            }
        }
        let spawned = |Spawned { entry, functors }: &Spawned| {
            let functors = functors.iter().map(|words| words.map(|it| it.and_then(now))).collect();
            Some(Spawned { entry: now(*entry)?, functors })
        };
        new.spawned = self.observation.spawned.iter().filter_map(spawned).collect();
        new
    }
}
