//! Marks a branch as unlikely when no guessed argument would take it, such as a socket's conversion
//! to non-blocking transport when every likely socket has a blocking callback.
//!
//! Sound because only branch weights change. They keep other passes from spending on that path.

use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode, Set};
use crate::llvm::Function;
use crate::passes::{LIKELY, Workshop};

pub(crate) fn run(shop: &Workshop, function: Function, facts: &Facts) {
    if facts.values().all(|set| set.exact) {
        return;
    }
    let believe = |set: &Set| Set { exact: true, ..set.clone() };
    let believed: Facts = facts.iter().map(|(&value, set)| (value, believe(set))).collect();
    let flow = Flow::of(function);
    let mut evaluator = Evaluator::new(shop.world, &flow, &believed, Mode::Prove);
    shop.world.tentatively(|| {
        for instruction in flow.instructions() {
            evaluator.step(instruction);
            match instruction.condition().and_then(|condition| evaluator.get(condition).single()) {
                Some(outcome) if outcome.bits == 1 => instruction.set_weights(LIKELY, 1),
                Some(_) => instruction.set_weights(1, LIKELY),
                None => {}
            }
        }
        None::<()>
    });
}
