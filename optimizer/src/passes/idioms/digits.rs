//! Moves the digits of a temporary `sc_bv`, `sc_lv` or `sc_biguint` from the heap into a local.
//!
//! The helpers that make a vector first ask `spare_room` for memory, which natively has none. That
//! call becomes a local if its result is only read, written, compared and deleted. Each such
//! `delete[]` is then skipped for the local.
//!
//! Sound because the address reaches no other code, and is never stored. Nor are two vectors in the
//! local at once, since an address from an earlier round of a loop may only be compared and deleted.

use super::is_from_an_earlier_round;
use crate::analysis::flow::Flow;
use crate::llvm::{Builder, Function, Opcode, Value};
use std::collections::HashSet;
use tweto_bridge::library::{self, SPARE_ROOM};

/// As `malloc`'s.
const ALIGNMENT: u32 = 16;

/// Returns whether it moved any.
pub(crate) fn run(function: Function) -> bool {
    let requests = requests(function);
    if requests.is_empty() {
        return false;
    }
    let flow = Flow::of(function);
    let reachable = requests.into_iter().filter(|request| flow.is_reachable(request.block()));
    let local: Vec<_> = reachable.filter_map(|it| Some((it, deletions(&flow, it)?))).collect();
    for (request, deletions) in &local {
        let room = Builder::local(function, SPARE_ROOM, ALIGNMENT);
        request.replace_uses(room);
        request.erase();
        for &deletion in deletions {
            let is_local = Builder::before(deletion).equal(deletion.operand(0), room);
            deletion.version(is_local).0.erase();
        }
    }
    !local.is_empty()
}

/// Leaves the remaining vectors on the heap.
pub(crate) fn finish(function: Function) {
    for request in requests(function) {
        request.replace_uses(request.ty().zero());
        request.erase();
    }
}

fn calls(instruction: Value, is_named: fn(&str) -> bool) -> bool {
    instruction.is(Opcode::LLVMCall)
        && instruction.called_function().is_some_and(|callee| is_named(&callee.name()))
}

fn requests(function: Function) -> Vec<Value> {
    let takes_nothing = |call: &Value| call.ty().is_pointer() && call.arguments().is_empty();
    let candidates = function.calls().into_iter().filter(takes_nothing);
    candidates.filter(|&call| calls(call, library::is_spare_room)).collect()
}

/// The calls that may delete the result of `request`, unless it escapes.
fn deletions(flow: &Flow, request: Value) -> Option<Vec<Value>> {
    let (mut seen, mut deletions) = (HashSet::new(), Vec::new());
    let mut pending = vec![(request, true)];
    while let Some((pointer, is_current)) = pending.pop() {
        for user in pointer.users() {
            let mut follow = |is_current| {
                pending.extend(seen.insert((user, is_current)).then_some((user, is_current)))
            };
            match user.opcode()? {
                Opcode::LLVMGetElementPtr | Opcode::LLVMSelect => follow(is_current),
                Opcode::LLVMPHI => {
                    follow(is_current && !is_from_an_earlier_round(flow, user, request))
                }
                Opcode::LLVMICmp => {}
                Opcode::LLVMLoad if is_current => {}
                Opcode::LLVMStore if is_current && user.operand(0) != pointer => {}
                _ if is_current && user.is_memory_intrinsic() => {}
                _ if calls(user, library::is_array_delete) => {
                    deletions.extend(seen.insert((user, true)).then_some(user))
                }
                _ => return None,
            }
        }
    }
    Some(deletions)
}
