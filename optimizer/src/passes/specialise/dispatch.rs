//! Turns an indirect call with a few likely targets into tests and direct calls.
//!
//! It prefers to branch on a pivot: a pointer from which both the target and the receiver follow
//! through constant memory, such as an entry of a socket's table. Each branch then has a constant
//! `this`. Failing that, it branches on the vptr or on the function pointer itself.
//!
//! Sound because each branch makes the call that the original would make when its test holds, and
//! the original stays as the last branch unless the set of values is exact. A guessed object may
//! have died and left its address to another, so its vptr is tested too: no object with constant
//! fields can be created while simulation runs.

use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode, Set};
use crate::llvm::{Builder, Function, Opcode, Type, Value};
use crate::passes::{LIKELY, Workshop};
use crate::policy::budget;
use crate::policy::reason::Reason;
use crate::remarks::sites::{self, SiteId};
use crate::world::Word;
use tweto_protocol::Address;
use tweto_protocol::report::SiteOutcome;

struct Arm {
    tests: Vec<(Value, Word)>,
    target: Word,
    /// Arguments that are constant when the tests hold, by position.
    arguments: Vec<(usize, Word)>,
}

struct Dispatch {
    arms: Vec<Arm>,
    is_complete: bool,
}

/// Returns how many calls it resolved.
pub(crate) fn run(shop: &mut Workshop, function: Function, facts: &Facts) -> usize {
    let is_open = |call: &Value| call.is_indirect_call() && !sites::is_settled(*call);
    let calls: Vec<_> = function.calls().into_iter().filter(is_open).collect();
    if calls.is_empty() {
        return 0;
    }
    let flow = Flow::of(function);
    let warm = flow.warm_blocks();
    let mut chooser = Chooser {
        guesses: Evaluator::new(shop.world, &flow, facts, Mode::Guess),
        flow: &flow,
        facts,
        shop,
        refused: Vec::new(),
    };
    let mut dispatches = Vec::new();
    for call in calls {
        let earlier = chooser.refused.len();
        let is_wanted = warm.contains(&call.block()) || chooser.shop.world.is_stress_test;
        let dispatch = if is_wanted { chooser.choose(call) } else { Err(Reason::Cold) };
        let refused = &chooser.refused[earlier..];
        match dispatch {
            Ok(dispatch) => dispatches.push((call, dispatch)),
            Err(reason) => leave(chooser.shop, call, &reason, refused),
        }
    }
    let refused = chooser.refused;
    dispatches.iter().for_each(|(call, dispatch)| apply(shop, *call, dispatch));
    refused.iter().for_each(|(site, target, reason)| shop.hinder(*site, *target, reason));
    dispatches.len()
}

/// Of the targets that have no body, it names one that the user can do something about.
fn leave(shop: &mut Workshop, call: Value, reason: &Reason, refused: &[Refused]) {
    let obstacles = refused.iter().map(|(_, target, reason)| shop.obstacle(*target, reason));
    let of_target = obstacles.max_by_key(|obstacle| obstacle.remedy.is_some());
    let obstacle = of_target.filter(|_| *reason != Reason::TooManyTargets);
    shop.sites.leave(call, obstacle.unwrap_or_else(|| reason.into()));
}

/// A likely target of a site, and why it gets no branch.
type Refused = (Option<SiteId>, Address, Reason);

struct Chooser<'p, 'w> {
    shop: &'p mut Workshop<'w>,
    flow: &'p Flow,
    facts: &'p Facts,
    guesses: Evaluator<'p>,
    refused: Vec<Refused>,
}

impl Chooser<'_, '_> {
    fn choose(&mut self, call: Value) -> Result<Dispatch, Reason> {
        let guessed = self.guesses.evaluate(call.callee());
        if let Some(receiver) = sites::receiver(call) {
            self.shop.sites.add_receivers(call, &self.guesses.get(receiver));
        }
        let mut targets = Vec::new();
        for &word in guessed.words.iter().filter(|word| self.shop.world.is_code(word.address())) {
            let helper = self.shop.world.snapshot.design.body_of(word.address());
            match self.shop.importer.units.definition(helper.unwrap_or(word.address())) {
                Ok((_, function)) if function.ty() == call.call_type() => targets.push(word),
                Ok(_) => {}
                Err(reason) => self.refused.push((sites::id(call), word.address(), reason)),
            }
        }
        if targets.is_empty() {
            return Err(Reason::UnknownTarget);
        }
        let mut pivots = self.guesses.slice(call.callee());
        pivots.splice(0..0, call.block().function().parameters());
        if let Some(dispatch) = pivots.iter().rev().find_map(|&p| self.by_object(call, p, &targets))
        {
            return Ok(dispatch);
        }
        if targets.len() > budget::FUNCTION_TARGETS {
            return Err(Reason::TooManyTargets);
        }
        let is_complete = guessed.exact && targets.len() == guessed.words.len();
        let mut arm = |&target| {
            let by_class = if is_complete { None } else { self.class_test(call, target) };
            Arm {
                tests: vec![by_class.unwrap_or((call.callee(), target))],
                target,
                arguments: vec![],
            }
        };
        Ok(Dispatch { arms: targets.iter().map(&mut arm).collect(), is_complete })
    }

    /// If just one likely vtable has `target`, comparing the vptr saves a load, and later calls on
    /// the object can share the test.
    fn class_test(&mut self, call: Value, target: Word) -> Option<(Value, Word)> {
        let slot = call.callee().is(Opcode::LLVMLoad).then(|| call.callee().operand(0))?;
        let vptr = if slot.is(Opcode::LLVMGetElementPtr) { slot.operand(0) } else { slot };
        (vptr.is(Opcode::LLVMLoad) && self.flow.is_available(vptr, call)).then_some(())?;
        let (world, vtables) = (self.shop.world, self.guesses.evaluate(vptr).words);
        let has_target = |&vtable: &Word| {
            let proofs = Evaluator::new(world, self.flow, self.facts, Mode::Prove);
            let found = || proofs.assuming(vptr, vtable).evaluate(call.callee()).single();
            world.is_read_only(vtable.address())
                && world.tentatively(|| found().filter(|&found| found == target)).is_some()
        };
        match vtables.into_iter().filter(has_target).collect::<Vec<_>>()[..] {
            [vtable] => Some((vptr, vtable)),
            _ => None,
        }
    }

    fn by_object(&mut self, call: Value, pivot: Value, targets: &[Word]) -> Option<Dispatch> {
        // A receiver with a virtual base's offset added is known later than what it was added to.
        let is_candidate = pivot.ty().is_pointer() && !pivot.is(Opcode::LLVMGetElementPtr);
        if !is_candidate || !self.flow.is_available(pivot, call) {
            return None;
        }
        let Set { words, exact } = self.guesses.evaluate(pivot);
        // Many objects of few classes are better served by one copy of the code for each class.
        let is_shared = self.facts.values().any(|set| set.words.len() > 1);
        let of_a_class =
            if is_shared { budget::SHARED_OBJECTS_OF_A_CLASS } else { budget::OBJECTS_OF_A_CLASS };
        let limit = (2 * targets.len()).clamp(of_a_class, budget::OBJECT_TARGETS);
        let mut arms = Vec::new();
        for &word in &words {
            let arm = || self.arm(call, pivot, word, exact).filter(|a| targets.contains(&a.target));
            arms.extend(self.shop.world.tentatively(arm));
            if arms.len() > limit {
                return None;
            }
        }
        let covers_all = targets.iter().all(|&target| arms.iter().any(|arm| arm.target == target));
        covers_all.then_some(Dispatch { is_complete: exact && arms.len() == words.len(), arms })
    }

    fn arm(&self, call: Value, pivot: Value, word: Word, is_alive: bool) -> Option<Arm> {
        let proofs = Evaluator::new(self.shop.world, self.flow, self.facts, Mode::Prove);
        let mut proofs = proofs.assuming(pivot, word);
        let target = proofs.evaluate(call.callee()).single()?;
        let arguments = call.arguments().into_iter().enumerate().filter(|(_, a)| !a.is_constant());
        let arguments: Vec<_> =
            arguments.filter_map(|(i, a)| Some((i, proofs.evaluate(a).single()?))).collect();
        if !arguments.iter().any(|(_, argument)| argument.object.is_some()) {
            return None;
        }
        let mut tests = vec![(pivot, word)];
        let mut slice = proofs.slice(call.callee()).into_iter();
        let vptr = slice.find(|step| step.is(Opcode::LLVMLoad) && step.operand(0) == pivot);
        if let Some(vptr) = vptr.filter(|_| !is_alive) {
            self.flow.is_available(vptr, call).then_some(())?;
            tests.push((vptr, proofs.get(vptr).single()?));
        }
        Some(Arm { tests, target, arguments })
    }
}

fn apply(shop: &mut Workshop, call: Value, dispatch: &Dispatch) {
    let world = shop.world;
    let needs_tests = !dispatch.is_complete || dispatch.arms.len() > 1;
    for (index, arm) in dispatch.arms.iter().enumerate() {
        let outcome = if needs_tests { SiteOutcome::Guarded } else { SiteOutcome::Direct };
        let name = shop.importer.describe(arm.target.address());
        shop.sites.resolve(call, outcome, name);
        let later = (dispatch.arms.len() - 1 - index) as u32;
        let direct = if dispatch.is_complete && later == 0 {
            call
        } else {
            let builder = Builder::before(call);
            let tests = arm
                .tests
                .iter()
                .map(|&(value, word)| builder.equal(value, world.constant(word, value.ty())));
            let all = tests.reduce(|a, b| builder.binary(Opcode::LLVMAnd, a, b));
            let (copy, branch) = call.version(all.unwrap_or(Type::int(1).zero()));
            branch.set_weights(LIKELY, (later * LIKELY).max(1));
            copy
        };
        direct.set_callee(shop.importer.native(arm.target.address(), call.call_type()));
        for &(position, word) in &arm.arguments {
            direct.set_operand(position, world.constant(word, direct.operand(position).ty()));
        }
    }
    if !dispatch.is_complete {
        sites::settle(call);
    }
}
