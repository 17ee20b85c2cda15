//! The addresses by which an image is placed.

use crate::design::address_map::Region;
use crate::design::{Design, Instance};
use crate::quantity::{show_range, show_size};
use std::ops::Range;

pub struct View<'d> {
    design: &'d Design,
    pub initiator: &'d Instance,
    regions: &'d [Region],
    /// The one memory that the image must go into.
    pub only: Option<usize>,
}

pub fn reaches(regions: &[Region], memory: usize) -> bool {
    regions.iter().any(|region| region.target.instance == memory)
}

impl<'d> View<'d> {
    /// An initiator's own map; for a memory, that of a processor or other initiator that reaches it.
    pub fn of(owner: usize, design: &'d Design) -> Option<Self> {
        let instances = &design.components.instances;
        let only = instances[owner].model.memory.then_some(owner);
        let maps = &design.maps.0;
        let (end, regions) = match only {
            Some(memory) => {
                let reaching = || maps.iter().filter(|(_, regions)| reaches(regions, memory));
                let processor =
                    reaching().find(|(end, _)| instances[end.instance].model.machine.is_some());
                processor.or_else(|| reaching().next())?
            }
            None => maps
                .get_index(maps.partition_point(|end, _| end.instance < owner))
                .filter(|(end, _)| end.instance == owner)?,
        };
        Some(View { design, initiator: &instances[end.instance], regions, only })
    }

    /// The processor's first address, if the platform gives one.
    pub fn reset(&self) -> Option<u64> {
        let parameter = self.initiator.model.entry.as_ref()?;
        self.initiator.settings.get(parameter)?.as_ref()?.parse().ok()
    }

    fn memories(&self) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(move |region| {
            let target = region.target.instance;
            self.design.components.instances[target].model.memory
                && self.only.is_none_or(|only| only == target)
        })
    }

    pub fn memory_at(&self, address: u128) -> Option<&Region> {
        self.memories().find(|region| region.range.contains(&address))
    }

    pub fn largest_memory(&self) -> Option<u64> {
        let largest = self.memories().max_by_key(|region| region.range.end - region.range.start);
        largest.map(|region| region.range.start as u64)
    }

    pub fn describe_misfit(&self, wanted: &Range<u128>, missing: u128) -> String {
        let mut memories: Vec<_> = self.memories().collect();
        memories.sort_by_key(|region| region.range.end.abs_diff(missing));
        let nearest = memories.first().map(|region| {
            format!(
                "{} is at {}",
                self.design.components.short_name(region.target),
                show_range(&region.range)
            )
        });
        let nearest =
            nearest.unwrap_or_else(|| format!("{} reaches no memory", self.initiator.name));
        let size = show_size(wanted.end - wanted.start);
        format!("does not fit: it needs {} ({size}), and {nearest}", show_range(wanted))
    }
}
