//! Removes the proxy that `sc_int` and `sc_uint` build for a bit or a range, once nothing reads it.
//!
//! Each proxy comes from a ring of temporaries, so LLVM must keep its stores and the ring's index
//! even after it has forwarded every field. Sound because the slot is new: only the pointer that the
//! ring has just given can reach it, and every use of that pointer here is a store into it. Leaving
//! the index alone only gives other proxies longer to live.

use crate::llvm::{Function, Opcode, Value};
use crate::world::World;
use std::collections::{BTreeSet, HashSet};
use tweto_bridge::library::{self, RING_INDEX};
use tweto_protocol::Address;

/// Returns whether it removed any.
pub(crate) fn run(world: &World, function: Function) -> bool {
    let instructions = function.instructions();
    let loaded_from = |load: Value| {
        load.is(Opcode::LLVMLoad).then(|| world.word(load.operand(0)))?.map(|word| word.address())
    };
    let slots = instructions.iter().filter(|&&instruction| is_slot(instruction));
    let rings: BTreeSet<Address> = slots.filter_map(|slot| loaded_from(slot.operand(0))).collect();
    let mut dead = HashSet::new();
    for ring in rings {
        let loads = instructions.iter().copied().filter(|&i| loaded_from(i) == Some(ring));
        let Some(stores) = only_stores_through(loads.collect()) else { continue };
        let advances = |store: &&Value| {
            store.is(Opcode::LLVMStore)
                && store.operand(0).is(Opcode::LLVMAnd)
                && world
                    .word(store.operand(1))
                    .is_some_and(|at| at.address() == ring.offset(RING_INDEX))
        };
        dead.extend(stores.into_iter().chain(instructions.iter().filter(advances).copied()));
    }
    dead.iter().for_each(|store| store.erase());
    !dead.is_empty()
}

fn is_slot(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMGetElementPtr)
        && !instruction.operand(1).is_constant()
        && instruction.element_name().is_some_and(|name| library::is_proxy_type(&name))
}

/// The stores through `pointers` and what is derived from them, if they have no other use.
fn only_stores_through(mut pointers: Vec<Value>) -> Option<Vec<Value>> {
    let (mut seen, mut stores) = (HashSet::new(), Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            match user.opcode()? {
                Opcode::LLVMGetElementPtr => pointers.extend(seen.insert(user).then_some(user)),
                Opcode::LLVMStore if user.operand(0) != pointer && user.is_plain_access() => {
                    stores.push(user)
                }
                _ => return None,
            }
        }
    }
    Some(stores)
}
