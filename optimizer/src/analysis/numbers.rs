//! LLVM's operations on integers of up to 64 bits, each of which is held with zeros above its width.

use crate::llvm::{Opcode, Predicate};

pub(super) fn is_arithmetic(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor)
        || matches!(opcode, LLVMShl | LLVMLShr | LLVMAShr | LLVMUDiv | LLVMURem | LLVMSDiv)
}

/// Absent for a division by zero, and for a shift by the width or more.
pub(super) fn calculate(opcode: Opcode, x: u64, y: u64, width: u32) -> Option<u64> {
    use Opcode::*;
    let shift = || (y < width.into()).then_some(y);
    let bits = match opcode {
        LLVMAdd => x.wrapping_add(y),
        LLVMSub => x.wrapping_sub(y),
        LLVMMul => x.wrapping_mul(y),
        LLVMAnd => x & y,
        LLVMOr => x | y,
        LLVMXor => x ^ y,
        LLVMShl => x << shift()?,
        LLVMLShr => x >> shift()?,
        LLVMAShr => (signed(x, width) >> shift()?) as u64,
        LLVMUDiv => x.checked_div(y)?,
        LLVMURem => x.checked_rem(y)?,
        LLVMSDiv => signed(x, width).checked_div(signed(y, width))? as u64,
        _ => return None,
    };
    Some(low(bits, width))
}

pub(super) fn holds(predicate: Predicate, a: u64, b: u64, width: u32) -> bool {
    use Predicate::*;
    let (x, y) = (signed(a, width), signed(b, width));
    match predicate {
        LLVMIntEQ => x == y,
        LLVMIntNE => x != y,
        LLVMIntUGT => a > b,
        LLVMIntUGE => a >= b,
        LLVMIntULT => a < b,
        LLVMIntULE => a <= b,
        LLVMIntSGT => x > y,
        LLVMIntSGE => x >= y,
        LLVMIntSLT => x < y,
        LLVMIntSLE => x <= y,
    }
}

pub(super) fn low(bits: u64, width: u32) -> u64 {
    bits & (u64::MAX >> (64 - width))
}

pub(super) fn signed(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}
