//! What runs of one build were seen to do. It holds no address, and only ever guides guesses.

use crate::Address;
use crate::snapshot::Image;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How many words of a spawned process's functor are noted.
pub const CAPTURED_WORDS: usize = 8;
/// How many spawned processes with the same entry have theirs noted.
pub const CAPTURED_FUNCTORS: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// By the index of the unit.
    pub units: BTreeMap<usize, UnitCounts>,
    pub spawned: Vec<Spawned>,
}

/// By the index of the counter: see [`probes`](crate::probes). What never ran is absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UnitCounts {
    pub blocks: BTreeMap<u32, u64>,
    pub sites: BTreeMap<u32, Vec<Calls>>,
}

/// So many calls of a site had this target and receiver.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Calls {
    pub target: Near,
    pub receiver: Option<Near>,
    pub count: u64,
}

/// The entry of processes that were spawned after elaboration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spawned {
    pub entry: Near,
    /// For some of them, what each word of the functor pointed to.
    pub functors: Vec<[Option<Near>; CAPTURED_WORDS]>,
}

/// An index into [`Snapshot::roots`](crate::snapshot::Snapshot::roots), and a distance from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Near(pub usize, pub i64);

impl Near {
    /// The images are the first roots.
    pub fn in_image(address: Address, images: &[Image]) -> Option<Near> {
        let index = images.iter().position(|image| image.span.contains(address))?;
        Some(Near(index, (address.0 - images[index].span.start.0) as i64))
    }

    pub fn address(self, roots: &[Address]) -> Option<Address> {
        Some(roots.get(self.0)?.offset(self.1))
    }
}

/// Finds the [`Near`] of an address.
pub struct Locator {
    images: Vec<Image>,
    /// In order, with the index of each.
    roots: Vec<(Address, usize)>,
}

impl Locator {
    /// An address that is further than this from every root is in no object of the design.
    const REACH: u64 = 1 << 20;

    pub fn new(images: &[Image], roots: &[Address]) -> Locator {
        let mut roots: Vec<_> = roots.iter().copied().zip(0..).collect();
        roots.sort_unstable();
        Locator { images: images.to_vec(), roots }
    }

    pub fn near(&self, address: Address) -> Option<Near> {
        Near::in_image(address, &self.images).or_else(|| {
            let (below, above) =
                self.roots.split_at(self.roots.partition_point(|it| it.0 < address));
            let near = |&(root, index): &(Address, usize)| {
                Near(index, address.0.wrapping_sub(root.0) as i64)
            };
            let nears = below.last().into_iter().chain(above.first()).map(near);
            let nearest = nears.min_by_key(|near| near.1.unsigned_abs());
            nearest.filter(|near| near.1.unsigned_abs() < Self::REACH)
        })
    }
}

impl Observation {
    /// How many blocks have run, in all.
    pub fn work(&self) -> u64 {
        let counts = self.units.values().flat_map(|unit| unit.blocks.values());
        counts.fold(0, |sum, &count| sum.saturating_add(count))
    }

    pub fn count(&self, unit: usize, index: u32) -> u64 {
        self.units.get(&unit).and_then(|unit| unit.blocks.get(&index)).copied().unwrap_or(0)
    }

    pub fn add_count(&mut self, unit: usize, index: u32, more: u64) {
        let count = self.units.entry(unit).or_default().blocks.entry(index).or_default();
        *count = count.saturating_add(more);
    }

    pub fn add_calls(&mut self, unit: usize, site: u32, more: Calls) {
        let all = self.units.entry(unit).or_default().sites.entry(site).or_default();
        match all.iter_mut().find(|it| (it.target, it.receiver) == (more.target, more.receiver)) {
            Some(same) => same.count = same.count.saturating_add(more.count),
            None => all.push(more),
        }
    }

    pub fn add(&mut self, other: Observation) {
        for (unit, UnitCounts { blocks, sites }) in other.units {
            blocks.into_iter().for_each(|(index, more)| self.add_count(unit, index, more));
            for (site, calls) in sites {
                calls.into_iter().for_each(|more| self.add_calls(unit, site, more));
            }
        }
        for spawned in other.spawned {
            self.spawned.retain(|known| known.entry != spawned.entry);
            self.spawned.push(spawned);
        }
    }
}
