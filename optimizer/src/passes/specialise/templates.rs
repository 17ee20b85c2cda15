//! Imported functions, tidied once and then copied for each context.

use super::inline::Caller;
use super::peel;
use crate::analysis::flow::Flow;
use crate::llvm::{Function, Opcode, Value};
use crate::passes::Workshop;
use crate::passes::idioms::proxies;
use crate::policy::budget;
use crate::policy::reason::Reason;
use std::collections::{BTreeSet, HashMap, HashSet};
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Helper, Role};

#[derive(Clone, Copy, Default)]
pub(crate) struct Outlook {
    pub uses_helper: bool,
    pub calls_indirectly: bool,
    /// It loads a pointer from a variable, and so may reach the design without any argument.
    pub follows_global: bool,
    /// It can return without calling code that lacks bitcode, so watched code could call a clone.
    pub may_be_quiet: bool,
}

pub(crate) struct Templates {
    made: HashMap<Address, Result<Function, Reason>>,
    peeled: HashMap<Address, Option<Function>>,
    outlooks: HashMap<Address, Outlook>,
    /// The library functions that have a helper of any role.
    modelled: HashSet<Address>,
    /// The helper that stands in for a library function from the start.
    early: HashMap<Address, Address>,
    /// Helpers that wait until the end, because a pass needs to see the real calls.
    pub late: HashMap<Address, Address>,
    depth: usize,
}

impl Templates {
    pub fn new(shop: &Workshop) -> Templates {
        let helpers = shop.world.snapshot.design.helpers.iter();
        let helpers: Vec<_> =
            helpers.copied().filter(|it| shop.trusts_heat() || !it.role.needs_heat()).collect();
        let is_deferred = |real| helpers.iter().any(|h| h.real == real && h.role.is_deferred());
        let equivalent = helpers.iter().filter(|helper| helper.role.is_equivalent());
        let is_late =
            |helper: &&Helper| helper.role == Role::LastResort || is_deferred(helper.real);
        let (late, early): (Vec<&Helper>, _) = equivalent.partition(is_late);
        let [late, early] = [late, early].map(|all| all.iter().map(|h| (h.real, h.body)).collect());
        let modelled = helpers.iter().map(|helper| helper.real).collect();
        Templates {
            made: HashMap::new(),
            peeled: HashMap::new(),
            outlooks: HashMap::new(),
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
        self.made.insert(address, Err(Reason::Recursion));
        self.depth += 1;
        let made = self.make(shop, address);
        self.depth -= 1;
        self.made.insert(address, made.clone());
        made
    }

    /// The stand-in with the early return of the function at `address`, if it has one.
    pub fn peeled(&mut self, shop: &mut Workshop, address: Address) -> Option<Function> {
        let template = self.get(shop, address).ok()?;
        *self.peeled.entry(address).or_insert_with(|| peel::run(shop, address, template))
    }

    fn make(&mut self, shop: &mut Workshop, address: Address) -> Result<Function, Reason> {
        let was_unoptimised = shop.importer.units.definition(address)?.1.has("optnone");
        let function = shop.importer.import(address)?;
        if was_unoptimised {
            shop.simplify(function);
        }
        let mut caller = Caller::new(function, &Flow::of(function));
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
        proxies::run(shop, function);
        Ok(function)
    }

    /// What the function holds, with the functions that it calls directly on warm paths.
    pub fn outlook(&mut self, shop: &mut Workshop, address: Address, depth: usize) -> Outlook {
        if self.is_modelled(address) {
            return Outlook { uses_helper: true, may_be_quiet: true, ..Outlook::default() };
        }
        if let Some(&known) = self.outlooks.get(&address) {
            return known;
        }
        let definition = shop.importer.units.definition(address);
        let Some((source, function)) = definition.ok().filter(|_| depth < budget::LOOKAHEAD) else {
            return Outlook::default();
        };
        self.outlooks.insert(address, Outlook::default());
        let calls = warm_calls(function);
        let is_variable = |operand: Value| {
            operand.is_writable_variable()
                || operand.is_constant()
                    && operand.opcode().is_some()
                    && operand.operand(0).is_writable_variable()
        };
        let loads = function.instructions().into_iter().filter(|i| i.is(Opcode::LLVMLoad));
        let mut outlook = Outlook {
            uses_helper: false,
            may_be_quiet: false,
            calls_indirectly: calls.iter().any(|call| call.is_indirect_call()),
            follows_global: loads
                .into_iter()
                .any(|l| l.ty().is_pointer() && is_variable(l.operand(0))),
        };
        let targets: BTreeSet<_> =
            calls.iter().filter_map(|c| source.address(c.callee())).collect();
        let mut quiet = HashSet::new();
        for target in targets {
            let inner = self.outlook(shop, target, depth + 1);
            outlook.uses_helper |= inner.uses_helper;
            outlook.calls_indirectly |= inner.calls_indirectly;
            outlook.follows_global |= inner.follows_global;
            quiet.extend(Some(target).filter(|_| inner.may_be_quiet));
        }
        outlook.may_be_quiet = can_return(function, |call| {
            let target = source.address(call.callee()).filter(|_| !call.calls_intrinsic(""));
            !call.may_write() || target.is_none_or(|target| quiet.contains(&target))
        });
        self.outlooks.insert(address, outlook);
        outlook
    }
}

/// Whether some path from the entry to a return makes only calls that are `allowed`.
fn can_return(function: Function, allowed: impl Fn(Value) -> bool) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![function.entry()]);
    while let Some(block) = pending.pop() {
        if seen.insert(block) && block.instructions().all(|i| !i.is_call() || allowed(i)) {
            if block.terminator().is(Opcode::LLVMRet) {
                return true;
            }
            pending.extend(block.successors());
        }
    }
    false
}

pub(crate) fn warm_calls(function: Function) -> Vec<Value> {
    let flow = Flow::of(function);
    let warm = flow.warm_blocks();
    let blocks = flow.order.iter().filter(|block| warm.contains(block));
    blocks.flat_map(|block| block.instructions()).filter(|i| i.is_call()).collect()
}

pub(super) fn returns_its_receiver(function: Function) -> bool {
    let first = function.parameters().first().copied().filter(|it| it.ty().is_pointer());
    let mut returns =
        function.blocks().map(|b| b.terminator()).filter(|end| end.is(Opcode::LLVMRet));
    first.is_some()
        && !function.parameter_has(0, "byval")
        && returns.all(|end| end.operands().next() == first)
}

/// A linker may give one address to functions of different types.
pub(crate) fn matches(call: Value, callee: Function) -> bool {
    call.call_type() == callee.ty() && call.call_convention() == callee.convention()
}
