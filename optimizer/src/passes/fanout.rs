//! Tells the scheduler before each call that leaves specialised code, so that it drops its plans.
//!
//! A plan says that an event's listeners, and their state, are as they were when it was made. Only
//! the SystemC library changes those, and its functions are never inlined, so it is enough to catch
//! every call of native code. Calls that only read count too, since the kernel's queue of methods
//! is incomplete until the scheduler has been told.
//!
//! Left out on purpose: getters, the plugin's checks, the switch of threads, which is the only
//! assembly that calls anything, and the scheduler's functions that drop the plans themselves.

use super::Workshop;
use crate::getters;
use crate::llvm::{Builder, Function, Type, Value};
use tweto_protocol::manifest::{CHECK_SYMBOL, OVERLAPS_SYMBOL};
use tweto_protocol::snapshot::Fanout;

pub(crate) fn run(shop: &mut Workshop, fanout: &Fanout, functions: &[Function]) {
    let tell = shop.importer.native(fanout.before_other_code, Type::void().function(&[]));
    for call in functions.iter().flat_map(|function| function.calls()) {
        let target = shop.importer.native_target(call);
        if leaves(call) && !target.is_some_and(|target| fanout.careful.contains(&target)) {
            Builder::before(call).call(tell, &[]);
        }
    }
}

fn leaves(call: Value) -> bool {
    let is_check = |f: Function| [CHECK_SYMBOL, OVERLAPS_SYMBOL].contains(&&*f.name());
    let stays = |f: Function| !f.is_declaration() || f.is_intrinsic() || is_check(f);
    !call.callee().is_inline_asm()
        && !getters::is_called_by(call)
        && !call.called_function().is_some_and(stays)
}
