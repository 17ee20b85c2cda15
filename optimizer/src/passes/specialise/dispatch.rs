//! Turns an indirect call with a few likely targets into tests and direct calls.
//!
//! It prefers to branch on a pivot: a pointer from which both the target and the receiver follow
//! through constant memory, such as an entry of a socket's table. Each branch then has a constant
//! `this`. Failing that, it branches on the receivers that were observed, or else on the vptr or on
//! the function pointer itself.
//!
//! Sound because each branch makes the call that the original would make when its test holds, and
//! the original stays as the last branch unless the set of values is exact. A guessed object may
//! have died and left its address to another, so its vptr is tested too: no object with constant
//! fields can be created while simulation runs.

use super::targets::{self, Target};
use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode, Set};
use crate::import::marks;
use crate::llvm::{Builder, Function, Opcode, Type, Value};
use crate::passes::{LIKELY, Workshop};
use crate::policy::budget;
use crate::policy::reason::Reason;
use crate::remarks::sites::{self, SiteId};
use crate::world::Word;
use tweto_protocol::report::SiteOutcome;
use tweto_protocol::{Address, Span};

struct Arm {
    tests: Vec<(Value, Word)>,
    target: Word,
    /// Arguments that are constant when the tests hold, by position.
    arguments: Vec<(usize, Word)>,
    /// The vptr that the receiver must have. It can be read only once the other tests hold.
    class: Option<Word>,
    /// A guess at the receiver, for the callee.
    receivers: Vec<Address>,
    /// Of the calls that are made here.
    share: f64,
}

impl Arm {
    fn new(tests: Vec<(Value, Word)>, target: Word) -> Arm {
        Arm { tests, target, arguments: Vec::new(), class: None, receivers: Vec::new(), share: 0.0 }
    }

    fn receiver(&self, call: Value) -> Option<Address> {
        let position = usize::from(call.returns_in_memory());
        self.arguments.iter().find(|(at, _)| *at == position).map(|(_, word)| word.address())
    }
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
        if let Some(receiver) = call.receiver() {
            self.shop.sites.add_receivers(call, &self.guesses.get(receiver));
        }
        let likely = targets::likely(self.shop, call, &guessed);
        let is_idle = likely.is_empty() && marks::count(call).is_some();
        let targets: Vec<_> = likely.into_iter().filter(|it| self.has_body(call, it)).collect();
        if targets.is_empty() {
            return Err(if is_idle { Reason::Idle } else { Reason::UnknownTarget });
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
        let mut arms = Vec::new();
        for target in &targets {
            let by_receiver = self.by_receiver(call, target);
            arms.extend(
                by_receiver.unwrap_or_else(|| vec![self.by_function(call, target, is_complete)]),
            );
        }
        Ok(Dispatch { arms, is_complete })
    }

    fn has_body(&mut self, call: Value, target: &Target) -> bool {
        let address = target.function.address();
        let helper = self.shop.world.snapshot.design.body_of(address);
        match self.shop.importer.units.definition(helper.unwrap_or(address)) {
            Ok((_, function)) => function.ty() == call.call_type(),
            Err(reason) => {
                self.refused.push((sites::id(call), address, reason));
                false
            }
        }
    }

    fn by_function(&mut self, call: Value, target: &Target, is_complete: bool) -> Arm {
        let Target { function, share, .. } = *target;
        let by_class = if is_complete { None } else { self.class_test(call, function) };
        let receivers = target.missed_receivers().iter().map(|&(receiver, _)| receiver).collect();
        let test = by_class.unwrap_or((call.callee(), function));
        Arm { receivers, share, ..Arm::new(vec![test], function) }
    }

    /// An arm for each observed receiver, if they are few and all have constant fields.
    fn by_receiver(&self, call: Value, target: &Target) -> Option<Vec<Arm>> {
        let (world, receivers) = (self.shop.world, target.missed_receivers());
        let covered: f64 = receivers.iter().map(|&(_, share)| share).sum();
        (covered > 0.99 && receivers.len() <= budget::SHARED_OBJECTS_OF_A_CLASS).then_some(())?;
        let argument = call.receiver().filter(|argument| argument.ty().is_pointer())?;
        let arm = |&(address, share): &(Address, f64)| {
            let (vptr, object) = (Span::new(address, 8), world.pointer(address));
            (world.is_constant(vptr) && !world.is_read_only(address)).then_some(())?;
            let class = world.read(vptr, Type::pointer())?;
            world.is_read_only(class.address()).then(|| Arm {
                arguments: vec![(usize::from(call.returns_in_memory()), object)],
                class: Some(class),
                share: target.share * share,
                ..Arm::new(
                    vec![(argument, object), (call.callee(), target.function)],
                    target.function,
                )
            })
        };
        receivers.iter().map(arm).collect()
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

    fn by_object(&mut self, call: Value, pivot: Value, targets: &[Target]) -> Option<Dispatch> {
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
        let is_likely = |arm: &Arm| targets.iter().any(|target| target.function == arm.target);
        let mut arms = Vec::new();
        for &word in &words {
            let arm = || self.arm(call, pivot, word, exact).filter(is_likely);
            arms.extend(self.shop.world.tentatively(arm));
            if arms.len() > limit {
                return None;
            }
        }
        for target in targets {
            let own: Vec<_> = arms.iter_mut().filter(|arm| arm.target == target.function).collect();
            (!own.is_empty()).then_some(())?;
            let objects: Vec<_> = own.iter().map(|arm| arm.receiver(call)).collect();
            let shares = target.shares_of(&objects);
            own.into_iter().zip(shares).for_each(|(arm, share)| arm.share = share);
        }
        if marks::count(call).is_some() {
            arms.sort_by(|a, b| b.share.total_cmp(&a.share));
        }
        Some(Dispatch { is_complete: exact && arms.len() == words.len(), arms })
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
        Some(Arm { arguments, ..Arm::new(tests, target) })
    }
}

fn apply(shop: &mut Workshop, call: Value, dispatch: &Dispatch) {
    let (world, count) = (shop.world, marks::count(call));
    let needs_tests = !dispatch.is_complete || dispatch.arms.len() > 1;
    // Without counts, each arm is taken to be as likely as any other.
    let weight = |arm: &Arm| {
        let measured = count.map(|_| (arm.share * f64::from(LIKELY * 500)) as u32);
        measured.unwrap_or(0).max(LIKELY)
    };
    for (index, arm) in dispatch.arms.iter().enumerate() {
        let outcome = if needs_tests { SiteOutcome::Guarded } else { SiteOutcome::Direct };
        let name = shop.importer.describe(arm.target.address());
        shop.sites.resolve(call, outcome, name);
        let later: u32 = dispatch.arms[index + 1..].iter().map(weight).sum();
        let mut direct = if dispatch.is_complete && later == 0 {
            call
        } else {
            let builder = Builder::before(call);
            let tests = arm
                .tests
                .iter()
                .map(|&(value, word)| builder.equal(value, world.constant(word, value.ty())));
            let all = tests.reduce(|a, b| builder.binary(Opcode::LLVMAnd, a, b));
            let (copy, branch) = call.version(all.unwrap_or(Type::int(1).zero()));
            branch.set_weights(weight(arm), later.max(1));
            copy
        };
        if let Some(class) = arm.class {
            let (builder, pointer) = (Builder::before(direct), Type::pointer());
            let vptr = builder.load(pointer, arm.tests[0].0);
            let (copy, branch) =
                direct.version(builder.equal(vptr, world.constant(class, pointer)));
            branch.set_weights(LIKELY, 1);
            sites::settle(std::mem::replace(&mut direct, copy));
        }
        shop.importer.make_direct(direct, arm.target.address(), arm.receiver(call));
        for &(position, word) in &arm.arguments {
            direct.set_operand(position, world.constant(word, direct.operand(position).ty()));
        }
        count.into_iter().for_each(|count| marks::set_count(direct, count * arm.share));
        if !arm.receivers.is_empty() {
            marks::set_receivers(direct, &arm.receivers);
        }
    }
    if !dispatch.is_complete {
        sites::settle(call);
    }
}
