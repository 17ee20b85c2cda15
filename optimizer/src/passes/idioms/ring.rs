//! Takes the division out of `(index + 1) % size`, the step of a FIFO or another ring buffer.
//!
//! Sound for any operands: below a positive divisor the remainder is the dividend, at the divisor it
//! is zero, and every other case still divides.

use crate::llvm::{Builder, Function, Opcode, Predicate, Value};
use crate::passes::LIKELY;

pub(crate) fn run(function: Function) {
    function.instructions().into_iter().filter(|&i| is_step(i)).for_each(shortcut);
}

/// LLVM does well by itself only with an unsigned constant divisor.
fn is_step(instruction: Value) -> bool {
    let is_increment = |v: Value| v.is(Opcode::LLVMAdd) && v.operand(1).as_integer() == Some(1);
    (instruction.is(Opcode::LLVMSRem) || instruction.is(Opcode::LLVMURem))
        && instruction.ty().scalar_bits().is_some()
        && is_increment(instruction.operand(0))
        && (instruction.is(Opcode::LLVMSRem) || !instruction.operand(1).is_constant())
}

fn shortcut(remainder: Value) {
    use Predicate::*;
    let (head, ty) = (remainder.block(), remainder.ty());
    let builder = Builder::before(remainder);
    // A poison dividend is harmless until a branch depends on it.
    let (next, size) = (builder.freeze(remainder.operand(0)), remainder.operand(1));
    let is_inside = builder.compare(LLVMIntULE, next, size);
    let is_positive = builder.compare(LLVMIntSGT, size, ty.zero());
    let is_usual = builder.binary(Opcode::LLVMAnd, is_inside, is_positive);
    let wrapped = builder.select(builder.equal(next, size), ty.zero(), next);
    let divide = remainder.split_before();
    let after = remainder.next().expect("a block does not end in a division");
    let rest = after.split_before();
    head.terminator().erase();
    Builder::at_end(head).branch(is_usual, rest, divide).set_weights(LIKELY, 1);
    let result = Builder::before(after).phi(ty);
    remainder.replace_uses(result);
    result.add_incoming(wrapped, head);
    result.add_incoming(remainder, divide);
}
