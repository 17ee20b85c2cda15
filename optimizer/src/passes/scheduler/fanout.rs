//! Has the scheduler drop its wake lists before each call that leaves specialised code.
//!
//! A wake list says that an event's listeners, and their state, are as they were when it was made.
//! Only the SystemC library changes those, and its functions are never inlined, so it is enough to
//! catch every call of native code. Calls that only read count too, since the kernel's queue of
//! methods is incomplete until the scheduler has been told.
//!
//! Left out on purpose: getters, self-contained functions of the C and C++ libraries,
//! the plugin's checks, the switch of threads, which is the only
//! assembly that calls anything, and the scheduler's functions that drop the wake lists themselves.

use crate::analysis::effects::may_see_the_kernel;
use crate::llvm::{Builder, Function, Type};
use crate::passes::Workshop;
use tweto_protocol::snapshot::Fanout;

pub(crate) fn run(shop: &mut Workshop, fanout: &Fanout, functions: &[Function]) {
    let tell = shop.importer.native(fanout.before_other_code, Type::void().function(&[]));
    for call in functions.iter().flat_map(|function| function.calls()) {
        let target = shop.importer.native_target(call);
        if may_see_the_kernel(call)
            && !target.is_some_and(|target| fanout.careful.contains(&target))
        {
            Builder::before(call).call(tell, &[]);
        }
    }
}
