//! Keeps `sc_time(n, unit)` in integers when `n` is one: the kernel rounds it with `int64(x + 0.5)`.
//!
//! Sound because a step of `x` has lost its pins only if it is exact in any rounding mode (see
//! `shim/pins.cpp`), and integers then give the same value. Wider counts and fractions keep their
//! pins, and are left alone.

use crate::llvm::{Builder, Function, Opcode, Predicate, Type, Value};

/// No such sum is larger.
const EXACT: f64 = (1u64 << 51) as f64;

pub(crate) fn run(function: Function) {
    let is_rounding = |sum: &Value| {
        sum.is(Opcode::LLVMFAdd)
            && sum.operand(1).as_double() == Some(0.5)
            && is_whole(sum.operand(0))
    };
    function.instructions().into_iter().filter(is_rounding).for_each(rewrite);
}

fn is_whole(value: Value) -> bool {
    match value.opcode() {
        Some(Opcode::LLVMSIToFP | Opcode::LLVMUIToFP) => {
            value.operand(0).ty().scalar_bits().is_some()
        }
        Some(Opcode::LLVMFMul) => {
            value.operand(1).as_double().is_some() && is_whole(value.operand(0))
        }
        _ => false,
    }
}

fn as_integer(builder: &Builder, value: Value) -> Value {
    match value.opcode() {
        Some(Opcode::LLVMSIToFP) => builder.widen_signed(value.operand(0)),
        Some(Opcode::LLVMUIToFP) => builder.widen(value.operand(0)),
        _ => {
            let factor = value.operand(1).as_double().expect("`is_whole` saw a constant") as i64;
            let count = as_integer(builder, value.operand(0));
            builder.binary(Opcode::LLVMMul, count, Type::int(64).constant(factor as u64))
        }
    }
}

fn rewrite(sum: Value) {
    let (builder, long) = (Builder::before(sum), Type::int(64));
    let whole = as_integer(&builder, sum.operand(0));
    // The conversion cuts towards zero.
    let is_negative = builder.compare(Predicate::LLVMIntSLT, whole, long.zero());
    let rounded = builder.binary(Opcode::LLVMAdd, whole, builder.widen(is_negative));
    let sizes = sum.users().into_iter().filter(|user| user.calls_intrinsic("llvm.fabs"));
    for user in sizes.flat_map(Value::users).chain(sum.users()).collect::<Vec<_>>() {
        let is_far = |limit: f64| limit.abs() > 2.0 * EXACT;
        if user.is(Opcode::LLVMFPToSI) && user.ty() == long && user.operand(0) == sum {
            user.replace_uses(rounded);
        } else if user.is(Opcode::LLVMFCmp) && user.operand(1).as_double().is_some_and(is_far) {
            // Every value in the range is on the same side of the limit.
            user.set_operand(0, sum.operand(1));
        }
    }
}
