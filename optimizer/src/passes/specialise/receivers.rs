//! Makes the receiver of a long-running call a constant, where memory suggests just one.
//!
//! A thread often calls `core.run()` through a pointer or a reference of its module. Only with the
//! core's address known can the fields of the core be watched.
//!
//! Sound because the receiver is compared first, and the original call stays for any other. The
//! address is doubtful, as a watched pointer is: see `aliasing.rs`. An object with constant fields
//! may have died and left its place to another, so its vptr is compared too.

use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode};
use crate::import::marks;
use crate::llvm::{Builder, Function, Type, Value};
use crate::passes::Workshop;
use crate::policy::budget;
use crate::remarks::sites;
use crate::world::{Word, World};
use tweto_protocol::Span;

const TRIED: &str = "tweto-tried";
/// The original call keeps one part in so many of the count, so that its hottest code is compiled
/// too, in case the guess is wrong.
const DOUBT: u32 = 64;

/// Returns how many calls it changed.
pub(crate) fn run(shop: &mut Workshop, function: Function, facts: &Facts) -> usize {
    let calls: Vec<_> = function.calls().into_iter().filter(|&call| is_long(shop, call)).collect();
    if calls.is_empty() {
        return 0;
    }
    let (world, flow) = (shop.world, Flow::of(function));
    let mut guesses = Evaluator::new(world, &flow, facts, Mode::Guess);
    let mut guess = |call: Value| {
        let set = guesses.evaluate(call.receiver().filter(|it| it.ty().is_pointer())?);
        let [object] = set.words[..] else { return None };
        Some((call, object, class(world, object).filter(|_| !set.exact)?))
    };
    let guessed: Vec<_> = calls.into_iter().filter_map(&mut guess).collect();
    guessed.iter().for_each(|&(call, object, class)| apply(world, call, object, class));
    guessed.len()
}

fn is_long(shop: &mut Workshop, call: Value) -> bool {
    let is_open = !sites::is_settled(call) && call.call_setting(TRIED).is_none();
    let target = shop.importer.native_target(call).filter(|_| is_open);
    target.zip(marks::count(call)).is_some_and(|(target, count)| {
        let work = shop.importer.work_of_calls(target, count);
        !shop.importer.is_idle(work) && work > Some(count * budget::LONG_CALL)
    })
}

/// The vptr that the object must have, if any. `None` if the object cannot be relied on.
pub(super) fn class(world: &World, object: Word) -> Option<Option<Word>> {
    let (vptr, extent) = (Span::new(object.address(), 8), world.extent(object)?);
    (world.is_real(object) && !world.is_read_only(vptr.start)).then_some(())?;
    if world.is_constant(vptr) {
        let class = world.read(vptr, Type::pointer());
        return class.filter(|class| world.is_read_only(class.address())).map(Some);
    }
    (!world.is_contradicted_by(extent) || world.is_never_freed(object)).then_some(None)
}

fn apply(world: &World, call: Value, object: Word, class: Option<Word>) {
    let (pointer, position) = (Type::pointer(), usize::from(call.returns_in_memory()));
    let (receiver, count) = (call.operand(position), marks::count(call).unwrap_or_default());
    let known = world.constant(world.doubted_everywhere(object), pointer);
    call.call_set(TRIED, "");
    let (mut direct, branch) = call.version(Builder::before(call).equal(receiver, known));
    branch.set_weights(DOUBT, 1);
    if let Some(class) = class {
        let builder = Builder::before(direct);
        let is_alive =
            builder.equal(builder.load(pointer, receiver), world.constant(class, pointer));
        let (copy, branch) = direct.version(is_alive);
        branch.set_weights(crate::passes::LIKELY, 1);
        direct = copy;
    }
    direct.set_operand(position, known);
    marks::set_count(call, count / f64::from(DOUBT));
}
