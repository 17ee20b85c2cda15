//! What each initiator reaches at which address, through any number of buses.

use super::components::Components;
use super::ports::End;
use super::windows::Window;
use super::wiring::Wiring;
use crate::catalogue::Kind;
use crate::diagnostics::Diagnostics;
use crate::limits;
use indexmap::IndexMap;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub struct Region {
    pub range: Range<u128>,
    pub target: End,
    /// The target's address for the start of the range.
    pub offset: u128,
    /// The instances on the way.
    pub buses: Vec<usize>,
}

/// The regions of each initiator socket, by address.
pub struct AddressMaps(pub IndexMap<End, Rc<[Region]>>);

struct Walk<'w> {
    components: &'w Components,
    windows: &'w [Vec<Window>],
    steps_left: usize,
    buses: Vec<usize>,
    regions: Vec<Region>,
}

impl AddressMaps {
    pub fn resolve(
        components: &Components,
        wiring: &Wiring,
        windows: &[Vec<Window>],
        errors: &mut Diagnostics,
    ) -> AddressMaps {
        let (buses, regions) = (Vec::new(), Vec::new());
        let mut walk = Walk { components, windows, steps_left: limits::WINDOWS, buses, regions };
        let mut by_target = HashMap::new();
        let mut maps = IndexMap::new();
        for (&initiator, (target, at)) in &wiring.sockets {
            let regions = by_target.entry(target).or_insert_with(|| {
                let is_spent = walk.steps_left == 0;
                let owner = &components.instances[target.instance];
                let span = components.port(*target).span.as_ref().and_then(|s| owner.number(s));
                let result = walk.visit(*target, 0..span.map_or(1 << 64, u128::from), 0);
                if let Some(cause) = result.err().filter(|_| !is_spent) {
                    let component = &components.instances[initiator.instance].declared;
                    errors.for_instance(component, initiator.instance, |errors| {
                        errors.gap(at, format!("{}: {cause}", components.full_name(initiator)))
                    });
                }
                walk.buses.clear();
                walk.regions.sort_by_key(|region| region.range.start);
                Rc::from(std::mem::take(&mut walk.regions))
            });
            maps.insert(initiator, Rc::clone(regions));
        }
        maps.sort_by_key(|end, _| (end.instance, end.port));
        AddressMaps(maps)
    }
}

impl Walk<'_> {
    /// The initiator's `range` arrives at `target`, starting at its address `offset`.
    fn visit(&mut self, target: End, range: Range<u128>, offset: u128) -> Result<(), String> {
        let model = &self.components.instances[target.instance].model;
        let is_bus = model.first_port(Kind::Map).is_some()
            && model.first_port(Kind::Target) == Some(target.port);
        if !is_bus {
            self.regions.push(Region { range, target, offset, buses: self.buses.clone() });
            return Ok(());
        }
        let is_loop = self.buses.contains(&target.instance);
        self.buses.push(target.instance);
        if is_loop {
            let names: Vec<_> =
                self.buses.iter().map(|&bus| &*self.components.instances[bus].name).collect();
            return Err(format!("the address maps form a loop: {}", names.join(" -> ")));
        }
        if self.buses.len() > limits::BUS_DEPTH {
            return Err(format!("its accesses pass the limit of {} buses", limits::BUS_DEPTH));
        }
        let arriving = offset..offset + (range.end - range.start);
        for window in &self.windows[target.instance] {
            let too_many = || format!("its map passes the limit of {} windows", limits::WINDOWS);
            self.steps_left = self.steps_left.checked_sub(1).ok_or_else(too_many)?;
            let start = window.range.start.max(arriving.start);
            let end = window.range.end.min(arriving.end);
            if start < end {
                let seen = range.start + (start - offset)..range.start + (end - offset);
                let local = u128::from(window.offset) + (start - window.range.start);
                self.visit(window.target, seen, local)?;
            }
        }
        self.buses.pop();
        Ok(())
    }
}
