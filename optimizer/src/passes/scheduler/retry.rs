//! Guesses that a thread seldom has to wait in `while (!ready) wait(event)`, as in a FIFO's `read`.
//!
//! LLVM takes every loop for hot, and a switch of threads clobbers every register. So it would keep
//! nothing in a register across such a loop, even when the loop is skipped. With the guess, it saves
//! and restores around the switch, where that costs little even if the guess is wrong.
//!
//! Sound because it only adds branch weights.

use crate::analysis::effects::{self, Callee};
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::llvm::{Block, Function, Value};
use crate::policy::budget;

/// How often a thread is taken to go on for each time that it waits.
const GOES_ON: u32 = 9;

pub(crate) fn run(function: Function) {
    if !function.calls().into_iter().any(is_switch) {
        return;
    }
    let flow = Flow::of(function);
    for retry in Loop::all(&flow).iter().filter(|candidate| is_retry(&flow, candidate)) {
        let is_preheader = |block: Block| block.successors() == [retry.header];
        let weight = |next| if retry.contains(next) || is_preheader(next) { 1 } else { GOES_ON };
        let ways_in = flow.predecessors(retry.header).flat_map(|block| {
            flow.predecessors(block).filter(move |_| is_preheader(block)).chain([block])
        });
        ways_in.chain(retry.blocks.iter().copied()).for_each(|block| block.guess_weights(weight));
    }
}

fn is_switch(instruction: Value) -> bool {
    effects::callee(instruction) == Some(Callee::ThreadSwitch)
}

/// Whether `candidate` is small, and switches or calls on every way round.
fn is_retry(flow: &Flow, candidate: &Loop) -> bool {
    candidate.size() <= budget::RETRY_LOOP
        && candidate.blocks.iter().any(|block| block.instructions().any(is_switch))
        && candidate.ways_round_without(flow, effects::is_real_call).is_empty()
}
