//! Recognises functions that either return early or start by formatting text.
//!
//! A clone of one saves little beside the formatting, and a logger that is a template has an instance
//! for each list of argument types. Those would use up the budgets that the model needs. A wrong
//! answer costs only speed, since the function then stays native.

use crate::analysis::effects;
use crate::analysis::flow::{Flow, spread};
use crate::analysis::loops::Loop;
use crate::llvm::{Block, Function, Value};
use crate::passes::Workshop;
use tweto_bridge::library;

/// Whether `function` has no loop, and its first effect on every path is to format text.
pub(crate) fn formats_first(shop: &mut Workshop, function: Function) -> bool {
    let first_effect = |block: Block| {
        block.instructions().find(|&instruction| !effects::is_repeatable(instruction))
    };
    let onward = |block: Block| first_effect(block).map_or_else(|| block.successors(), |_| vec![]);
    let start = spread(vec![function.entry()], |_| true, onward);
    let firsts: Vec<_> = start.into_iter().filter_map(first_effect).collect();
    !firsts.is_empty()
        && firsts.into_iter().all(|effect| formats(shop, effect))
        && Loop::all(&Flow::of(function)).is_empty()
}

fn formats(shop: &mut Workshop, effect: Value) -> bool {
    let target = effect.is_call().then(|| shop.importer.native_target(effect)).flatten();
    let symbol = target.and_then(|target| shop.importer.symbol(target));
    symbol.is_some_and(|symbol| library::formats_text(&symbol))
}
