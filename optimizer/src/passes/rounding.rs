//! Keeps `sc_time(n, unit)` in integers when `n` is one: the kernel rounds it with `int64(x + 0.5)`.
//!
//! Sound because doubles hold every multiple of a half below 2^52. If no step of `x` can leave that
//! range, each is exact in any rounding mode, and integers give the same value. Wider counts and
//! fractions are left alone.

use crate::llvm::{Builder, Function, Opcode, Predicate, Type, Value};

const EXACT: f64 = (1u64 << 51) as f64;

pub(crate) fn run(function: Function) {
    let is_rounding = |sum: &Value| {
        sum.is(Opcode::LLVMFAdd)
            && sum.operand(1).as_double() == Some(0.5)
            && magnitude(sum.operand(0), function).is_some()
    };
    function.instructions().into_iter().filter(is_rounding).for_each(rewrite);
}

/// A bound on `value`, if it is a whole number that was computed exactly.
fn magnitude(value: Value, function: Function) -> Option<f64> {
    let whole = || value.operand(1).as_double().filter(|it| it.fract() == 0.0).map(f64::abs);
    let bound = match value.opcode()? {
        Opcode::LLVMSIToFP => 2f64.powi(value.operand(0).ty().int_bits()? as i32),
        Opcode::LLVMUIToFP => value.operand(0).unsigned_max(function.module()) as f64,
        Opcode::LLVMFAdd => whole()? + magnitude(value.operand(0), function)?,
        Opcode::LLVMFMul => whole()? * magnitude(value.operand(0), function)?.max(1.0),
        _ => return None,
    };
    (bound < EXACT).then_some(bound)
}

fn as_integer(builder: &Builder, value: Value) -> Value {
    let apply = |opcode| {
        let constant = value.operand(1).as_double().expect("`magnitude` saw a constant") as i64;
        let left = as_integer(builder, value.operand(0));
        builder.binary(opcode, left, Type::int(64).constant(constant as u64))
    };
    match value.opcode() {
        Some(Opcode::LLVMSIToFP) => builder.widen_signed(value.operand(0)),
        Some(Opcode::LLVMUIToFP) => builder.widen(value.operand(0)),
        Some(Opcode::LLVMFAdd) => apply(Opcode::LLVMAdd),
        _ => apply(Opcode::LLVMMul),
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
