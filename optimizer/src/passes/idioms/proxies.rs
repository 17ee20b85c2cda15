//! Moves the proxies of integers, for a bit, a range or a concatenation, into locals.
//!
//! Each comes from a ring of temporaries, where LLVM must keep every store and knows no class.
//! `wrapper/embed/data_types.h` marks each new slot. In a local, the proxy's calls are direct, and it
//! then falls apart into registers.
//!
//! Sound because the slot is new, and its address stays in this function. It may be stored only in
//! another proxy that stays too, and passed only to SystemC's functions that keep no pointer. Nor are
//! two proxies in the local at once: see [`is_from_an_earlier_round`]. Leaving the ring's index alone
//! only gives other proxies longer to live.

use super::{is_from_an_earlier_round, widths};
use crate::analysis::flow::Flow;
use crate::import::RING_GUARD;
use crate::llvm::{Builder, Function, Opcode, Type, Value};
use crate::passes::Workshop;
use crate::world::Word;
use std::collections::{BTreeSet, HashSet};
use tweto_bridge::library::{self, RING_SLOTS};

/// On the local of a proxy. It holds the vptr.
const CLASS: &str = "tweto.class";
/// From a vtable's symbol to its functions, and from those to the first after the destructors.
const TWO_WORDS: i64 = 16;

/// Returns whether it changed anything.
pub(crate) fn run(shop: &mut Workshop, function: Function) -> bool {
    let marks = marks(function);
    let mut rings = BTreeSet::new();
    if !marks.is_empty() {
        let flow = Flow::of(function);
        let is_whole =
            |mark: &Value| flow.is_reachable(mark.block()) && shape(shop, *mark).is_some();
        let whole: Vec<_> = marks.into_iter().filter(is_whole).collect();
        let local: Vec<_> = whole.into_iter().filter(|&mark| stays(shop, &flow, mark)).collect();
        rings.extend(local.into_iter().map(|mark| move_to_local(shop, mark)));
    }
    let folded = fold_classes(function);
    if !rings.is_empty() {
        shop.simplify(function);
        rings.iter().flatten().for_each(|&ring| stop_if_unused(shop, function, ring));
    }
    folded || !rings.is_empty()
}

/// Leaves the remaining proxies in their rings.
pub(crate) fn finish(function: Function) {
    for mark in marks(function) {
        mark.replace_uses(mark.operand(0));
        mark.erase();
    }
    for instruction in function.instructions() {
        [CLASS, RING_GUARD].into_iter().for_each(|kind| instruction.remove_metadata(kind));
    }
}

fn is_mark(value: Value) -> bool {
    value.calls_intrinsic("llvm.ptr.annotation") && !widths::is_mark(value)
}

fn marks(function: Function) -> Vec<Value> {
    function.calls().into_iter().filter(|&call| is_mark(call)).collect()
}

/// The proxy's vptr and size.
fn shape(shop: &Workshop, mark: Value) -> Option<(Value, u64)> {
    let vtable = shop.world.word(mark.operand(1)).filter(|it| it.object.is_some())?;
    let vptr = shop.world.constant(vtable.offset(TWO_WORDS), Type::pointer());
    Some((vptr, mark.operand(3).as_integer()?))
}

/// How a pointer leads to the proxy in question.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    /// It may point into that proxy.
    Direct,
    /// It may also point into a proxy that holds its address, or to whatever such a one holds.
    Held,
}

fn stays(shop: &mut Workshop, flow: &Flow, mark: Value) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![(mark, Way::Direct)]);
    while let Some((pointer, way)) = pending.pop() {
        if !seen.insert((pointer, way)) {
            continue;
        } else if is_from_an_earlier_round(flow, pointer, mark) && pointer.is_used() {
            return false;
        }
        for user in pointer.users() {
            use Opcode::*;
            match user.opcode() {
                Some(LLVMGetElementPtr | LLVMSelect | LLVMPHI) => pending.push((user, way)),
                Some(LLVMICmp) => {}
                Some(LLVMLoad) if way == Way::Held && is_pointer_field(user) => {
                    pending.push((user, way))
                }
                Some(LLVMLoad) => {}
                Some(LLVMStore) if user.operand(0) != pointer => {}
                Some(LLVMStore) if is_mark(user.operand(1).base()) => {
                    pending.push((user.operand(1).base(), Way::Held))
                }
                _ if user.is_call() && only_borrows(shop, user, pointer) => {
                    pending.extend(user.ty().is_pointer().then_some((user, way)))
                }
                _ => return false,
            }
        }
    }
    true
}

/// A proxy is never copied as numbers, and its first word is its vptr.
fn is_pointer_field(load: Value) -> bool {
    use Opcode::*;
    let may_be_inside =
        matches!(load.operand(0).opcode(), Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect));
    load.ty().is_pointer() && may_be_inside
}

/// Whether `call` is done with `pointer` when it returns, apart from its result.
fn only_borrows(shop: &mut Workshop, call: Value, pointer: Value) -> bool {
    let name = match shop.importer.native_target(call) {
        Some(target) => shop.importer.symbol(target),
        None => call.called_function().map(Function::name),
    };
    name.map_or_else(|| is_virtual_call_on(call, pointer), |name| library::keeps_no_proxy(&name))
}

/// If `pointer` is a proxy, such a call is one of SystemC's operations on part of a concatenation.
fn is_virtual_call_on(call: Value, pointer: Value) -> bool {
    let loaded_from = |value: Value| value.is(Opcode::LLVMLoad).then(|| value.operand(0));
    let vptr = loaded_from(call.callee()).map(Value::base);
    vptr.and_then(loaded_from) == Some(pointer)
        && call.arguments().iter().skip(1).all(|&argument| argument != pointer)
}

/// Returns the ring, if it is known.
fn move_to_local(shop: &Workshop, mark: Value) -> Option<Word> {
    let ((vptr, size), ring) = (shape(shop, mark)?, shop.world.word(mark.operand(4)));
    let local = Builder::local(mark.block().function(), size, 8);
    local.set_node(CLASS, &[vptr]);
    let builder = Builder::before(mark);
    builder.start_lifetime(local, size);
    builder.clear_bytes(local, size);
    builder.store(vptr, local);
    mark.replace_uses(local);
    mark.erase();
    ring
}

/// A proxy keeps its class, which LLVM forgets at the first call that is given the address.
fn fold_classes(function: Function) -> bool {
    let mut changed = false;
    for local in function.entry().instructions().collect::<Vec<_>>() {
        let Some(class) = local.metadata(CLASS) else { continue };
        let loads = local.users().into_iter().filter(|user| user.is(Opcode::LLVMLoad));
        for load in loads.filter(|load| load.ty().is_pointer()) {
            load.replace_uses(class.operand(0));
            load.erase();
            changed = true;
        }
    }
    changed
}

/// A function that has no more use for a ring need neither advance it nor make it.
fn stop_if_unused(shop: &Workshop, function: Function, ring: Word) {
    let word = |value| shop.world.word(value).map(Word::address);
    let is_ring = |value| word(value) == Some(ring.address());
    let is_use = |it: &Value| match it.called_function() {
        Some(_) if is_mark(*it) => word(it.operand(4)).is_none() || is_ring(it.operand(4)),
        Some(callee) if callee.is_intrinsic() => false,
        Some(callee) => is_ring(it.operand(0)) && !library::is_ring_constructor(&callee.name()),
        None => {
            it.is(Opcode::LLVMLoad)
                && word(it.operand(0)) == Some(ring.offset(RING_SLOTS).address())
        }
    };
    let instructions = function.instructions();
    if instructions.iter().any(is_use) {
        return;
    }
    for it in instructions {
        if it.is(Opcode::LLVMStore) && it.operand(0).is(Opcode::LLVMAnd) && is_ring(it.operand(1)) {
            it.erase();
        } else if it.metadata(RING_GUARD).is_some_and(|node| is_ring(node.operand(0))) {
            it.replace_uses(it.ty().constant(1));
            it.erase();
        }
    }
}
