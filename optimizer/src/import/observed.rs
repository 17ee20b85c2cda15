//! Reads an observation: how much work each function did, and where its indirect calls went.
//!
//! *Work* is a count of blocks that ran. That of a call includes its callee's, in proportion to the
//! callee's entries. The counts know no context, so all of this is a guess, and affects speed only.

use super::edges::Counts;
use super::marks::{self, ProbedSite};
use super::units::{Source, Units};
use crate::llvm::{Function, Value};
use crate::policy::budget;
use std::collections::HashMap;
use tweto_protocol::Address;
use tweto_protocol::observation::Observation;
use tweto_protocol::probes::NUMBER;

/// The work that one call of a function without probes is taken to do.
const UNOBSERVED_CALL: f64 = 8.0;

#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub entries: f64,
    pub work: f64,
}

impl Tally {
    /// The part of its work that so many calls account for.
    pub fn share(self, calls: f64) -> f64 {
        (calls / self.entries.max(1.0)).min(1.0)
    }
}

/// So many calls of a site had this target and receiver. For a cast, the target is the vtable.
#[derive(Clone, Copy)]
pub(crate) struct Seen {
    pub target: Address,
    pub receiver: Option<Address>,
    pub count: f64,
}

pub(crate) struct Observed<'w> {
    pub observation: &'w Observation,
    pub roots: Vec<Address>,
    /// The work of the whole run.
    pub total: f64,
    tallies: HashMap<Address, Option<Tally>>,
}

impl<'w> Observed<'w> {
    pub fn new(observation: &'w Observation, roots: Vec<Address>) -> Self {
        Observed { observation, roots, total: observation.work() as f64, tallies: HashMap::new() }
    }

    pub fn is_hot(&self, work: f64) -> bool {
        work * budget::HOT_PART >= self.total
    }

    pub fn seen(&self, (unit, index): ProbedSite) -> Vec<Seen> {
        let all = self.observation.units.get(&unit).and_then(|unit| unit.sites.get(&index));
        let located = all.into_iter().flatten().filter_map(|calls| {
            let receiver = calls.receiver.and_then(|near| near.address(&self.roots));
            Some(Seen {
                target: calls.target.address(&self.roots)?,
                receiver,
                count: calls.count as f64,
            })
        });
        located.collect()
    }

    /// Absent if the function at `address` has no probes.
    pub fn tally(&mut self, units: &mut Units, address: Address) -> Option<Tally> {
        if let Some(&known) = self.tallies.get(&address) {
            return known;
        }
        self.tallies.insert(address, None);
        let (source, function) = units.definition(address).ok()?;
        let counts = self.counts(&source, function)?;
        let entries = counts.of_block(0) as f64;
        // This is also the answer to a recursive call.
        self.tallies.insert(address, Some(Tally { entries, work: entries }));
        let work = self.work_of_blocks(units, &source, function, &counts).iter().sum();
        self.tallies.insert(address, Some(Tally { entries, work }));
        self.tallies[&address]
    }

    /// The work of so many `calls` of the function at `target`.
    pub fn work_of_calls(&mut self, units: &mut Units, target: Address, calls: f64) -> f64 {
        let tally = self.tally(units, target);
        calls + tally.map_or(calls * UNOBSERVED_CALL, |tally| tally.work * tally.share(calls))
    }

    /// Gives a fresh `copy` of `original` its branch weights, and its calls their counts.
    pub(super) fn annotate(
        &mut self,
        units: &mut Units,
        source: &Source,
        original: Function,
        copy: Function,
    ) {
        let Some(counts) = self.counts(source, original) else { return };
        let works = self.work_of_blocks(units, source, original, &counts);
        let hot: Vec<_> = (0..works.len()).filter(|&block| self.is_hot(works[block])).collect();
        counts.weigh(copy, &hot);
        for (number, block) in copy.blocks().enumerate() {
            let calls = block.instructions().filter(|&i| is_plain_call(i));
            calls.for_each(|call| marks::set_count(call, counts.of_block(number) as f64));
        }
    }

    fn counts(&self, source: &Source, function: Function) -> Option<Counts> {
        let first = function.value().number_in(NUMBER)?;
        Some(Counts::infer(function, |block| self.observation.count(source.unit, first + block)))
    }

    fn work_of_blocks(
        &mut self,
        units: &mut Units,
        source: &Source,
        function: Function,
        counts: &Counts,
    ) -> Vec<f64> {
        let mut works = Vec::new();
        for (number, block) in function.blocks().enumerate() {
            let count = counts.of_block(number) as f64;
            let mut callees = HashMap::<Address, f64>::new();
            for call in block.instructions().filter(|&i| count > 0.0 && is_plain_call(i)) {
                let site = call.number_in(NUMBER).filter(|_| call.is_indirect_call());
                let seen = site.map(|index| self.seen((source.unit, index))).unwrap_or_default();
                let direct = source.address(call.callee()).map(|target| (target, count));
                for (target, calls) in seen.iter().map(|it| (it.target, it.count)).chain(direct) {
                    *callees.entry(target).or_default() += calls;
                }
            }
            let mut callees: Vec<_> = callees.into_iter().collect();
            callees.sort_by_key(|&(target, _)| target);
            let below =
                callees.into_iter().map(|(target, calls)| self.work_of_calls(units, target, calls));
            works.push(count + below.sum::<f64>());
        }
        works
    }
}

fn is_plain_call(instruction: Value) -> bool {
    instruction.is_call()
        && !instruction.calls_intrinsic("")
        && !instruction.callee().is_inline_asm()
}
