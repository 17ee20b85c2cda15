//! Chooses the loops that may be interpreters: hot ones that take a branch of many ways in most rounds.
//! Whether one is an interpreter is seen when it runs.

use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::import::marks;
use crate::llvm::{Block, Function, Opcode, Value};
use crate::passes::Workshop;
use crate::passes::specialise::Specialiser;
use crate::policy::budget;
use std::collections::HashSet;

pub(super) fn headers(specialiser: &Specialiser, function: Function) -> Vec<Block> {
    let shop = &specialiser.shop;
    let work = specialiser.origins[&function].work.zip(shop.importer.observed.as_ref());
    let share = work.map_or(0.0, |(work, observed)| work / observed.total);
    if share < budget::INTERPRETER_SHARE && !shop.world.translates_all {
        return Vec::new();
    }
    let loops = Loop::all(&Flow::of(function));
    let frequencies = shop.machine.frequencies(function);
    let dispatches = |block: &Block| frequencies[block] * dispatches_in(shop, *block, 0);
    let is_candidate = |candidate: &&Loop| {
        let is_own = |block: &&Block| {
            let innermost = loops.iter().rfind(|it| it.contains(**block));
            innermost.is_some_and(|it| it.header == candidate.header)
        };
        let own: f64 = candidate.blocks.iter().filter(is_own).map(dispatches).sum();
        own >= frequencies[&candidate.header] * budget::DISPATCHES_IN_A_ROUND
    };
    if shop.world.translates_all {
        let is_innermost = |it: &&Loop| loops.iter().filter(|l| it.contains(l.header)).count() == 1;
        let chosen = loops.iter().filter(|it| is_innermost(it) || is_candidate(it));
        return chosen.map(|it| it.header).collect();
    }
    let size = |block: Block| frequencies[&block] * block.size() as f64;
    let whole: f64 = function.blocks().map(size).sum();
    let part = |candidate: &Loop| candidate.blocks.iter().copied().map(size).sum::<f64>() / whole;
    let candidates = loops.iter().filter(is_candidate);
    let candidates = candidates.filter(|it| share * part(it) >= budget::INTERPRETER_SHARE);
    let best = candidates.max_by(|a, b| frequencies[&a.header].total_cmp(&frequencies[&b.header]));
    best.map(|it| it.header).into_iter().collect()
}

/// How many branches of many ways `block` takes, with its callees apart from their loops.
fn dispatches_in(shop: &Workshop, block: Block, depth: usize) -> f64 {
    let below = |callee: Function| {
        let (loops, frequencies) = (Loop::all(&Flow::of(callee)), shop.machine.frequencies(callee));
        let straight = callee.blocks().filter(|&block| !loops.iter().any(|it| it.contains(block)));
        let usual = straight.filter(|it| frequencies[it] >= budget::DISPATCHES_IN_A_ROUND / 8.0);
        usual.map(|it| frequencies[&it] * dispatches_in(shop, it, depth + 1)).sum()
    };
    let count = |instruction: Value| match instruction.called_function() {
        Some(callee) if !callee.is_declaration() && depth < budget::DISPATCH_DEPTH => below(callee),
        _ => f64::from(ways(shop, instruction) >= budget::DISPATCH_WAYS),
    };
    block.instructions().map(count).sum()
}

/// An indirect call has become a chain of comparisons, so it is counted where its target is loaded.
fn ways(shop: &Workshop, instruction: Value) -> usize {
    let seen = |call: Value| {
        let site = marks::site(call).filter(|_| call.callee() == instruction)?;
        let seen = shop.importer.observed.as_ref()?.seen(site);
        Some(seen.iter().map(|it| it.target).collect::<HashSet<_>>().len())
    };
    if instruction.is(Opcode::LLVMSwitch) {
        return instruction.block().successors().into_iter().collect::<HashSet<_>>().len();
    }
    let users = instruction.ty().is_pointer().then(|| instruction.users()).unwrap_or_default();
    users.into_iter().filter(|it| it.is_indirect_call()).filter_map(seen).max().unwrap_or(0)
}
