//! Lists every value of a short loop's counter, so that `ports[i]` is one of a few known ports.
//!
//! Sound because the counter's own steps and tests are followed from each constant that it starts
//! with, in arithmetic that wraps. A test that depends on anything else is taken to go both ways.

use super::flow::Flow;
use super::numbers::{calculate, holds, is_arithmetic, low, signed};
use crate::llvm::{Block, Opcode, Value};
use crate::policy::budget;

/// An index is at most this many operations away from its counter.
const DEPTH: usize = 4;

/// All that `index` can be, if it follows from a counter and constants alone.
pub(super) fn values_of(index: Value, flow: &Flow) -> Option<Vec<u64>> {
    let first_operand = |value: &Value| value.is_instruction().then(|| value.operands().next())?;
    let mut steps = std::iter::successors(Some(index), first_operand).take(DEPTH + 1);
    let counter = steps.find(|step| step.is(Opcode::LLVMPHI))?;
    counts(counter, flow)?.into_iter().map(|count| at(index, counter, count, DEPTH)).collect()
}

fn counts(counter: Value, flow: &Flow) -> Option<Vec<u64>> {
    let edges = counter.incoming();
    let mut counts: Vec<_> = edges.iter().filter_map(|(value, _)| value.as_integer()).collect();
    let mut done = 0;
    while let Some(&count) = counts.get(done) {
        for &(next, from) in edges.iter().filter(|(value, _)| value.as_integer().is_none()) {
            let next = at(next, counter, count, DEPTH)?;
            let is_ruled_out = |(test, needed): (Value, bool)| {
                at(test, counter, count, DEPTH).is_some_and(|result| (result == 1) != needed)
            };
            if !counts.contains(&next)
                && !test_of(from, counter.block(), flow).is_some_and(is_ruled_out)
            {
                counts.push(next);
            }
        }
        (counts.len() <= budget::COUNTED).then_some(())?;
        done += 1;
    }
    (done > 0).then_some(counts)
}

/// A condition, and the value that it has whenever control passes along this edge.
fn test_of(from: Block, to: Block, flow: &Flow) -> Option<(Value, bool)> {
    let direct = |from: Block, to: Block| {
        let (condition, sides) = (from.terminator().condition()?, from.successors());
        (sides[0] != sides[1]).then_some((condition, sides[0] == to))
    };
    direct(from, to).or_else(|| match flow.predecessors(from).collect::<Vec<_>>()[..] {
        [only] if from != to => direct(only, from),
        _ => None,
    })
}

/// What `value` is while `counter` is `count`.
fn at(value: Value, counter: Value, count: u64, depth: usize) -> Option<u64> {
    use Opcode::*;
    if value == counter {
        return Some(count);
    } else if !value.is_instruction() {
        return value.as_integer();
    }
    let operand = |index| at(value.operand(index), counter, count, depth.checked_sub(1)?);
    let (width, from) = (value.ty().scalar_bits()?, || value.operand(0).ty().scalar_bits());
    match value.opcode()? {
        LLVMTrunc | LLVMZExt | LLVMFreeze => Some(low(operand(0)?, width)),
        LLVMSExt => Some(low(signed(operand(0)?, from()?) as u64, width)),
        LLVMICmp => Some(holds(value.predicate(), operand(0)?, operand(1)?, from()?).into()),
        opcode if is_arithmetic(opcode) => calculate(opcode, operand(0)?, operand(1)?, width),
        _ => None,
    }
}
