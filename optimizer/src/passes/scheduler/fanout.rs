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
//! Before output, the scheduler hears where it goes, and decides by that.

use crate::analysis::effects::may_see_the_kernel;
use crate::import::file_of;
use crate::llvm::{Builder, Function, Type, Value};
use crate::passes::Workshop;
use tweto_bridge::library::{self, Output};
use tweto_protocol::Address;
use tweto_protocol::snapshot::Fanout;

pub(crate) fn run(shop: &mut Workshop, fanout: &Fanout, functions: &[Function]) {
    let tell = shop.importer.native(fanout.before_other_code, Type::void().function(&[]));
    for call in functions.iter().flat_map(|function| function.calls()) {
        let target = shop.importer.native_target(call);
        if !may_see_the_kernel(call) || target.is_some_and(|it| fanout.careful.contains(&it)) {
        } else if let Some((kind, place)) = target.and_then(|target| output(shop, call, target)) {
            let ty = Type::void().function(&[Type::int(64), Type::pointer()]);
            let tell = shop.importer.native(fanout.before_output, ty);
            Builder::before(call).call(tell, &[Type::int(64).constant(kind as u64), place]);
        } else {
            Builder::before(call).call(tell, &[]);
        }
    }
}

/// Where `call` writes, if it only formats or writes, with the file or the stream.
fn output(shop: &mut Workshop, call: Value, target: Address) -> Option<(Output, Value)> {
    let name = shop.importer.symbol(target)?;
    let (kind, position) = library::output_of(file_of(shop.world, target), &name)?;
    let place = call.arguments().get(position).copied().filter(|it| it.ty().is_pointer());
    match kind {
        Output::Memory | Output::Standard => Some((kind, Type::pointer().zero())),
        Output::File | Output::Stream => Some((kind, place?)),
    }
}
