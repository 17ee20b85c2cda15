//! Gives each outcome of a choice among constants its own copy of the code that looks the choice
//! up, so that the look-up folds: the node that a search found, then its port, then its socket.
//!
//! Sound because it only duplicates blocks.

use crate::budget;
use crate::flow::Flow;
use crate::llvm::{Block, Builder, Function, Opcode, Type, Value};
use crate::values::Evaluator;
use std::collections::HashSet;

/// If `instruction` compares one of a few known addresses with a constant: itself, and that side.
pub(super) fn compared_choice(instruction: Value, proofs: &Evaluator) -> Option<(Value, Value)> {
    let is_guard = instruction.is(Opcode::LLVMICmp) && instruction.operand(1).is_constant();
    let choice = is_guard.then(|| proofs.get(instruction.operand(0)))?;
    let has_address = choice.words.iter().any(|word| word.object.is_some());
    (choice.exact && has_address).then(|| (instruction, instruction.operand(0)))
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
        let ways = if choice.is(Opcode::LLVMPHI) { choice.incoming().len() } else { 2 };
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
        if !choice.is(Opcode::LLVMPHI) {
            blocks[0] = branch_on_condition(choice);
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

/// The phi or two-way choice that makes `value` vary.
fn choice_behind(value: Value) -> Option<Value> {
    if !value.is_instruction() {
        None
    } else if value.is(Opcode::LLVMPHI) || chooses_by_condition(value) {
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

/// Makes a branch of the choice's condition, which then has a constant value on each side. Returns
/// the block where the sides meet.
fn branch_on_condition(choice: Value) -> Block {
    let (head, condition) = (choice.block(), choice.operand(0));
    let rest = choice.split_before();
    let sides = [(); 2].map(|()| head.function().add_block());
    head.terminator().erase();
    let builder = Builder::at_end(head);
    // A select may be given poison, and a branch may not.
    builder.branch(builder.freeze(condition), sides[0], sides[1]);
    let known = Builder::before(choice).phi(condition.ty());
    for (side, bit) in sides.into_iter().zip([1, 0]) {
        Builder::at_end(side).jump(rest);
        known.add_incoming(condition.ty().constant(bit), side);
    }
    let choices = rest.instructions().filter(|&i| chooses_by_condition(i));
    choices.filter(|i| i.operand(0) == condition).for_each(|i| i.set_operand(0, known));
    rest
}
