//! Moves an optional wait out of its loop, into a new loop around it.
//!
//! A wait in place reads what other host threads write, and may call. Either stops LLVM from keeping
//! any of the loop's memory in registers, even on the iterations that do not wait, which under a
//! quantum keeper are nearly all. Here the inner loop keeps the paths without a barrier, and the
//! others finish their iteration in a copy and enter it again.
//!
//! Sound because it only duplicates blocks and adds an empty one.

use crate::analysis::effects::{self, Callee};
use crate::analysis::flow::{Flow, spread};
use crate::analysis::loops::Loop;
use crate::llvm::{Block, Builder, Function, Value};
use crate::passes::Workshop;
use crate::policy::budget;
use std::collections::HashSet;

/// How many iterations are taken to pass for each one that leaves the inner loop.
const STAYS: u32 = 200;

pub(crate) fn run(shop: &Workshop, function: Function) {
    if !function.instructions().into_iter().any(Value::is_relaxed_load) {
        return;
    }
    function.isolate_invokes();
    let least = if shop.world.is_stress_test { 1 } else { budget::WORK_LOOP };
    let mut tried = HashSet::new();
    loop {
        let flow = Flow::of(function);
        let loops = Loop::all(&flow);
        let mut untried = loops.iter().rev().filter(|whole| tried.insert(whole.header));
        let Some(nest) = untried.find_map(|whole| Nest::find(&flow, &loops, whole, least)) else {
            break;
        };
        tried.insert(nest.build(function));
    }
    shop.run(function, "sroa");
}

struct Nest<'l> {
    whole: &'l Loop,
    /// The blocks on a way round the loop that meets no barrier.
    inner: HashSet<Block>,
    /// Those of them that can also follow a barrier in the same iteration.
    tail: Vec<Block>,
}

fn is_gate(instruction: Value) -> bool {
    effects::callee(instruction) == Some(Callee::Gate)
}

impl<'l> Nest<'l> {
    /// The inner loop must have at `least` so many instructions.
    fn find(flow: &Flow, loops: &[Loop], whole: &'l Loop, least: usize) -> Option<Self> {
        let header = whole.header;
        let has = |test: fn(Value) -> bool| whole.blocks.iter().any(|b| b.instructions().any(test));
        // A loop with a gate runs its watched copy instead, whenever it can.
        (has(Value::is_relaxed_load) && !has(is_gate)).then_some(())?;
        let inner = whole.ways_round_without(flow, effects::is_barrier);
        let others = whole.blocks.iter().filter(|block| !inner.contains(block));
        let rejoins = others.flat_map(|block| block.successors()).collect();
        let tail = spread(rejoins, |b| b != header && inner.contains(&b), Block::successors);
        let size = |blocks: &HashSet<Block>| blocks.iter().flat_map(|b| b.instructions()).count();
        // A barrier in a loop further in would get a second way into that loop.
        let is_cut = |deeper: &Loop| {
            tail.contains(&deeper.header) && deeper.blocks.iter().any(|b| !inner.contains(b))
        };
        let pays = size(&inner) >= least && size(&tail) <= budget::NESTED_TAIL;
        (pays && !loops.iter().any(is_cut)).then_some(())?;
        let tail = whole.blocks.iter().copied().filter(|block| tail.contains(block)).collect();
        Some(Nest { whole, inner, tail })
    }

    /// Returns the header of the outer loop.
    fn build(&self, function: Function) -> Block {
        let header = self.whole.header;
        let weight = |next| if self.inner.contains(&next) { STAYS } else { 1 };
        self.inner.iter().for_each(|block| block.guess_weights(weight));
        Block::demote(&self.whole.blocks);
        let copies = Block::copy(&self.tail);
        for block in self.whole.blocks.iter().filter(|block| !self.inner.contains(block)) {
            block.redirect(|next| copies.get(&next).copied());
        }
        let outer = function.add_block();
        for source in header.predecessors().into_iter().filter(|from| !self.inner.contains(from)) {
            source.redirect(|next| (next == header).then_some(outer));
        }
        Builder::at_end(outer).jump(header);
        outer
    }
}
