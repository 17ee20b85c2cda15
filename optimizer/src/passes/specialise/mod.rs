//! Clones a function for what is known of its arguments, and drives the passes over the clone.
//!
//! Callees are specialised first and remembered, so the cost model sees their final size and
//! processes share them. A clone only calls clones that were finished before it; a recursive call
//! goes to the native code. So no clone is on a stack twice, which bounds stack growth.

pub(crate) mod casts;
pub(crate) mod dispatch;
pub(crate) mod dissolve;
pub(crate) mod entries;
pub(crate) mod expect;
pub(crate) mod inline;
mod loggers;
pub(crate) mod peel;
pub(crate) mod templates;

use super::idioms::proxies;
use super::{Workshop, fold};
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::analysis::values::{Evaluator, Facts, Mode, Set};
use crate::llvm::{Function, Value, demangle};
use crate::policy::budget;
use crate::policy::reason::Reason;
use crate::remarks::sites::{self, Holder, Link, SiteId};
use crate::world::Word;
use inline::Caller;
use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Instant;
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
}

pub(crate) struct Specialiser<'w> {
    pub shop: Workshop<'w>,
    pub templates: Templates,
    deferred: dissolve::Deferred,
    done: HashMap<Context, Rc<Specialised>>,
    /// The native function that each clone stands for, and what is known of its parameters.
    pub origins: HashMap<Function, (Address, Facts)>,
    active: Vec<Context>,
    clone_counts: HashMap<Address, usize>,
    /// Call sites in clones that were dropped in favour of the native code.
    pub left_native: Vec<SiteId>,
    pub links: Vec<Link>,
    /// How many calls of loggers have been met.
    logger_calls: usize,
    work: usize,
    /// The `work` at which the callee in hand must stop, so that it leaves some for its siblings.
    allowance: usize,
    pub started: Instant,
    /// Whether some function was left native for lack of time.
    pub is_cut_short: bool,
}

impl<'w> Specialiser<'w> {
    pub fn new(shop: Workshop<'w>, started: Instant) -> Self {
        let templates = Templates::new(&shop);
        let design = &shop.world.snapshot.design;
        let (deferred, done, origins, active, clone_counts, left_native) = Default::default();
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
            logger_calls: 0,
            work: 0,
            allowance: budget::WORK,
            started,
            is_cut_short: false,
        };
        let helpers = design.helpers.iter().filter(|helper| helper.role.is_deferred());
        let bodies = helpers.map(|helper| {
            let body = this.specialise(Context { address: helper.body, arguments: vec![] }).ok()?;
            Some((helper.real, (helper.role, body.function)))
        });
        // A payload is deferred from its constructor to its destructor or not at all.
        let bodies: Option<_> = bodies.collect();
        if design.extension_count <= budget::DISSOLVED_EXTENSIONS {
            this.deferred = bodies.unwrap_or_default();
        }
        this
    }

    /// Specialises with most of the remaining allowance, or with all of it if `is_last`.
    pub fn share_of(&mut self, is_last: bool, context: Context) -> Result<Rc<Specialised>, Reason> {
        let whole = self.allowance;
        self.allowance -= if is_last { 0 } else { whole.saturating_sub(self.work) / 4 };
        let result = self.specialise(context);
        self.allowance = whole;
        result
    }

    pub fn specialise(&mut self, context: Context) -> Result<Rc<Specialised>, Reason> {
        if let Some(done) = self.done.get(&context) {
            return Ok(done.clone());
        }
        let template = self.templates.get(&mut self.shop, context.address)?;
        let nesting = self.active.iter().filter(|outer| outer.address == context.address).count();
        self.is_cut_short |= self.started.elapsed() > budget::TIME;
        if self.work > self.allowance
            || self.is_cut_short
            || self.active.len() >= budget::CALL_DEPTH
            || nesting >= budget::NESTING
            || self.active.contains(&context)
        {
            return Err(Reason::Budget);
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
        let mut clone =
            Specialised { function, sites, gains: false, has_guards: false, uses: Cell::new(0) };
        self.active.push(context.clone());
        self.improve(&mut clone, &facts);
        self.active.pop();
        self.note_native_calls(&mut clone, &holder);
        self.origins.insert(function, (context.address, facts));
        log::debug!("{:1$}{2} {3}", "", self.active.len(), function.size(), holder.name);
        Ok(self.done.entry(context).or_insert(Rc::new(clone)).clone())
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
            expect::run(&self.shop, function, facts);
            let mut changed = self.specialise_calls(clone, facts);
            changed = changed || casts::run(&self.shop, function, facts) > 0;
            if !changed && dispatch::run(&mut self.shop, function, facts) > 0 {
                (clone.gains, clone.has_guards, changed) = (true, true, true);
                self.specialise_calls(clone, facts);
            }
            if changed || proxies::run(self.shop.world, function) {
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

    /// Redirects native calls to clones, and inlines those that fit. Returns whether any changed.
    fn specialise_calls(&mut self, clone: &mut Specialised, facts: &Facts) -> bool {
        let flow = Flow::of(clone.function);
        let mut guesses = Evaluator::new(self.shop.world, &flow, facts, Mode::Guess);
        let is_stress_test = self.shop.world.is_stress_test;
        let calls = match is_stress_test {
            true => flow.instructions().into_iter().filter(|i| i.is_call()).collect(),
            false => templates::warm_calls(clone.function),
        };
        let calls = calls.into_iter().filter(|&call| !sites::is_settled(call));
        let mut candidates: Vec<_> =
            calls.filter_map(|call| Some((call, self.context(call, &mut guesses)?))).collect();
        // Calls in inner loops get first claim on the budgets.
        let loops = if candidates.len() > 1 { Loop::all(&flow) } else { Vec::new() };
        let depth = |call: Value| loops.iter().filter(|l| l.contains(call.block())).count();
        candidates.sort_by_cached_key(|&(call, _)| std::cmp::Reverse(depth(call)));

        let (mut caller, mut changed) = (Caller::new(clone.function), false);
        let last = candidates.last().map(|&(call, _)| call);
        for (call, (context, always_gains)) in candidates {
            sites::settle(call);
            let address = context.address;
            if let Some(peeled) = self.surplus_logger(address) {
                changed |= inline::force(call, peeled);
                continue;
            }
            let receiver = usize::from(call.returns_in_memory());
            let known = context.arguments.iter().filter(|(position, _)| *position == receiver);
            let receivers = known.flat_map(|(_, set)| &set.words).map(|w| w.address()).collect();
            let callee = match self.share_of(Some(call) == last, context) {
                Ok(callee) => callee,
                Err(reason) => {
                    self.shop.hinder(sites::id(call), address, &reason);
                    continue;
                }
            };
            if !callee.sites.is_empty() {
                self.shop.sites.lend_line(call, &callee.sites);
                let (caller, site) = (clone.function, sites::id(call));
                self.links.push(Link { caller, site, receivers, callee: callee.function });
            }
            clone.sites.extend(&callee.sites);
            clone.has_guards |= callee.has_guards;
            let gains = callee.gains || always_gains || is_stress_test;
            let uses = callee.uses.replace(callee.uses.get() + 1);
            let limit = inline::limit(call, gains, if is_stress_test { 0 } else { uses });
            let is_repetitive = !is_stress_test && caller.is_repetitive(callee.function);
            if !is_repetitive && caller.inline(call, callee.function, limit) {
                changed = true;
            } else if gains || is_repetitive {
                call.set_callee(callee.function);
                call.call_remove("memory");
            } else {
                self.left_native.extend(sites::remaining(callee.function));
                let peeled = self.templates.peeled(&mut self.shop, address);
                changed |= peeled.is_some_and(|peeled| inline::force(call, peeled));
            }
            clone.gains |= gains;
        }
        changed
    }

    /// The early return of the function at `address`, if it is a logger and enough have been cloned.
    fn surplus_logger(&mut self, address: Address) -> Option<Function> {
        let template = self.templates.get(&mut self.shop, address).ok()?;
        let is_logger = !self.shop.world.is_stress_test
            && loggers::formats_first(&mut self.shop, template)
            && !self.templates.outlook(&mut self.shop, address, 0).uses_helper;
        let peeled = is_logger.then(|| self.templates.peeled(&mut self.shop, address))??;
        self.logger_calls += 1;
        (self.logger_calls > budget::LOGGER_CALLS).then_some(peeled)
    }

    /// The context in which `call` is worth specialising, and whether any clone would gain.
    fn context(&mut self, call: Value, guesses: &mut Evaluator) -> Option<(Context, bool)> {
        let (world, target) = (self.shop.world, self.shop.importer.native_target(call)?);
        let (address, is_helper) = self.templates.substitute(target);
        if !is_helper && self.templates.is_modelled(target) {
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
        let is_in_the_way = is_in_the_way || world.is_stress_test;
        let is_promising = outlook.uses_helper || outlook.calls_indirectly || is_in_the_way;
        if !templates::matches(call, original) || !is_promising && !is_small {
            return None;
        }
        let mut arguments = Vec::new();
        // A destructor changes the vptrs that are otherwise constant.
        if is_promising && !is_helper && !is_destructor(&original.name()) {
            for (position, argument) in call.arguments().into_iter().enumerate() {
                // These pointers stand for a private copy, or promise to be the only way to it.
                let has = |name| original.parameter_has(position, name);
                if has("byval") || has("sret") || has("noalias") {
                    continue;
                }
                let mut set = guesses.evaluate(argument);
                if set.single().is_none() {
                    let count = set.words.len();
                    set.words.retain(|word| word.object.is_some());
                    set.exact &= set.words.len() == count;
                }
                if !set.words.is_empty() && !argument.ty().is_floating() {
                    arguments.push((position, set));
                }
            }
        }
        // With no way to the design, its indirect calls are no better known than they were.
        let is_live = |word: &Word| word.object.is_some() && !world.is_read_only(word.address());
        let reaches_design = outlook.follows_global
            || arguments.iter().any(|(_, set)| set.words.iter().any(is_live));
        let is_worthwhile = is_small || is_in_the_way || outlook.uses_helper || reaches_design;
        is_worthwhile.then_some((Context { address, arguments }, is_helper || is_in_the_way))
    }

    /// Gives the extension accessors that were not dissolved their ordinary bodies.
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

fn is_destructor(mangled: &str) -> bool {
    ["D0Ev", "D1Ev", "D2Ev"].iter().any(|suffix| mangled.ends_with(suffix))
}
