//! Keeps a local object in registers until its address escapes, and builds it in memory only then.
//!
//! The object gets a shadow that nothing else can point to. From the start of its lifetime, direct
//! accesses go to the shadow. Just before any other use of its address, the shadow is copied to the
//! object, and control moves to a duplicate of the remaining code that uses the object itself. The
//! two meet again where the lifetime ends. SROA then removes the shadow.
//!
//! Sound because before the first escape no other code can reach the object, and after it nothing
//! has changed. The address is always the object's own. A payload in the shadow is deferred: its
//! extensions sit in a second local, and the real array is allocated at the escape.
//!
//! An address can outlive a lifetime, because LLVM hoists what only computes one out of loops, and
//! drops a store or a call that repeats an earlier one. So whatever a call returns after it was given
//! the address counts as derived from it, and an object is left alone if its address escapes outside
//! its lifetime, or is stored before a lifetime starts.
//!
//! Also left out: an object that escapes on every warm path.

use super::inline;
use crate::analysis::flow::Flow;
use crate::llvm::{Block, Builder, Function, Opcode, Type, Value};
use crate::passes::Workshop;
use crate::policy::budget;
use std::collections::{BTreeMap, HashMap, HashSet};
use tweto_protocol::Address;
use tweto_protocol::snapshot::Role;

/// On an object that only escaped code still uses.
const PINNED: &str = "tweto.pinned";

/// The specialised body of each deferred helper, by the address of the real function.
pub(crate) type Deferred = HashMap<Address, (Role, Function)>;

/// A use at a constant offset that does not reveal the address.
#[derive(Clone, Copy)]
struct Access {
    user: Value,
    operand: usize,
    offset: i64,
}

#[derive(Default)]
struct Uses {
    accesses: Vec<Access>,
    /// Calls of the payload's constructor, destructor and accessors.
    payload_calls: Vec<(Access, Function)>,
    escapes: HashSet<Value>,
    lifetimes: HashSet<Value>,
}

/// Returns how many objects it dissolved.
pub(crate) fn run(shop: &mut Workshop, function: Function, deferred: &Deferred) -> usize {
    let mut count = 0;
    // Dissolving a payload sinks the store of its data pointer, which frees the data in turn.
    'search: loop {
        let locals = function.entry().instructions().filter(|i| i.is(Opcode::LLVMAlloca));
        let mut flow = None;
        for object in locals.filter(|local| local.metadata(PINNED).is_none()).collect::<Vec<_>>() {
            let size = object.static_size(shop.world.module);
            let Some(size) = size.filter(|&size| size <= budget::DISSOLVED_OBJECT) else {
                continue;
            };
            let uses = classify(shop, object, size, deferred);
            let (flow, warm) = flow.get_or_insert_with(|| {
                let flow = Flow::of(function);
                let warm = flow.warm_blocks();
                (flow, warm)
            });
            if is_worthwhile(&uses, flow, warm, shop.world.is_stress_test) && is_sound(&uses, flow)
            {
                transform(shop, object, size, &uses);
                shop.run(function, "sroa");
                slice_leftovers(function);
                shop.simplify(function);
                count += 1;
                continue 'search;
            }
        }
        return count;
    }
}

fn classify(shop: &Workshop, object: Value, size: u64, deferred: &Deferred) -> Uses {
    use Opcode::*;
    let module = shop.world.module;
    let (mut uses, mut seen) = (Uses::default(), HashSet::new());
    let mut constructed = HashSet::new();
    // A pointer that may or may not be into the object has no offset.
    let mut pending = vec![(object, Some(0))];
    while let Some((pointer, offset)) = pending.pop() {
        for user in pointer.users().into_iter().filter(|&user| seen.insert((pointer, user))) {
            match user.opcode() {
                Some(LLVMICmp) => {}
                Some(LLVMGetElementPtr) => {
                    let step = user.split_address(module).filter(|(_, rest)| rest.is_empty());
                    pending.push((user, offset.zip(step).map(|(base, (step, _))| base + step)));
                }
                _ if user.calls_intrinsic("llvm.lifetime") && offset == Some(0) => {
                    uses.lifetimes.insert(user);
                }
                Some(LLVMLoad | LLVMStore | LLVMCall | LLVMInvoke) => {
                    for (operand, _) in user.operands().enumerate().filter(|&(_, o)| o == pointer) {
                        let access = offset.map(|offset| Access { user, operand, offset });
                        let helper = deferred_helper(shop, user, deferred).filter(|_| operand == 0);
                        match (access, helper) {
                            (Some(access), Some((role, body))) => {
                                if role == Role::DeferredConstructor {
                                    constructed.insert(access.offset);
                                }
                                uses.payload_calls.push((access, body));
                            }
                            (Some(access), _) if is_within(shop, access, size) => {
                                uses.accesses.push(access);
                            }
                            _ => drop(uses.escapes.insert(user)),
                        }
                    }
                    if user.is_call() && uses.escapes.contains(&user) && may_derive(user) {
                        pending.push((user, None));
                    }
                }
                // What only computes a value escapes nothing by itself.
                _ if !user.may_write() && user.ty() != Type::void() => pending.push((user, None)),
                _ => drop(uses.escapes.insert(user)),
            }
        }
    }
    let unconstructed = uses.payload_calls.iter().filter(|c| !constructed.contains(&c.0.offset));
    uses.escapes.extend(unconstructed.map(|(access, _)| access.user));
    uses.payload_calls.retain(|(access, _)| !uses.escapes.contains(&access.user));
    uses.accesses.retain(|access| !uses.escapes.contains(&access.user));
    uses
}

/// Whether the result of `call` may be an address that it computed from an argument, and that LLVM
/// could use again in a later lifetime without repeating the call.
fn may_derive(call: Value) -> bool {
    call.ty() != Type::void()
        && (!call.may_write() || call.ty().scalar_bits().is_none_or(|b| b == 64))
}

fn deferred_helper(shop: &Workshop, call: Value, deferred: &Deferred) -> Option<(Role, Function)> {
    let target = call.is_call().then(|| shop.importer.native_target(call))??;
    let count = shop.world.snapshot.design.extension_count;
    deferred.get(&target).copied().filter(|&(role, _)| {
        role != Role::DeferredAccessor || call.operand(1).as_integer().is_some_and(|i| i < count)
    })
}

fn is_within(shop: &Workshop, Access { user, operand, offset }: Access, size: u64) -> bool {
    let stored_size = |ty| shop.world.module.stored_size(ty);
    let length = if user.is_memory_intrinsic() {
        let is_volatile = user.operand(3).as_integer() != Some(0);
        user.operand(2).as_integer().filter(|_| !is_volatile && operand < 2)
    } else if user.is(Opcode::LLVMLoad) && user.is_plain_access() {
        Some(stored_size(user.ty()))
    } else if user.is(Opcode::LLVMStore) && user.is_plain_access() && operand == 1 {
        Some(stored_size(user.operand(0).ty()))
    } else {
        None
    };
    length.is_some_and(|length| offset >= 0 && length.saturating_add(offset as u64) <= size)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Shadowed,
    Escaped,
}

/// The states in which each block can be entered. `leave` gives the state at its end.
fn propagate(entry: Block, leave: impl Fn(Block, State) -> State) -> HashSet<(Block, State)> {
    let (mut reached, mut pending) = (HashSet::new(), vec![(entry, State::Shadowed)]);
    while let Some((block, state)) = pending.pop() {
        if reached.insert((block, state)) {
            let state = leave(block, state);
            pending.extend(block.successors().into_iter().map(|next| (next, state)));
        }
    }
    reached
}

fn is_start(marker: Value) -> bool {
    marker.calls_intrinsic("llvm.lifetime.start")
}

/// Whether every lifetime starts with no copy of the address out of sight.
fn is_sound(uses: &Uses, flow: &Flow) -> bool {
    let starts = || uses.lifetimes.iter().filter(|&&marker| is_start(marker));
    let mut stores = uses.escapes.iter().filter(|escape| escape.is(Opcode::LLVMStore));
    if stores.any(|&store| starts().any(|&start| flow.is_available(store, start))) {
        return false;
    }
    let ends = uses.lifetimes.iter().filter(|&&marker| !is_start(marker));
    let before_the_first = starts().next().map(|_| flow.order[0].start());
    let dead = ends.filter_map(|end| end.next()).chain(before_the_first).collect();
    let is_stop =
        |i: Value| uses.escapes.contains(&i) || uses.lifetimes.contains(&i) && is_start(i);
    first_stops(dead, is_stop, |_| true).iter().all(|stop| !uses.escapes.contains(stop))
}

/// The first instruction that `is_stop` on each path from `pending` through `open` blocks.
fn first_stops(
    mut pending: Vec<Value>,
    is_stop: impl Fn(Value) -> bool,
    open: impl Fn(Block) -> bool,
) -> Vec<Value> {
    let (mut seen, mut stops) = (HashSet::new(), Vec::new());
    while let Some(first) = pending.pop() {
        match std::iter::successors(Some(first), |i| i.next()).find(|&i| is_stop(i)) {
            Some(stop) => stops.push(stop),
            None => {
                let onward = first.block().successors().into_iter();
                pending.extend(onward.filter(|&b| open(b) && seen.insert(b)).map(Block::start));
            }
        }
    }
    stops
}

fn is_worthwhile(uses: &Uses, flow: &Flow, warm: &HashSet<Block>, is_stress_test: bool) -> bool {
    if uses.payload_calls.is_empty() && (uses.escapes.is_empty() || uses.accesses.is_empty()) {
        return false;
    }
    // A large function may have hundreds of objects, so the test that walks all of it comes last.
    (is_stress_test || can_stay_shadowed(uses, flow, warm))
        && duplicated(uses, flow) <= budget::DUPLICATED
}

/// How many instructions can be reached both before an escape and after one.
fn duplicated(uses: &Uses, flow: &Flow) -> usize {
    let advance = |state, instruction: Value| match instruction {
        _ if uses.escapes.contains(&instruction) => State::Escaped,
        _ if uses.lifetimes.contains(&instruction) => State::Shadowed,
        _ => state,
    };
    let reached =
        propagate(flow.order[0], |block, state| block.instructions().fold(state, advance));
    let both = flow.order.iter().filter(|&&block| {
        reached.contains(&(block, State::Shadowed)) && reached.contains(&(block, State::Escaped))
    });
    both.flat_map(|block| block.instructions()).count()
}

/// Looks for a warm way through a whole lifetime, or round a loop in it, that has no escape.
fn can_stay_shadowed(uses: &Uses, flow: &Flow, warm: &HashSet<Block>) -> bool {
    let starts = uses.lifetimes.iter().filter(|&&marker| is_start(marker));
    let mut pending: Vec<_> = starts.filter_map(|start| start.next()).collect();
    if pending.is_empty() {
        pending.push(flow.order[0].start());
    }
    pending.retain(|first| warm.contains(&first.block()));
    let is_end = |i: Value| uses.lifetimes.contains(&i) || i.is(Opcode::LLVMRet);
    let is_stop = |i: Value| is_end(i) || uses.escapes.contains(&i);
    let is_warm = |block: Block| warm.contains(&block);
    !pending.is_empty()
        && (first_stops(pending, is_stop, is_warm).into_iter().any(is_end)
            || uses.escapes.iter().all(|escape| !is_warm(escape.block())))
}

/// SROA leaves a long run of bytes in memory if it is only ever cleared and copied, as a payload's
/// unused fields are. An unused load of each word makes it split the run.
fn slice_leftovers(function: Function) {
    let is_bulk = |user: Value| user.is_memory_intrinsic() || user.calls_intrinsic("llvm.lifetime");
    for local in function.entry().instructions().collect::<Vec<_>>() {
        let size = local.static_size(function.module()).unwrap_or(0);
        if size <= budget::DISSOLVED_OBJECT && local.users().into_iter().all(is_bulk) {
            let builder = Builder::before(function.entry().terminator());
            for word in 0..size / 8 {
                builder.load(Type::pointer(), builder.offset(local, 8 * word as i64));
            }
        }
    }
}

fn transform(shop: &mut Workshop, object: Value, size: u64, uses: &Uses) {
    let function = object.block().function();
    let design = &shop.world.snapshot.design;
    let side_size = 8 * (1 + design.extension_count);
    let shadow = Builder::local(function, size, object.alignment());
    let mut sides = BTreeMap::new();
    for (access, _) in &uses.payload_calls {
        sides.entry(access.offset).or_insert_with(|| Builder::local(function, side_size, 8));
    }
    object.set_node(PINNED, &[]);

    // Gives each change of state a block boundary: an empty gate before an escape, and a fresh
    // block at a lifetime marker.
    function.detach_locals();
    function.isolate_invokes();
    let (mut gates, mut resets) = (HashSet::new(), HashSet::new());
    let mut begins = vec![function.entry().terminator()];
    for instruction in function.instructions() {
        if uses.escapes.contains(&instruction) {
            gates.insert(instruction.split_before());
            instruction.split_before();
        } else if uses.lifetimes.contains(&instruction) {
            resets.insert(instruction.split_before());
            begins.extend(Some(instruction).filter(|&marker| is_start(marker)));
        }
    }
    let enter = |block, state| if resets.contains(&block) { State::Shadowed } else { state };
    let leave = |block, state| match gates.contains(&block) {
        true => State::Escaped,
        false => enter(block, state),
    };
    let reached: HashSet<_> = propagate(function.entry(), leave)
        .into_iter()
        .map(|(block, state)| (block, enter(block, state)))
        .collect();
    let is_shadowed = |block| reached.contains(&(block, State::Shadowed));
    let blocks: Vec<_> = function.blocks().collect();
    let both = blocks.iter().filter(|&&b| is_shadowed(b) && reached.contains(&(b, State::Escaped)));
    let both: Vec<_> = both.copied().collect();

    Block::demote(&both);
    let copies = Block::copy(&both);
    for &block in blocks.iter().filter(|&&block| gates.contains(&block) || !is_shadowed(block)) {
        block.redirect(|next| copies.get(&next).copied());
    }

    for marker in begins {
        let builder = Builder::before(marker);
        builder.clear_bytes(shadow, size);
        sides.values().for_each(|&side| builder.clear_bytes(side, side_size));
    }
    let adopt_type = Type::void().function(&[Type::pointer(), Type::pointer()]);
    let mut handed = None;
    for gate in blocks.iter().filter(|&&block| gates.contains(&block) && is_shadowed(block)) {
        let builder = Builder::before(gate.terminator());
        builder.copy_bytes(object, shadow, size);
        for (&offset, &side) in &sides {
            let handed = *handed.get_or_insert_with(|| Builder::local(function, side_size, 8));
            handed.set_node(PINNED, &[]);
            builder.copy_bytes(handed, side, side_size);
            let adopt = shop.importer.native(design.adopt_payload, adopt_type);
            crate::remarks::sites::settle(
                builder.call(adopt, &[handed, builder.offset(object, offset)]),
            );
        }
    }
    for access in uses.accesses.iter().filter(|access| is_shadowed(access.user.block())) {
        let field = Builder::before(access.user).offset(shadow, access.offset);
        access.user.set_operand(access.operand, field);
    }
    let calls = uses.payload_calls.iter().filter(|(access, _)| is_shadowed(access.user.block()));
    for &(access, body) in calls.collect::<Vec<_>>() {
        let real = access.user.without_unwind();
        let builder = Builder::before(real);
        let mut arguments = real.arguments();
        arguments.splice(..1, [sides[&access.offset], builder.offset(shadow, access.offset)]);
        let call = builder.call(body, &arguments);
        if real.is_used() {
            real.replace_uses(call);
        }
        real.erase();
        assert!(inline::force(call, body), "a deferred helper can always be inlined");
    }
}
