//! Replaces each instruction that can only give one value, and makes calls to a known address
//! direct.
//!
//! Sound because only exact sets are used, and those come from read-only segments and from the
//! fields that the bridge lists as constant. The list assumes that the owners stay alive and are
//! not overwritten by a subclass. Specialised code that breaks this, such as an inlined destructor,
//! shows itself by a store to such a field; the field is then retracted and the job starts again.
//!
//! Left out on purpose: volatile and atomic loads, and loads wider than a register.

use super::Workshop;
use crate::analysis::effects;
use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode};
use crate::llvm::{Block, Function, Value};
use crate::remarks::sites;
use crate::world::Word;
use std::collections::HashSet;
use tweto_protocol::Span;
use tweto_protocol::report::SiteOutcome;

#[derive(Clone, Copy, Default)]
pub(crate) struct Folded {
    pub values: usize,
    pub calls: usize,
}

pub(crate) fn run(shop: &mut Workshop, function: Function, facts: &Facts) -> Folded {
    run_with(shop, function, facts, &mut |_, _| None)
}

/// `oracle` may give the value of an instruction that is not proven, on its own authority.
pub(crate) fn run_with(
    shop: &mut Workshop,
    function: Function,
    facts: &Facts,
    oracle: &mut dyn FnMut(Value, &Evaluator) -> Option<Word>,
) -> Folded {
    let (world, flow) = (shop.world, Flow::of(function));
    let mut evaluator = Evaluator::new(world, &flow, facts, Mode::Prove);
    let (mut folded, mut contradictions) = (Folded::default(), Vec::new());
    for instruction in flow.instructions() {
        evaluator.step(instruction);
        let word = evaluator.get(instruction).single().or_else(|| oracle(instruction, &evaluator));
        if let Some(word) = word.filter(|_| instruction.is_used()) {
            instruction.replace_uses(world.constant(word, instruction.ty()));
            folded.values += 1;
        }
        if let Some((address, Some(size))) = effects::written(instruction, world.module) {
            let spans = evaluator.get(address).words.into_iter();
            let spans = spans.map(|word| Span::new(word.address(), size));
            let spans = spans.filter(|&span| world.is_contradicted_by(span));
            contradictions.extend(spans.map(|span| (instruction.block(), span)));
        }
        let target = instruction.is_indirect_call().then(|| world.word(instruction.callee()));
        if let Some(target) = target.flatten().filter(|word| world.is_code(word.address())) {
            let name = shop.importer.describe(target.address());
            shop.sites.resolve(instruction, SiteOutcome::Direct, name);
            if let Some(receiver) = instruction.receiver() {
                shop.sites.add_receivers(instruction, &evaluator.get(receiver));
            }
            if let Some(reason) = shop.refusal(target.address()) {
                shop.hinder(sites::id(instruction), target.address(), &reason);
            }
            shop.importer.make_direct(instruction, target.address(), None);
            folded.calls += 1;
        }
    }
    if !contradictions.is_empty() {
        let live = live_blocks(function);
        for (_, span) in contradictions.into_iter().filter(|(block, _)| live.contains(block)) {
            shop.contradicted.get_or_insert_default().insert(span);
        }
    }
    folded
}

/// A store that only runs if a constant has another value, as in `if (!p) p = new T`, never runs.
fn live_blocks(function: Function) -> HashSet<Block> {
    let (mut live, mut pending) = (HashSet::new(), vec![function.entry()]);
    while let Some(block) = pending.pop() {
        if live.insert(block) {
            match block.terminator().condition().and_then(Value::as_integer) {
                Some(holds) => pending.push(block.successors()[usize::from(holds == 0)]),
                None => pending.extend(block.successors()),
            }
        }
    }
    live
}
