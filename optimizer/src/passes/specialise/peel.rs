//! Makes a stand-in for a native function that has an early return, as a logger does when its level
//! is off. The stand-in has the tests that lead to that return, and otherwise calls the function.
//!
//! Sound because those tests have no effect, so the function may make them again from the start.

use crate::analysis::effects;
use crate::analysis::flow::Flow;
use crate::llvm::{Block, Builder, Function, Opcode};
use crate::passes::Workshop;
use crate::policy::budget;
use crate::remarks::sites;
use std::collections::HashSet;
use tweto_protocol::Address;

/// Against 1 for the call. It lays the code out well, and does not make the call cold.
const EARLY: u32 = 50;

/// `template` is the function at `address`.
pub(crate) fn run(shop: &mut Workshop, address: Address, template: Function) -> Option<Function> {
    let tests = harmless_blocks(template);
    let size: usize = tests.iter().map(|block| block.instructions().count()).sum();
    let returns = tests.iter().any(|block| block.terminator().is(Opcode::LLVMRet));
    (returns && size <= budget::PEELED && !template.has("noinline")).then_some(())?;

    let is_enough = is_enough(template);
    let function = template.copy(shop.world.module, &format!("{}.peeled", template.name()), &[]);
    let (tests, rest) = (harmless_blocks(function), function.add_block());
    sites::settle(Builder::at_end(rest).forward_to(shop.importer.native(address, function.ty())));
    for &block in &tests {
        block.redirect(|next| (!tests.contains(&next)).then_some(rest));
        if block.terminator().condition().is_some() && !is_enough {
            let weights =
                block.successors().into_iter().map(|to| if to == rest { 1 } else { EARLY });
            let weights: Vec<_> = weights.collect();
            block.terminator().set_weights(weights[0], weights[1]);
        }
    }
    function.remove_unreachable_blocks();
    shop.simplify(function);
    Some(function)
}

/// Whether `template` is expected always to return early, though it could do more.
pub(crate) fn is_enough(template: Function) -> bool {
    let (tests, flow) = (harmless_blocks(template), Flow::of(template));
    tests.len() < flow.order.len() && flow.warm_blocks().is_subset(&tests)
}

/// The blocks that control reaches from the entry before anything has an effect.
fn harmless_blocks(function: Function) -> HashSet<Block> {
    let (mut reached, mut pending) = (HashSet::new(), vec![function.entry()]);
    while let Some(block) = pending.pop() {
        if block.instructions().all(effects::is_repeatable) && reached.insert(block) {
            pending.extend(block.successors());
        }
    }
    reached
}
