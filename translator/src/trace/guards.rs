//! Guards: the tests that keep a trace to the way that was followed.
//!
//! A guard that fails undoes its step, so it may be stricter than the model's own test, and an
//! earlier guard may be made stricter in place of a later one. That is done where it seldom costs
//! a failure: within a step, and for bookkeeping. One test of the quantum so serves a whole trace.

use super::Tracer;
use super::graph::{FROM_GUEST, Instruction, Node, Term, Test, Value};
use crate::knowledge::Word;
use rustc_hash::FxHashMap;
use tweto_protocol::steps::{Operator, Width};

/// The sum of two numbers below this does not wrap.
const MODEST: u64 = 1 << 62;
const PAGE: u64 = 4096;

/// Sixteen bytes in one page, of which those in `mask` must have these values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expectation {
    pub address: u64,
    pub mask: u128,
    pub value: u128,
}

impl Expectation {
    /// The address and the value of each byte.
    pub fn bytes(self) -> impl Iterator<Item = (u64, u8)> {
        let all = (self.address..).zip(self.value.to_le_bytes()).zip(self.mask.to_le_bytes());
        all.filter(|&(_, mask)| mask != 0).map(|(byte, _)| byte)
    }
}

/// The guards that a later one could join, each with its position and its step.
#[derive(Default)]
pub(super) struct Joinable {
    ranges: FxHashMap<Node, (usize, u32)>,
    orders: FxHashMap<(Operator, Node, Node), usize>,
    /// The first expectation that no store to guest memory has followed.
    pub first_expectation: usize,
}

impl Tracer<'_> {
    /// Requires that `value` is what it is now.
    pub(super) fn pin(&mut self, value: Value) -> u64 {
        let value = self.trace.graph.settled(value);
        let Some(node) = value.node else { return value.bits };
        let is_true = value.bits != 0;
        match self.trace.graph.parts(value) {
            Some((operator, width, [left, right])) if operator.opposite().is_some() => {
                match operator.opposite().filter(|_| !is_true) {
                    Some(opposite) => self.require(opposite, width, [right, left]),
                    None => self.require(operator, width, [left, right]),
                }
            }
            Some((Operator::Or, _, both)) if !is_true => _ = both.map(|it| self.pin(it)),
            Some((Operator::And, _, both))
                if is_true && both.iter().all(|&it| self.trace.graph.range(it).1 <= 1) =>
            {
                _ = both.map(|it| self.pin(it));
            }
            _ => self.confine(value, value.bits, value.bits),
        }
        let facts = &mut self.trace.graph.facts[node as usize];
        (facts.low, facts.high) = (value.bits, value.bits);
        value.bits
    }

    /// Requires a comparison that holds now.
    pub(super) fn require(&mut self, operator: Operator, width: Width, operands: [Value; 2]) {
        let [left, right] = operands.map(|it| self.trace.graph.settled(it));
        let is_done = match (left.node, right.node) {
            (None, None) => true,
            (Some(_), Some(_)) => self.require_order(operator, width, [left, right]),
            _ => self.require_range(operator, width, [left, right]),
        };
        if !is_done {
            self.guard(Test::Compare(operator, width, left.term(), 0, right.term()), true);
        }
    }

    /// For a comparison with a number. Returns false if a range would be too strict.
    fn require_range(&mut self, operator: Operator, width: Width, sides: [Value; 2]) -> bool {
        use Operator::*;
        let is_left = sides[0].node.is_some();
        let (value, number) = (sides[usize::from(!is_left)], sides[usize::from(is_left)].bits);
        let is_signed = matches!(operator, SignedBelow | SignedAtMost);
        let least = if is_signed { 1 << (width.bits() - 1) } else { 0u64 };
        let strictness = u64::from(matches!(operator, Below | SignedBelow));
        // The values that pass, from the first to the last. They may wrap around.
        let (first, last) = match operator {
            Equal => (number, number),
            Unequal => (number.wrapping_add(1), number.wrapping_sub(1)),
            _ if is_left => (least, number.wrapping_sub(strictness)),
            _ => (number.wrapping_add(strictness), least.wrapping_sub(1)),
        };
        let [down, up] = [value.bits.wrapping_sub(first), last.wrapping_sub(value.bits)]
            .map(|distance| distance & width.mask());
        let (base, _) = self.trace.graph.split(value, width);
        let (floor, ceiling) = self.trace.graph.range(base);
        let (low, high) = (base.bits.saturating_sub(down), base.bits.saturating_add(up));
        let loses_top = down > base.bits && base.bits.wrapping_sub(down) & width.mask() <= ceiling;
        let loses_bottom =
            up > width.mask() - base.bits && base.bits.wrapping_add(up) & width.mask() >= floor;
        let is_fit = !(loses_top || loses_bottom) || base.origin & FROM_GUEST == 0;
        if is_fit {
            self.confine(base, low, high);
        }
        is_fit
    }

    /// Requires that `value` lies from `low` to `high`, as it does now.
    pub(super) fn confine(&mut self, value: Value, low: u64, high: u64) {
        let Some(node) = value.node else { return };
        let facts = &mut self.trace.graph.facts[node as usize];
        if low <= facts.low && facts.high <= high {
            return;
        }
        (facts.low, facts.high) = (facts.low.max(low), facts.high.min(high));
        let (test, steps) = (Test::Within(node, facts.low, facts.high), self.trace.steps);
        let is_bookkeeping = facts.origin & FROM_GUEST == 0;
        match self.joinable.ranges.get(&node) {
            Some(&(position, step)) if step == steps => self.replace(position, test, false),
            Some(&(position, _)) if is_bookkeeping => self.replace(position, test, true),
            _ => {
                let position = self.guard(test, true);
                self.joinable.ranges.insert(node, (position, steps));
            }
        }
    }

    /// For `counter + number < limit`, of which the greatest number implies the others.
    fn require_order(&mut self, operator: Operator, width: Width, sides: [Value; 2]) -> bool {
        let (base, offset) = self.trace.graph.split(sides[0], width);
        let is_fit = matches!(operator, Operator::Below | Operator::AtMost)
            && width == Width::W64
            && (base.origin | sides[1].origin) & FROM_GUEST == 0
            && base.bits.max(offset) < MODEST;
        let Some((counter, limit)) = base.node.zip(sides[1].node).filter(|_| is_fit) else {
            return false;
        };
        self.confine(base, 0, MODEST);
        let test = Test::Compare(operator, width, Term::Node(counter), offset, Term::Node(limit));
        let Some(&position) = self.joinable.orders.get(&(operator, counter, limit)) else {
            let position = self.guard(test, true);
            self.joinable.orders.insert((operator, counter, limit), position);
            return true;
        };
        let earlier = self.trace.graph.instructions[position];
        if matches!(earlier, Instruction::Guard(Test::Compare(.., most, _), _) if most < offset) {
            self.replace(position, test, true);
        }
        true
    }

    /// Requires that a `word` of guest code holds these `bits`.
    ///
    /// It may join an earlier expectation. That one's page is readable, and no store to the word can
    /// lie between the two: the trace would have it in a cell, or have moved `first_expectation`.
    pub(super) fn expect(&mut self, word: Word, bits: u64) {
        let size = u64::from(word.size);
        if word.address % PAGE + size > PAGE {
            let [low, high] = word.halves();
            self.expect(low, bits & ((1 << (4 * size)) - 1));
            return self.expect(high, bits >> (4 * size));
        }
        let (all, first) = (&mut self.trace.expectations, self.joinable.first_expectation);
        let has_room = |it: &Expectation| word.address.wrapping_sub(it.address) <= 16 - size;
        let found = all[first..].iter().rposition(has_room).map(|index| first + index);
        let index = found.unwrap_or(all.len());
        if found.is_none() {
            let address = word.address.min((word.address / PAGE + 1) * PAGE - 16);
            all.push(Expectation { address, mask: 0, value: 0 });
            self.guard(Test::Expect(index), false);
        }
        let expectation = &mut self.trace.expectations[index];
        let shift = 8 * (word.address - expectation.address);
        expectation.mask |= ((1 << (8 * size)) - 1) << shift;
        expectation.value |= u128::from(bits) << shift;
    }

    /// A guard that `may_fail` in a usual run gets an exit at its own step.
    fn guard(&mut self, test: Test, may_fail: bool) -> usize {
        let exit = self.exit(may_fail);
        self.trace.graph.add_effect(Instruction::Guard(test, exit))
    }

    fn replace(&mut self, position: usize, stricter: Test, is_for_later_step: bool) {
        if let Instruction::Guard(test, _) = &mut self.trace.graph.instructions[position] {
            *test = stricter;
        }
        if is_for_later_step && !self.trace.limits.contains(&position) {
            self.trace.limits.push(position);
        }
    }
}
