//! Has the data types reuse the small blocks that they delete, without the allocator.
//!
//! `wrapper/embed/data_types.h` marks their calls of `new` and `delete`, and `helpers/blocks.h` has
//! the bodies. Sound because each block is still one of the stock `malloc`'s, so it does not matter
//! which code frees it. The bridge lists the bodies only where the allocator is the stock one.

use crate::analysis::effects::{self, Callee};
use crate::llvm::{Builder, Function};
use crate::passes::specialise::templates::{matches, warm_calls};
use crate::passes::specialise::{Specialiser, inline};
use tweto_bridge::library;
use tweto_protocol::snapshot::Role;

pub(crate) fn run(specialiser: &mut Specialiser, function: Function) {
    for call in warm_calls(function) {
        if call.call_setting(library::BLOCK_MARK).is_none() {
        } else if call.ty().is_pointer() {
            let take = body(specialiser, library::is_take_block).filter(|&it| matches(call, it));
            take.into_iter().for_each(|take| _ = inline::force(call, take));
        } else if effects::callee(call) == Some(Callee::Library)
            && let Some(keep) = body(specialiser, library::is_keep_block)
        {
            let call = call.without_unwind();
            inline::force(Builder::before(call).call(keep, &[call.operand(0)]), keep);
            call.erase();
        }
    }
}

fn body(specialiser: &mut Specialiser, is_named: fn(&str) -> bool) -> Option<Function> {
    let Specialiser { shop, templates, .. } = specialiser;
    let mut helpers = shop.world.snapshot.design.helpers.iter();
    let found = helpers.find(|it| {
        it.role == Role::Native && shop.importer.symbol(it.body).is_some_and(|name| is_named(&name))
    })?;
    templates.get(shop, found.body).ok()
}
