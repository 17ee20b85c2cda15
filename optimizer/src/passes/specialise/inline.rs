//! The cost model for inlining.
//!
//! Inlining keeps behaviour, apart from the size of frames. A large frame stays with its callee, so
//! a path that never makes the call never pays for it, and the plugin adds the size of all
//! specialised frames to each thread's stack.

use crate::analysis::flow::Flow;
use crate::llvm::{Block, Function, Opcode, Value};
use crate::policy::budget;
use std::collections::HashMap;

/// How many times more inlining gains where it may dissolve a local.
const DISSOLVING_GAIN: f64 = 4.0;

/// A function that callees are being inlined into.
pub(crate) struct Caller {
    size: usize,
    /// Of its blocks that are not expected to run.
    cold_size: usize,
    frame: u64,
    /// Whether it may itself be handed a payload, and so must stay small enough to inline.
    forwards: bool,
    /// The instructions that each callee has added.
    added: HashMap<Function, usize>,
}

impl Caller {
    pub fn new(function: Function, flow: &Flow) -> Caller {
        let forwards = function.parameters().iter().skip(1).any(|p| p.ty().is_pointer());
        let size = function.size();
        Caller {
            size,
            cold_size: size - flow.warm_blocks().into_iter().map(Block::size).sum::<usize>(),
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

    /// Inlines `callee` in place of a call that was made this often for each block that ran, if that
    /// is worth its size.
    pub fn inline_hot(&mut self, call: Value, callee: Function, frequency: f64) -> bool {
        let gain = if may_dissolve(call) { DISSOLVING_GAIN } else { 1.0 };
        let limit = (frequency * gain * budget::INLINING_WORTH) as usize;
        let (size, frame) = (callee.size(), frame(callee));
        let has_room = size <= budget::TINY_CALLEE
            || size <= limit && self.size - self.cold_size + size <= budget::HOT_CALLER;
        has_room && frame.is_some_and(|frame| self.absorb(call, callee, size, frame))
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
        size <= limit && has_room && self.absorb(call, callee, size, frame)
    }

    fn absorb(&mut self, call: Value, callee: Function, size: usize, frame: u64) -> bool {
        if frame > 0 && self.frame + frame > budget::CALLER_FRAME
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
    if !gains {
        budget::PLAIN_CALLEE
    } else if uses < budget::REPEATS || may_dissolve(call) {
        budget::SPECIALISED_CALLEE
    } else {
        budget::REPEATED_CALLEE
    }
}

/// Whether `call` may be passing a local, which could stay in registers once it is inlined.
fn may_dissolve(call: Value) -> bool {
    call.arguments().into_iter().skip(1).any(|argument| {
        let base = argument.base();
        argument.ty().is_pointer() && (base.is(Opcode::LLVMAlloca) || base.is_argument())
    })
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
