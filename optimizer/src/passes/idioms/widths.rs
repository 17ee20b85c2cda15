//! Makes the length of an `sc_bv<W>` or an `sc_lv<W>` a constant, so that loops over its digits unroll.
//!
//! The code that reads the length is the base class's, and knows no W. `wrapper/embed/widths.h` marks
//! each address whose type says it. Sound because every constructor gives such a vector the length W,
//! and nothing changes it later.
//!
//! Left out on purpose: `sc_int` and `sc_uint`, which still work after a model has cleared them with
//! `memset`, and then have the length zero.

use crate::llvm::{Builder, Function, Opcode, Type, Value};
use tweto_bridge::library;

pub(crate) fn is_mark(value: Value) -> bool {
    value.calls_intrinsic("llvm.ptr.annotation") && value.operand(4).as_integer() == Some(0)
}

fn marks(function: Function) -> Vec<Value> {
    function.calls().into_iter().filter(|&call| is_mark(call)).collect()
}

/// A mark hides its address from LLVM, so it is kept only for the uses that may yet lead to a load.
/// Returns whether anything changed.
pub(crate) fn run(function: Function) -> bool {
    let mut changed = false;
    for mark in marks(function) {
        let address = mark.operand(0);
        match mark.operand(3).as_integer() {
            Some(width) if !address.base().is(Opcode::LLVMAlloca) => {
                changed |= see_through(mark, 0, address, width)
            }
            // A local's length is known from its constructor.
            _ => {
                drop_mark(mark);
                changed = true;
            }
        }
    }
    changed
}

pub(crate) fn finish(function: Function) {
    marks(function).into_iter().for_each(drop_mark);
}

fn drop_mark(mark: Value) {
    mark.replace_uses(mark.operand(0));
    mark.erase();
}

/// `pointer` is `offset` bytes into the `vector`, by way of its mark.
fn see_through(pointer: Value, offset: i64, vector: Value, width: u64) -> bool {
    let mut changed = false;
    for user in pointer.users() {
        if user.is(Opcode::LLVMGetElementPtr) {
            let step = user.split_address(user.block().function().module());
            if let Some((step, _)) = step.filter(|(_, indices)| indices.is_empty()) {
                changed |= see_through(user, offset + step, vector, width);
            }
        } else if user.is(Opcode::LLVMLoad) {
            let field = library::vector_field(offset, width).filter(|_| user.ty() == Type::int(32));
            field.into_iter().for_each(|value| user.replace_uses(user.ty().constant(value)));
            user.set_operand(0, Builder::before(user).offset(vector, offset));
            changed = true;
        } else if user.is(Opcode::LLVMStore) && user.operand(1) == pointer {
            user.set_operand(1, Builder::before(user).offset(vector, offset));
            changed = true;
        }
    }
    changed
}
