//! Gives each outcome of a choice among constants its own copy of the code that looks the choice
//! up, so that the look-up folds: the node that a search found, then its port, then its socket.
//!
//! Sound because it only duplicates blocks.

use crate::analysis::flow::Flow;
use crate::analysis::values::Evaluator;
use crate::llvm::{Block, Builder, Function, Opcode, Type, Value};
use crate::policy::budget;
use crate::world::World;
use std::collections::HashSet;
use tweto_protocol::{Span, Spans};

/// If `instruction` compares one of a few known addresses with a constant: itself, and that side.
pub(super) fn compared_choice(instruction: Value, proofs: &Evaluator) -> Option<(Value, Value)> {
    let is_guard = instruction.is(Opcode::LLVMICmp) && instruction.operand(1).is_constant();
    let choice = is_guard.then(|| proofs.get(instruction.operand(0)))?;
    let has_address = choice.words.iter().any(|word| word.object.is_some());
    (choice.exact && has_address).then(|| (instruction, instruction.operand(0)))
}

/// If `instruction` loads a pointer from a short table that is worth watching: itself, and the
/// address.
pub(super) fn table_choice(
    world: &World,
    written: &Spans,
    instruction: Value,
) -> Option<(Value, Value)> {
    let is_pointer_load = instruction.is(Opcode::LLVMLoad) && instruction.ty().is_pointer();
    let entry =
        (is_pointer_load && instruction.is_plain_access()).then(|| instruction.operand(0))?;
    let (_, count) = short_index(entry)?;
    let table = Span::new(world.word(entry.operand(0))?.address(), 8 * count);
    (world.is_still(table, written) && !world.is_read_only(table.start))
        .then_some((instruction, entry))
}

/// For an element of a known array, whose index has few possible values: that, and how many.
fn short_index(entry: Value) -> Option<(Value, u64)> {
    let is_element = entry.is_instruction() && entry.is(Opcode::LLVMGetElementPtr);
    let module = (is_element && entry.operand(0).is_constant())
        .then(|| entry.block().function().module())?;
    let [index] = entry.split_address(module)?.1[..] else { return None };
    let last = index.value.unsigned_max(module);
    (index.stride == 8 && (2..budget::SPLIT_TABLE).contains(&last)).then(|| (index.value, last + 1))
}

/// The value that a choice other than a phi depends on, and how many values it can have.
fn selector(choice: Value) -> Option<(Value, u64)> {
    if chooses_by_condition(choice) { Some((choice.operand(0), 2)) } else { short_index(choice) }
}

/// `undecided` pairs an instruction with the operand that has several known values.
pub(super) fn run(function: Function, undecided: &[(Value, Value)], room: &mut usize) -> bool {
    let mut choices: Vec<(Value, Vec<Value>)> = Vec::new();
    for (user, choice) in undecided.iter().filter_map(|&(user, v)| Some((user, choice_behind(v)?)))
    {
        let is_same = |other: Value| {
            other == choice
                || other.is(Opcode::LLVMPHI)
                    && choice.is(Opcode::LLVMPHI)
                    && other.block() == choice.block()
        };
        match choices.iter_mut().find(|(other, _)| is_same(*other)) {
            Some((_, users)) => users.push(user),
            None => choices.push((choice, vec![user])),
        }
    }
    // Splitting changes the blocks that it copies and the phis of those that follow them.
    let flow = Flow::of(function);
    let (mut taken, mut jobs) = (HashSet::new(), Vec::new());
    for (choice, users) in choices {
        let blocks = between(&flow, choice, &users);
        let ways = if choice.is(Opcode::LLVMPHI) {
            choice.incoming().len()
        } else {
            selector(choice).map_or(1, |s| s.1 as usize)
        };
        let size = blocks.iter().flat_map(|block| block.instructions()).count();
        let touched: Vec<_> =
            blocks.iter().flat_map(|b| [vec![*b], b.successors()].concat()).collect();
        if (1..=budget::SPLIT).contains(&size)
            && size * (ways - 1) <= *room
            && !touched.iter().any(|block| taken.contains(block))
        {
            *room -= size * (ways - 1);
            taken.extend(touched);
            jobs.push((choice, blocks));
        }
    }
    let changed = !jobs.is_empty();
    for (choice, mut blocks) in jobs {
        if let Some((selector, count)) = selector(choice) {
            blocks[0] = branch_on(selector, count, choice);
        }
        let mut sources = blocks[0].predecessors();
        sources.pop();
        Block::demote(&blocks);
        for source in sources {
            let copy = Block::copy(&blocks)[&blocks[0]];
            source.redirect(|next| (next == blocks[0]).then_some(copy));
        }
    }
    changed
}

/// Whether `instruction` gives one of two values, by its first operand.
pub(super) fn chooses_by_condition(instruction: Value) -> bool {
    (instruction.is(Opcode::LLVMSelect) || instruction.is(Opcode::LLVMZExt))
        && instruction.operand(0).ty() == Type::int(1)
}

/// The phi or other choice that makes `value` vary.
fn choice_behind(value: Value) -> Option<Value> {
    if !value.is_instruction() {
        None
    } else if value.is(Opcode::LLVMPHI) || selector(value).is_some() {
        Some(value)
    } else {
        value.operands().find_map(choice_behind)
    }
}

/// The blocks on the way from `choice` to `users`, or none if they cannot simply be copied.
fn between(flow: &Flow, choice: Value, users: &[Value]) -> Vec<Block> {
    let first = choice.block();
    let mut members = HashSet::from([first]);
    let mut pending: Vec<_> = users.iter().map(|user| user.block()).collect();
    while let Some(block) = pending.pop() {
        if flow.dominates(first, block) && members.insert(block) {
            pending.extend(flow.predecessors(block));
        }
    }
    let is_awkward =
        |block: &Block| block.is_landing_pad() || block.terminator().is(Opcode::LLVMInvoke);
    let is_loop_variable =
        choice.is(Opcode::LLVMPHI) && flow.predecessors(first).any(|b| flow.is_back_edge(b, first));
    if members.iter().any(is_awkward) || is_loop_variable || first == flow.order[0] {
        return Vec::new();
    }
    flow.order.iter().copied().filter(|block| members.contains(block)).collect()
}

/// Branches before `choice` on its selector, which then has a constant value on each side. Returns
/// the block where the sides meet.
fn branch_on(selector: Value, count: u64, choice: Value) -> Block {
    let (head, ty) = (choice.block(), selector.ty());
    let rest = choice.split_before();
    let sides: Vec<_> = (0..count).map(|_| head.function().add_block()).collect();
    head.terminator().erase();
    let builder = Builder::at_end(head);
    // A select may be given poison, and a branch may not.
    builder.switch(builder.freeze(selector), &sides);
    let users: Vec<_> = rest.instructions().collect();
    let known = Builder::before(choice).phi(ty);
    for (&side, value) in sides.iter().zip(0..) {
        Builder::at_end(side).jump(rest);
        known.add_incoming(ty.constant(value), side);
    }
    for user in users {
        let places = user.operands().enumerate().filter(|&(_, operand)| operand == selector);
        places.for_each(|(place, _)| user.set_operand(place, known));
    }
    rest
}
