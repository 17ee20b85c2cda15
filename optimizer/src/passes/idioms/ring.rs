//! Takes the division out of `(index + step) % size` and `counter % size`, as ring buffers, round
//! robins and byte enables have them.
//!
//! Sound for any operands: below a positive divisor the remainder is the dividend, below twice the
//! divisor it is their difference, and every other case still divides. A loop that counts up from
//! zero by one gets a second counter, which goes back to zero at the divisor or when the first does.

use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Function, Opcode, Predicate, Value};
use crate::passes::LIKELY;

/// A sum or a counter may well go round many times, so this is only for code that `is_hot`.
pub(crate) fn run(function: Function, is_hot: bool) {
    let mut remainders = function.instructions();
    remainders.retain(|&instruction| is_slow_remainder(instruction));
    if is_hot && !remainders.is_empty() {
        let flow = Flow::of(function);
        remainders.retain(|&remainder| count_along(&flow, remainder).is_none());
    }
    for remainder in remainders {
        let dividend = remainder.operand(0);
        let is_sum = dividend.is(Opcode::LLVMAdd);
        if is_sum && dividend.operand(1).as_integer() == Some(1) {
            shortcut(remainder, true);
        } else if is_hot && (is_sum || is_counter(dividend)) && !remainder.operand(1).is_constant()
        {
            shortcut(remainder, false);
        }
    }
}

/// Replaces `counter % size` by a second counter. Import has given a size of zero another path.
fn count_along(flow: &Flow, remainder: Value) -> Option<()> {
    let (dividend, size, ty) = (remainder.operand(0), remainder.operand(1), remainder.ty());
    (remainder.is(Opcode::LLVMURem) && is_counter(dividend)).then_some(())?;
    let counter = if dividend.is(Opcode::LLVMTrunc) { dividend.operand(0) } else { dividend };
    let is_step = |value: Value| {
        value.is(Opcode::LLVMAdd)
            && value.operand(0) == counter
            && value.operand(1).as_integer() == Some(1)
    };
    let (incoming, header) = (counter.incoming(), counter.block());
    let counts = incoming.iter().all(|&(value, _)| value.as_integer() == Some(0) || is_step(value));
    let is_steady = !size.is_instruction() || size.block() != header;
    (counts && is_steady && flow.is_reachable(header) && flow.is_available(size, counter))
        .then_some(())?;

    let wrapped = Builder::before(counter).phi(ty);
    let builder = Builder::before(header.terminator());
    let next = builder.binary(Opcode::LLVMAdd, wrapped, ty.constant(1));
    let is_last =
        builder.equal(builder.cast(Opcode::LLVMTrunc, counter, ty), ty.constant(u64::MAX));
    let is_full = builder.equal(next, builder.freeze(size));
    let next = builder.select(builder.binary(Opcode::LLVMOr, is_full, is_last), ty.zero(), next);
    for (value, from) in incoming {
        wrapped.add_incoming(if is_step(value) { next } else { ty.zero() }, from);
    }
    remainder.replace_uses(wrapped);
    remainder.erase();
    Some(())
}

/// LLVM widens a loop's counter, and narrows it again for each use.
fn is_counter(value: Value) -> bool {
    value.is(Opcode::LLVMPHI) || value.is(Opcode::LLVMTrunc) && value.operand(0).is(Opcode::LLVMPHI)
}

/// LLVM does well by itself only with an unsigned constant divisor.
fn is_slow_remainder(instruction: Value) -> bool {
    instruction.ty().scalar_bits().is_some()
        && (instruction.is(Opcode::LLVMSRem)
            || instruction.is(Opcode::LLVMURem) && !instruction.operand(1).is_constant())
}

/// A step of one reaches the divisor, but seldom passes it.
fn shortcut(remainder: Value, is_step: bool) {
    use Predicate::*;
    let (head, ty) = (remainder.block(), remainder.ty());
    let builder = Builder::before(remainder);
    // A poison dividend is harmless until a branch depends on it.
    let (next, size) = (builder.freeze(remainder.operand(0)), remainder.operand(1));
    let is_inside = match is_step {
        true => builder.compare(LLVMIntULE, next, size),
        false => builder.compare(
            LLVMIntULT,
            builder.binary(Opcode::LLVMLShr, next, ty.constant(1)),
            size,
        ),
    };
    let signs = if is_step { size } else { builder.binary(Opcode::LLVMOr, size, next) };
    let is_positive =
        builder.compare(if is_step { LLVMIntSGT } else { LLVMIntSGE }, signs, ty.zero());
    let is_usual = builder.binary(Opcode::LLVMAnd, is_inside, is_positive);
    let wrapped = match is_step {
        true => builder.select(builder.equal(next, size), ty.zero(), next),
        false => builder.select(
            builder.compare(LLVMIntULT, next, size),
            next,
            builder.binary(Opcode::LLVMSub, next, size),
        ),
    };
    let divide = remainder.split_before();
    let after = remainder.next().expect("a block does not end in a division");
    let rest = after.split_before();
    head.terminator().erase();
    Builder::at_end(head)
        .branch(is_usual, rest, divide)
        .set_weights(if is_step { LIKELY } else { 4 }, 1);
    let result = Builder::before(after).phi(ty);
    remainder.replace_uses(result);
    result.add_incoming(wrapped, head);
    result.add_incoming(remainder, divide);
}
