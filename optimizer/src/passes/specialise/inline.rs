//! The cost model for inlining.
//!
//! Inlining keeps behaviour, apart from the size of frames. A large frame stays with its callee, so
//! a path that never makes the call never pays for it, and the plugin adds the size of all
//! specialised frames to each thread's stack.

use crate::llvm::{Function, Opcode, Value};
use crate::policy::budget;
use std::collections::HashMap;

/// A function that callees are being inlined into.
pub(crate) struct Caller {
    size: usize,
    frame: u64,
    /// Whether it may itself be handed a payload, and so must stay small enough to inline.
    forwards: bool,
    /// The instructions that each callee has added.
    added: HashMap<Function, usize>,
}

impl Caller {
    pub fn new(function: Function) -> Caller {
        let forwards = function.parameters().iter().skip(1).any(|p| p.ty().is_pointer());
        Caller {
            size: function.size(),
            frame: frame(function).unwrap_or(0),
            forwards,
            added: HashMap::new(),
        }
    }

    /// Whether a modest callee has been copied in so often that more copies would only cost
    /// compile time, as with a process that writes a hundred signals.
    pub fn is_repetitive(&self, callee: Function) -> bool {
        self.added.get(&callee).is_some_and(|&added| added > budget::REPETITION)
            && (2 * budget::TINY_CALLEE..=budget::PLAIN_CALLEE).contains(&callee.size())
    }

    /// Inlines `callee` in place of `call` if its size is within `limit` and there is room.
    pub fn inline(&mut self, call: Value, callee: Function, limit: usize) -> bool {
        let size = callee.size();
        let Some(frame) = frame(callee).filter(|&frame| frame <= budget::CALLEE_FRAME) else {
            return false;
        };
        let owns_argument = call.arguments().iter().any(|a| a.base().is(Opcode::LLVMAlloca));
        let room = match (owns_argument, self.forwards) {
            (true, _) => budget::OWNING_CALLER,
            (false, true) => budget::FORWARDING_CALLER,
            (false, false) => budget::CALLER,
        };
        // A wrapper costs next to nothing on top of what it wraps.
        let has_room =
            size <= budget::TINY_CALLEE || self.size <= budget::WRAPPER || self.size + size <= room;
        if size > limit
            || !has_room
            || frame > 0 && self.frame + frame > budget::CALLER_FRAME
            || callee.has("noinline")
            || !force(call, callee)
        {
            return false;
        }
        self.size += size;
        *self.added.entry(callee).or_default() += size;
        self.frame += frame;
        true
    }
}

/// The largest callee to inline at `call`, if it `gains` by specialisation and has had `uses`.
pub(crate) fn limit(call: Value, gains: bool, uses: usize) -> usize {
    let may_be_local = |argument: Value| {
        let base = argument.base();
        argument.ty().is_pointer() && (base.is(Opcode::LLVMAlloca) || base.is_argument())
    };
    if !gains {
        budget::PLAIN_CALLEE
    } else if uses < budget::REPEATS || call.arguments().into_iter().skip(1).any(may_be_local) {
        budget::SPECIALISED_CALLEE
    } else {
        budget::REPEATED_CALLEE
    }
}

/// Inlines `callee` in place of `call`, whatever the cost. On failure the call is as it was.
pub(crate) fn force(call: Value, callee: Function) -> bool {
    let Some(previous) = call.called_function() else { return false };
    call.set_callee(callee);
    let is_inlined = call.inline();
    if !is_inlined {
        call.set_callee(previous);
    }
    is_inlined
}

/// The bytes of locals, unless some are allocated dynamically.
fn frame(function: Function) -> Option<u64> {
    let locals = function.instructions().into_iter().filter(|i| i.is(Opcode::LLVMAlloca));
    locals.map(|local| local.static_size(function.module())).sum()
}
