//! Clones a function for what is known of its arguments, and drives the passes over the clone.
//!
//! Callees are specialised first and remembered, so the cost model sees their final size and
//! processes share them. A clone only calls clones that were finished before it; a recursive call
//! goes to the native code. So no clone is on a stack twice, which bounds stack growth.

mod calls;
pub(crate) mod casts;
pub(crate) mod continuations;
pub(crate) mod dispatch;
pub(crate) mod dissolve;
pub(crate) mod entries;
pub(crate) mod expect;
pub(crate) mod inline;
pub(crate) mod peel;
mod receivers;
mod targets;
pub(crate) mod templates;

use super::idioms::{digits, proxies, widths};
use super::{Workshop, fold};
use crate::analysis::values::{Facts, Set};
use crate::import::marks;
use crate::llvm::{Function, Value, demangle};
use crate::policy::budget;
use crate::policy::reason::Reason;
use crate::remarks::sites::{self, Holder, Link, SiteId};
use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use templates::Templates;
use tweto_protocol::Address;

/// A function, with a set for each parameter that something is known about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Context {
    pub address: Address,
    pub arguments: Vec<(usize, Set)>,
}

pub(crate) struct Specialised {
    pub function: Function,
    /// Its own call sites and those of the clones that it uses.
    pub sites: BTreeSet<SiteId>,
    /// Whether it is better than the native code in some way.
    pub gains: bool,
    pub has_guards: bool,
    /// How many calls have asked for it.
    uses: Cell<usize>,
    /// The part of its function's observed calls that it was made for.
    share: f64,
}

/// What a clone was made from.
pub(crate) struct Origin {
    pub address: Address,
    /// What is known of its parameters.
    pub facts: Facts,
    /// Its share of what its function was observed to do.
    pub work: Option<f64>,
}

/// A clone is made again for a caller whose share of the calls is this many times larger.
const MUCH_HOTTER: f64 = 8.0;

pub(crate) struct Specialiser<'w> {
    pub shop: Workshop<'w>,
    pub templates: Templates,
    deferred: dissolve::Deferred,
    done: HashMap<Context, Rc<Specialised>>,
    pub origins: HashMap<Function, Origin>,
    active: Vec<Context>,
    clone_counts: HashMap<Address, usize>,
    /// Call sites in clones that were dropped in favour of the native code.
    pub left_native: Vec<SiteId>,
    pub links: Vec<Link>,
    work: usize,
    /// The `work` at which the callee in hand must stop, so that it leaves some for its siblings.
    allowance: usize,
}

impl<'w> Specialiser<'w> {
    pub fn new(shop: Workshop<'w>) -> Self {
        let templates = Templates::new(&shop);
        let design = &shop.world.snapshot.design;
        let (deferred, done, origins, active, clone_counts, left_native) = Default::default();
        let allowance = shop.scaled(budget::WORK);
        let mut this = Specialiser {
            shop,
            templates,
            deferred,
            done,
            origins,
            active,
            clone_counts,
            left_native,
            links: Vec::new(),
            work: 0,
            allowance,
        };
        let helpers = design.helpers.iter().filter(|helper| helper.role.is_deferred());
        let bodies = helpers.map(|helper| {
            let body = this.specialise(Context { address: helper.body, arguments: vec![] }).ok()?;
            Some((helper.real, (helper.role, body.function)))
        });
        // A payload is deferred from its constructor to its destructor or not at all.
        let bodies: Option<_> = bodies.collect();
        this.deferred = bodies.unwrap_or_default();
        this
    }

    /// Specialises with most of the remaining allowance, or with all of it if `is_last`.
    pub fn within_allowance(
        &mut self,
        is_last: bool,
        context: Context,
        share: f64,
    ) -> Result<Rc<Specialised>, Reason> {
        let whole = self.allowance;
        self.allowance -= if is_last { 0 } else { whole.saturating_sub(self.work) / 4 };
        let result = self.specialise_share(context, share);
        self.allowance = whole;
        result
    }

    pub fn specialise(&mut self, context: Context) -> Result<Rc<Specialised>, Reason> {
        self.specialise_share(context, 1.0)
    }

    /// The clone is to serve this `share` of the calls that its function was observed to get.
    fn specialise_share(
        &mut self,
        context: Context,
        share: f64,
    ) -> Result<Rc<Specialised>, Reason> {
        if let Some(done) = self.done.get(&context).filter(|it| it.share * MUCH_HOTTER >= share) {
            return Ok(done.clone());
        }
        let template = self.templates.get(&mut self.shop, context.address)?;
        let nesting = self.active.iter().filter(|outer| outer.address == context.address).count();
        // An entry is still worth its own code when the callees of others have used up the allowance.
        if self.work > self.allowance * if self.active.is_empty() { 2 } else { 1 } {
            return Err(Reason::Budget("compile time"));
        } else if self.active.len() >= budget::CALL_DEPTH {
            return Err(Reason::Budget("the depth of calls"));
        } else if nesting >= budget::NESTING || self.active.contains(&context) {
            return Err(Reason::Recursion);
        }
        let count = self.clone_counts.entry(context.address).or_default();
        if *count >= budget::CLONES_PER_FUNCTION && !context.arguments.is_empty() {
            return self.specialise(Context { arguments: vec![], ..context });
        }
        *count += 1;

        let world = self.shop.world;
        // Debuggers and profilers read past a suffix of this form.
        let symbol = self.shop.importer.symbol(context.address).unwrap_or_default();
        let function = template.copy(world.module, &format!("{symbol}.tweto"), &[]);
        if share < 1.0 {
            marks::scale_counts(function, share);
        }
        let mut facts = Facts::new();
        let parameters = function.parameters();
        facts.extend(context.arguments.iter().map(|(at, set)| (parameters[*at], set.clone())));
        for parameter in parameters {
            if let Some(word) = facts.get(&parameter).and_then(Set::single) {
                parameter.replace_uses(world.constant(word, parameter.ty()));
            }
        }
        let holder = Holder { function, name: demangle(&symbol), symbol };
        let sites = self.shop.sites.open(&holder).into_iter().collect();
        let mut clone = Specialised {
            function,
            sites,
            gains: false,
            has_guards: false,
            uses: Cell::new(0),
            share,
        };
        self.active.push(context.clone());
        self.improve(&mut clone, &facts);
        self.active.pop();
        self.note_native_calls(&mut clone, &holder);
        let work = self.shop.importer.tally(context.address).map(|tally| tally.work * share);
        self.origins.insert(function, Origin { address: context.address, facts, work });
        log::debug!("{:1$}{2} {3}", "", self.active.len(), function.size(), holder.name);
        let clone = Rc::new(clone);
        self.done.insert(context, clone.clone());
        Ok(clone)
    }

    /// Reports the warm, plain calls to code that the user could give bitcode.
    fn note_native_calls(&mut self, clone: &mut Specialised, holder: &Holder) {
        let (shop, calls) = (&mut self.shop, templates::warm_calls(holder.function));
        for call in calls.into_iter().filter(|&call| !sites::was_indirect(call)) {
            if let Some(target) = shop.importer.native_target(call)
                && !shop.importer.locators.contains(&target)
                && let Some(reason) = shop.refusal(target)
                && shop.obstacle(target, &reason).remedy.is_some()
            {
                let site = shop.sites.open_plain(holder, call, &shop.importer.describe(target));
                shop.hinder(site, target, &reason);
                clone.sites.extend(site);
            }
        }
    }

    fn improve(&mut self, clone: &mut Specialised, facts: &Facts) {
        let function = clone.function;
        let mut is_deepened = false;
        for _ in 0..budget::ROUNDS {
            self.fold(clone, facts);
            if widths::run(function) | proxies::run(&mut self.shop, function) {
                clone.gains = true;
                self.shop.simplify(function);
                self.fold(clone, facts);
            }
            expect::run(&self.shop, function, facts);
            clone.has_guards |= receivers::run(&mut self.shop, function, facts) > 0;
            let mut changed = self.specialise_calls(clone, facts);
            changed = changed || casts::run(&self.shop, function, facts) > 0;
            if !changed && dispatch::run(&mut self.shop, function, facts) > 0 {
                (clone.gains, clone.has_guards, changed) = (true, true, true);
                receivers::run(&mut self.shop, function, facts);
                self.specialise_calls(clone, facts);
            }
            if changed || digits::run(function) {
                self.shop.simplify(function);
            } else if dissolve::run(&mut self.shop, function, &self.deferred) > 0 {
                clone.gains = true;
            } else if !std::mem::replace(&mut is_deepened, true) && self.may_deepen(function) {
                self.shop.deepen(function);
            } else {
                return;
            }
        }
        self.fold(clone, facts);
    }

    /// A callee is deepened with its caller, unless that could resolve one of its own calls.
    fn may_deepen(&self, function: Function) -> bool {
        let is_open = |call: &Value| call.is_indirect_call() && !sites::is_settled(*call);
        self.active.len() == 1
            || self.shop.world.is_stress_test
            || templates::warm_calls(function).iter().any(is_open)
    }

    fn fold(&mut self, clone: &mut Specialised, facts: &Facts) {
        for _ in 0..budget::ROUNDS {
            self.work += clone.function.size();
            let folded = fold::run(&mut self.shop, clone.function, facts);
            clone.gains |= folded.calls > 0;
            if folded.values == 0 {
                break;
            }
            self.shop.simplify(clone.function);
        }
    }

    /// Gives their helpers to the accessors that were not dissolved, and to the casts with no answer.
    pub fn inline_late_helpers(&mut self, function: Function) {
        for call in templates::warm_calls(function) {
            let target = self.shop.importer.native_target(call);
            let body = target.and_then(|target| self.templates.late.get(&target).copied());
            if let Some(body) = body.and_then(|body| self.templates.get(&mut self.shop, body).ok())
                && templates::matches(call, body)
            {
                inline::force(call, body);
            }
        }
    }
}
