//! Imported functions, tidied once and then copied for each context.

use crate::budget;
use crate::flow::Flow;
use crate::llvm::{Function, Value};
use crate::passes::Workshop;
use crate::passes::inline::Caller;
use crate::reason::Reason;
use std::collections::{HashMap, HashSet};
use tweto_protocol::Address;
use tweto_protocol::snapshot::Role;

pub(crate) struct Templates {
    made: HashMap<Address, Result<Function, Reason>>,
    promising: HashMap<Address, bool>,
    /// The library functions that have a helper of any role.
    modelled: HashSet<Address>,
    /// The helper that stands in for a library function from the start.
    early: HashMap<Address, Address>,
    /// Helpers that wait until the end, because the dissolve pass needs to see the real calls.
    pub late: HashMap<Address, Address>,
    depth: usize,
}

impl Templates {
    pub fn new(shop: &Workshop) -> Templates {
        let helpers = &shop.world.snapshot.design.helpers;
        let is_deferred =
            |real| helpers.iter().any(|h| h.real == real && h.role != Role::Equivalent);
        let equivalent = helpers.iter().filter(|helper| helper.role == Role::Equivalent);
        let (late, early) = equivalent.map(|h| (h.real, h.body)).partition(|h| is_deferred(h.0));
        let modelled = helpers.iter().map(|helper| helper.real).collect();
        Templates {
            made: HashMap::new(),
            promising: HashMap::new(),
            modelled,
            early,
            late,
            depth: 0,
        }
    }

    /// The address of the code to use for a call to `target`, and whether that is a helper.
    pub fn substitute(&self, target: Address) -> (Address, bool) {
        self.early.get(&target).map_or((target, false), |&body| (body, true))
    }

    pub fn is_modelled(&self, target: Address) -> bool {
        self.modelled.contains(&target)
    }

    pub fn get(&mut self, shop: &mut Workshop, address: Address) -> Result<Function, Reason> {
        if let Some(made) = self.made.get(&address) {
            return made.clone();
        }
        // This is also the answer to a recursive request.
        self.made.insert(address, Err(Reason::Budget));
        self.depth += 1;
        let made = self.make(shop, address);
        self.depth -= 1;
        self.made.insert(address, made.clone());
        made
    }

    fn make(&mut self, shop: &mut Workshop, address: Address) -> Result<Function, Reason> {
        let was_unoptimised = shop.importer.units.definition(address)?.1.has("optnone");
        let function = shop.importer.import(address)?;
        if was_unoptimised {
            shop.simplify(function);
        }
        let mut caller = Caller::new(function);
        let mut changed = false;
        for call in warm_calls(function) {
            let Some(target) = shop.importer.native_target(call) else { continue };
            if self.depth > budget::CALL_DEPTH || self.is_modelled(target) {
                continue;
            }
            let Ok((_, original)) = shop.importer.units.definition(target) else { continue };
            // Unoptimised code shrinks a great deal, and its author's `noinline` cannot be told.
            let slack = if original.has("optnone") { 4 } else { 1 };
            if original.size() <= slack * budget::TINY_CALLEE
                && let Some(callee) = self.get(shop, target).ok().filter(|&f| matches(call, f))
            {
                changed |= caller.inline(call, callee, budget::TINY_CALLEE);
            }
        }
        if changed {
            shop.simplify(function);
        }
        Ok(function)
    }

    /// Whether the function, or one that it calls, makes an indirect call or uses a helper.
    pub fn is_promising(&mut self, shop: &mut Workshop, address: Address, depth: usize) -> bool {
        if self.is_modelled(address) {
            return true;
        }
        if let Some(&known) = self.promising.get(&address) {
            return known;
        }
        let definition = shop.importer.units.definition(address);
        let Some((source, function)) = definition.ok().filter(|_| depth < budget::LOOKAHEAD) else {
            return false;
        };
        self.promising.insert(address, false);
        let calls = warm_calls(function);
        let mut targets = calls.iter().filter_map(|call| source.address(call.callee()));
        let promising = calls.iter().any(|call| call.is_indirect_call())
            || targets.any(|target| self.is_promising(shop, target, depth + 1));
        self.promising.insert(address, promising);
        promising
    }
}

pub(crate) fn warm_calls(function: Function) -> Vec<Value> {
    let flow = Flow::of(function);
    let warm = flow.warm_blocks();
    let blocks = flow.order.iter().filter(|block| warm.contains(block));
    blocks.flat_map(|block| block.instructions()).filter(|i| i.is_call()).collect()
}

/// A linker may give one address to functions of different types.
pub(crate) fn matches(call: Value, callee: Function) -> bool {
    call.call_type() == callee.ty() && call.call_convention() == callee.convention()
}
