//! How the passes tell where watched code is.

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Function, Module, Opcode, Type, Value};
use std::collections::HashSet;
use tweto_protocol::manifest::CHECK_SYMBOL;

/// The value of the `memory` attribute for a function that touches only memory of its own.
const ONLY_ITS_OWN_MEMORY: u64 = 0b1100;

/// LLVM's passes rearrange blocks, but keep these calls in order on every path.
pub(super) struct Markers {
    pub enter: Function,
    pub leave: Function,
    /// `(address, size)`: whether a store would touch a watched word.
    pub would_touch: Function,
    pub check: Function,
    /// Set as a watched variant returns: whether it left watched code on the way.
    pub has_left: Value,
}

impl Markers {
    pub fn declare(module: Module) -> Markers {
        let marker = |name, ty| {
            let function = module.add_function(name, ty);
            function.add_valued("memory", ONLY_ITS_OWN_MEMORY);
            function.add("nounwind");
            function
        };
        let (word, pointer) = (Type::int(64), Type::pointer());
        let check = module.add_function(CHECK_SYMBOL, Type::int(8).function(&[word, pointer]));
        check.add("nounwind");
        check.add("nonlazybind");
        Markers {
            enter: marker("tweto.enter", Type::void().function(&[])),
            leave: marker("tweto.leave", Type::void().function(&[])),
            would_touch: marker("tweto.would_touch", Type::int(1).function(&[pointer, word])),
            check,
            has_left: module.add_variable("has_left", 1),
        }
    }

    /// The instructions that every path reaches by entering watched code and not leaving it.
    pub fn watched_instructions(&self, flow: &Flow) -> HashSet<Value> {
        let advance = |is_watched: bool, instruction: Value| match instruction.called_function() {
            Some(callee) if callee == self.enter => true,
            Some(callee) if callee == self.leave => false,
            _ => is_watched && !instruction.is(Opcode::LLVMLandingPad),
        };
        let (mut general, mut pending) = (HashSet::new(), vec![flow.order[0]]);
        let ends_general =
            |block: Block, starts_watched| !block.instructions().fold(starts_watched, advance);
        let leaving = flow.order.iter().filter(|&&block| ends_general(block, true));
        pending.extend(leaving.flat_map(|block| block.successors()));
        while let Some(block) = pending.pop() {
            if general.insert(block) && ends_general(block, false) {
                pending.extend(block.successors());
            }
        }
        let mut watched = HashSet::new();
        for &block in &flow.order {
            let mut is_watched = !general.contains(&block);
            for instruction in block.instructions() {
                is_watched = advance(is_watched, instruction);
                watched.extend(Some(instruction).filter(|_| is_watched));
            }
        }
        watched
    }

    pub fn remove(&self) {
        for marker in [self.enter, self.leave] {
            marker.value().users().into_iter().for_each(Value::erase);
        }
    }
}
