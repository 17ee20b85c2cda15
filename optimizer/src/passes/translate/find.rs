//! Chooses the loops that may be interpreters: hot ones that take a branch of many ways in most rounds.
//! Whether one is an interpreter is seen when it runs.

use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::import::marks;
use crate::llvm::{Block, Function, Opcode, Value};
use crate::passes::Workshop;
use crate::passes::specialise::Specialiser;
use crate::passes::specialise::entries::reachable;
use crate::policy::budget;
use std::collections::HashSet;

/// A test of all loops takes those with any such branch, and the innermost ones that those do not run.
pub(super) fn headers(specialiser: &Specialiser, functions: &[Function]) -> Vec<Block> {
    if !specialiser.shop.world.translates_all {
        return functions.iter().filter_map(|&it| interpreter(specialiser, it)).collect();
    }
    let chosen = functions.iter().flat_map(|&it| dispatching(&specialiser.shop, it, f64::EPSILON));
    let mut headers: Vec<_> = chosen.map(|it| it.header).collect();
    let taken = reachable(&Vec::from_iter(headers.iter().map(|header| header.function())));
    for &function in functions.iter().filter(|it| !taken.contains(it)) {
        let loops = Loop::all(&Flow::of(function));
        let is_innermost = |it: &&Loop| loops.iter().filter(|l| it.contains(l.header)).count() == 1;
        headers.extend(loops.iter().filter(is_innermost).map(|it| it.header));
    }
    headers
}

fn interpreter(specialiser: &Specialiser, function: Function) -> Option<Block> {
    let shop = &specialiser.shop;
    let share = specialiser.origins[&function].work? / shop.importer.observed.as_ref()?.total;
    (share >= budget::INTERPRETER_SHARE).then_some(())?;
    let frequencies = shop.machine.frequencies(function);
    let size = |block: Block| frequencies[&block] * block.size() as f64;
    let whole: f64 = function.blocks().map(size).sum();
    let part = |candidate: &Loop| candidate.blocks.iter().copied().map(size).sum::<f64>() / whole;
    let candidates = dispatching(shop, function, budget::DISPATCHES_IN_A_ROUND).into_iter();
    let hot = candidates.filter(|it| share * part(it) >= budget::INTERPRETER_SHARE);
    hot.map(|it| it.header).max_by(|a, b| frequencies[a].total_cmp(&frequencies[b]))
}

/// The loops that take at `least` so many branches of many ways in a round, outside their inner loops.
fn dispatching(shop: &Workshop, function: Function, least: f64) -> Vec<Loop> {
    let (loops, frequencies) = (Loop::all(&Flow::of(function)), shop.machine.frequencies(function));
    let mut dispatches = vec![0.0; loops.len()];
    for block in function.blocks() {
        if let Some(index) = loops.iter().rposition(|it| it.contains(block)) {
            let rate = frequencies[&block] / frequencies[&loops[index].header];
            dispatches[index] += dispatches_in(shop, block, rate, least, 0);
        }
    }
    loops.into_iter().zip(dispatches).filter(|it| it.1 >= least).map(|it| it.0).collect()
}

/// For a `block` that runs at this `rate`, with its callees apart from their loops.
fn dispatches_in(shop: &Workshop, block: Block, rate: f64, least: f64, depth: usize) -> f64 {
    let below = |callee: Function| {
        let (loops, frequencies) = (Loop::all(&Flow::of(callee)), shop.machine.frequencies(callee));
        let straight = callee.blocks().filter(|&block| !loops.iter().any(|it| it.contains(block)));
        straight.map(|it| dispatches_in(shop, it, rate * frequencies[&it], least, depth + 1)).sum()
    };
    let count = |instruction: Value| match instruction.called_function() {
        Some(callee) if !callee.is_declaration() && depth < budget::DISPATCH_DEPTH => below(callee),
        _ => rate * f64::from(is_dispatch(shop, instruction)),
    };
    // A rare block is not worth a look.
    if 8.0 * rate < least { 0.0 } else { block.instructions().map(count).sum() }
}

/// An indirect call has become a chain of comparisons, so it is counted where its target is loaded.
fn is_dispatch(shop: &Workshop, instruction: Value) -> bool {
    let seen = |call: Value| {
        let site = marks::site(call).filter(|_| call.callee() == instruction)?;
        let seen = shop.importer.observed.as_ref()?.seen(site);
        Some(seen.iter().map(|it| it.target).collect::<HashSet<_>>().len())
    };
    if instruction.is(Opcode::LLVMSwitch) {
        let ways: HashSet<_> = instruction.block().successors().into_iter().collect();
        return ways.len() >= budget::DISPATCH_WAYS;
    }
    let users = if instruction.ty().is_pointer() { instruction.users() } else { Vec::new() };
    users
        .into_iter()
        .filter(|it| it.is_indirect_call())
        .any(|it| seen(it) >= Some(budget::HANDLERS))
}
