//! Plants probes in imported code, so that a run of it is observed as a native run would be.
//!
//! A probe belongs to a block or a call of the original function. Every copy of it adds to the same
//! counter, whatever the passes do with the code around it. A probe changes no result: it does
//! nothing until the plugin rewrites it, and then touches only its counter and the recorder's table.

use super::edges;
use super::marks;
use crate::llvm::{Builder, Function, Module, Opcode, Type, Value};
use std::collections::{HashMap, HashSet};
use tweto_protocol::Address;
use tweto_protocol::manifest::Counted;
use tweto_protocol::observation::Locator;
use tweto_protocol::probes::{BLOCK_PROBE, COUNTERS_SYMBOL, SITE_PROBE};
use tweto_protocol::snapshot::Snapshot;

pub(crate) struct Probes {
    counters: Value,
    list: Vec<Counted>,
    /// The index of the first counter of each.
    places: HashMap<Counted, u32>,
    length: u32,
    locator: Locator,
}

impl Probes {
    pub fn new(module: Module, snapshot: &Snapshot) -> Probes {
        let counters = module.add_external(COUNTERS_SYMBOL, 8);
        let locator = Locator::new(&snapshot.images, &snapshot.roots());
        Probes { counters, list: Vec::new(), places: HashMap::new(), length: 0, locator }
    }

    fn counter(&mut self, counted: Counted, offset: u32) -> Value {
        let first = *self.places.entry(counted).or_insert_with(|| {
            self.list.push(counted);
            self.length += counted.words();
            self.length - counted.words()
        });
        self.counters.constant_offset(8 * i64::from(first + offset))
    }

    /// `function` is a fresh copy, whose blocks have the counters from `first` in their `unit`.
    pub(super) fn count_blocks(&mut self, function: Function, unit: usize, first: u32) {
        let counted = Counted::Blocks(unit, first, function.blocks().count() as u32);
        let (mut usual, mut pending) = (HashSet::new(), vec![function.entry()]);
        while let Some(block) = pending.pop() {
            if !block.is_landing_pad() && usual.insert(block) {
                pending.extend(block.successors());
            }
        }
        for (offset, block) in (0..).zip(function.blocks()) {
            if usual.contains(&block) && !edges::follows_another(block) {
                let mut onward = std::iter::successors(Some(block.start()), |i| i.next());
                let place = onward.find(|i| !i.is(Opcode::LLVMAlloca)).unwrap_or(block.start());
                place.add_probe(BLOCK_PROBE[0][0], &[self.counter(counted, offset)]);
            }
        }
    }

    /// For an indirect call that has just become a direct one.
    pub fn count_arm(&mut self, call: Value, target: Address, receiver: Option<Address>) {
        let receiver = receiver.and_then(|receiver| self.locator.near(receiver));
        if let Some(((unit, site), target)) = marks::take_site(call).zip(self.locator.near(target))
        {
            let counted = Counted::Arm(unit, site, target, receiver);
            call.add_probe(BLOCK_PROBE[0][0], &[self.counter(counted, 0)]);
        }
    }

    /// For the calls that are still indirect, and the casts that still have no answer.
    pub fn record_sites(&mut self, function: Function) {
        for call in function.calls() {
            let Some((unit, site)) = marks::take_site(call) else { continue };
            let receiver = call.receiver().filter(|receiver| receiver.ty().is_pointer());
            let receiver = receiver.unwrap_or(Type::pointer().zero());
            let target = match call.is_indirect_call() {
                true => call.callee(),
                false => Builder::before(call).load(Type::pointer(), receiver),
            };
            let counter = self.counter(Counted::Site(unit, site), 0);
            call.add_probe(SITE_PROBE[0][0], &[counter, target, receiver]);
        }
    }

    /// Returns what the counters stand for.
    pub fn finish(self, module: Module) -> Vec<Counted> {
        module.define_exported(COUNTERS_SYMBOL, 8 * u64::from(self.length));
        self.list
    }
}
