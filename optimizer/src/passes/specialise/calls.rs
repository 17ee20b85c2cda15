//! Decides, for each direct call of a clone, whether to clone its callee too, and to inline that.
//!
//! Where a run was observed, the counts decide. Elsewhere the shape of the callee stands in for them.

use super::inline::{self, Caller};
use super::{Context, Specialised, Specialiser, peel, templates};
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::analysis::values::{Evaluator, Facts, Mode, Set};
use crate::import::marks;
use crate::llvm::{Function, Value};
use crate::policy::budget;
use crate::remarks::sites::{self, Link};
use crate::world::Word;
use tweto_bridge::library;
use tweto_protocol::snapshot::Role;

struct Candidate {
    call: Value,
    context: Context,
    /// Whether any clone would be better than the native code.
    always_gains: bool,
    /// What the call was observed to do.
    work: Option<f64>,
}

impl Specialiser<'_> {
    /// Redirects native calls to clones, and inlines those that fit. Returns whether any changed.
    pub(super) fn specialise_calls(&mut self, clone: &mut Specialised, facts: &Facts) -> bool {
        self.pass_results_on(clone.function);
        let flow = Flow::of(clone.function);
        let mut guesses = Evaluator::new(self.shop.world, &flow, facts, Mode::Guess);
        let calls = match self.shop.world.is_stress_test {
            true => flow.instructions().into_iter().filter(|i| i.is_call()).collect(),
            false => templates::warm_calls(clone.function),
        };
        let calls = calls.into_iter().filter(|&call| !sites::is_settled(call));
        let mut candidates: Vec<_> =
            calls.filter_map(|call| self.candidate(call, &mut guesses)).collect();
        // The hottest calls get first claim on the budgets, or else those in inner loops.
        let loops = if candidates.len() > 1 { Loop::all(&flow) } else { Vec::new() };
        let depth = |call: Value| loops.iter().filter(|l| l.contains(call.block())).count();
        candidates.sort_by_cached_key(|it| {
            std::cmp::Reverse((it.work.unwrap_or(f64::INFINITY) as u64, depth(it.call)))
        });

        let (mut caller, mut changed) = (Caller::new(clone.function, &flow), false);
        let last = candidates.last().map(|candidate| candidate.call);
        for candidate in candidates {
            let is_last = Some(candidate.call) == last;
            changed |= self.specialise_call(clone, &mut caller, candidate, is_last);
        }
        changed
    }

    /// Where a hot callee only ever returns its first argument, as an `operator<<` does, later calls
    /// get that argument itself, and so know as much of it.
    fn pass_results_on(&mut self, function: Function) {
        for call in
            function.calls().into_iter().filter(|call| call.ty().is_pointer() && call.is_used())
        {
            let Some(target) = self.shop.importer.native_target(call) else { continue };
            let work = self.work_of(call);
            if work.is_some()
                && !self.shop.importer.is_idle(work)
                && let Ok(callee) = self.templates.get(&mut self.shop, target)
                && templates::matches(call, callee)
                && templates::returns_its_receiver(callee)
            {
                call.replace_uses(call.operand(0));
            }
        }
    }

    fn work_of(&mut self, call: Value) -> Option<f64> {
        let target = self.shop.importer.native_target(call)?;
        self.shop.importer.work_of_calls(target, marks::count(call)?)
    }

    /// Returns whether anything was inlined.
    fn specialise_call(
        &mut self,
        clone: &mut Specialised,
        caller: &mut Caller,
        candidate: Candidate,
        is_last: bool,
    ) -> bool {
        let Candidate { call, context, always_gains, work } = candidate;
        let (address, count) = (context.address, marks::count(call));
        sites::settle(call);
        if work.is_some()
            && self.templates.get(&mut self.shop, address).is_ok_and(peel::is_enough)
            && self.shop.importer.tally(address).is_some()
            && let Some(peeled) = self.templates.peeled(&mut self.shop, address)
        {
            return inline::force(call, peeled);
        }
        let receiver = usize::from(call.returns_in_memory());
        let known = context.arguments.iter().filter(|(position, _)| *position == receiver);
        let receivers = known.flat_map(|(_, set)| &set.words).map(|w| w.address()).collect();
        let share =
            self.shop.importer.tally(address).zip(count).map_or(1.0, |(all, own)| all.share(own));
        let callee = match self.within_allowance(is_last, context, share) {
            Ok(callee) => callee,
            Err(reason) => {
                self.shop.hinder(sites::id(call), address, &reason);
                return false;
            }
        };
        if !callee.sites.is_empty() {
            self.shop.sites.lend_line(call, &callee.sites);
            let (caller, site) = (clone.function, sites::id(call));
            self.links.push(Link { caller, site, receivers, callee: callee.function });
        }
        let is_stress_test = self.shop.world.is_stress_test;
        let gains = callee.gains || always_gains || is_stress_test;
        clone.sites.extend(&callee.sites);
        clone.has_guards |= callee.has_guards;
        clone.gains |= gains;

        let uses = callee.uses.replace(callee.uses.get() + 1);
        let is_repetitive = !is_stress_test && caller.is_repetitive(callee.function);
        let is_inlined = match self.shop.importer.observed.as_ref().zip(count) {
            Some((observed, count)) => {
                caller.inline_hot(call, callee.function, count / observed.total)
            }
            None => {
                let limit = inline::limit(call, gains, if is_stress_test { 0 } else { uses });
                !is_repetitive && caller.inline(call, callee.function, limit)
            }
        };
        if is_inlined {
            true
        } else if gains || is_repetitive {
            call.set_callee(callee.function);
            call.call_remove("memory");
            false
        } else {
            self.left_native.extend(sites::remaining(callee.function));
            let peeled = self.templates.peeled(&mut self.shop, address);
            peeled.is_some_and(|peeled| inline::force(call, peeled))
        }
    }

    /// The context in which `call` is worth specialising, if it is.
    fn candidate(&mut self, call: Value, guesses: &mut Evaluator) -> Option<Candidate> {
        let (world, target) = (self.shop.world, self.shop.importer.native_target(call)?);
        let (address, is_helper) = self.templates.substitute(target);
        let work = self.work_of(call);
        if !is_helper && self.templates.is_modelled(target) || self.shop.importer.is_idle(work) {
            return None;
        }
        let (_, original) = self.shop.importer.units.definition(address).ok()?;
        let outlook = self.templates.outlook(&mut self.shop, target, 0);
        let slack = if original.has("optnone") { 4 } else { 1 };
        let is_small = original.size() <= slack * budget::PLAIN_CALLEE;
        // A native call would pin a payload in memory, or end watched code, however plain it is.
        let is_in_the_way = (outlook.may_be_quiet && !outlook.calls_indirectly
            || sites::was_indirect(call))
            && (original.size() <= slack * budget::SPECIALISED_CALLEE)
            && (!is_small || original.has("noinline") && slack == 1);
        let is_in_the_way = is_in_the_way || world.is_stress_test || work.is_some() && !is_small;
        let is_promising = outlook.uses_helper || outlook.calls_indirectly || is_in_the_way;
        if !templates::matches(call, original) || !is_promising && !is_small {
            return None;
        }
        // A destructor changes the vptrs that are otherwise constant.
        let takes_arguments =
            is_promising && !is_helper && !library::is_destructor(&original.name());
        let takes_receiver = world.snapshot.design.role_of(address) == Some(Role::WhereHot);
        let mut arguments = match takes_arguments || takes_receiver {
            true => self.arguments(call, original, guesses),
            false => Vec::new(),
        };
        arguments.retain(|&(position, _)| takes_arguments || position == 0);
        // With no way to the design, its indirect calls are no better known than they were.
        let is_live = |word: &Word| word.object.is_some() && !world.is_read_only(word.address());
        let reaches_design = outlook.follows_global
            || arguments.iter().any(|(_, set)| set.words.iter().any(is_live));
        let is_worthwhile = is_small || is_in_the_way || outlook.uses_helper || reaches_design;
        let always_gains = is_helper || is_in_the_way || work.is_some();
        let context = Context { address, arguments };
        is_worthwhile.then_some(Candidate { call, context, always_gains, work })
    }

    fn arguments(
        &self,
        call: Value,
        callee: Function,
        guesses: &mut Evaluator,
    ) -> Vec<(usize, Set)> {
        let mut arguments = Vec::new();
        for (position, argument) in call.arguments().into_iter().enumerate() {
            // These pointers stand for a private copy, or promise to be the only way to it.
            let has = |name| callee.parameter_has(position, name);
            if has("byval") || has("sret") || has("noalias") {
                continue;
            }
            let mut set = guesses.evaluate(argument);
            if set.words.is_empty() && call.receiver() == Some(argument) {
                let seen = marks::receivers(call).into_iter();
                set = Set::new(seen.map(|address| self.shop.world.pointer(address)), false);
            }
            if set.single().is_none() {
                let count = set.words.len();
                set.words.retain(|word| word.object.is_some());
                set.exact &= set.words.len() == count;
            }
            if !set.words.is_empty() && !argument.ty().is_floating() {
                arguments.push((position, set));
            }
        }
        arguments
    }
}
