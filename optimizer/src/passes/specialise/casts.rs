//! Answers a `dynamic_cast` at compile time for the classes that its operand is likely to have.
//!
//! Sound because the result depends only on the operand's vtable and the two types, the vtable is
//! compared at run time, and the library still answers for any other.
//!
//! Left out on purpose: a cast where either class is an ambiguous or inaccessible base.

use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode};
use crate::import::marks;
use crate::llvm::{Builder, Function, Type, Value};
use crate::passes::{LIKELY, Workshop};
use crate::policy::budget;
use crate::remarks::sites;
use crate::world::{Word, World};
use std::cell::RefCell;
use std::collections::BTreeMap;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::{Address, Span, Spans, rtti};

const ANSWERED: &str = "tweto.cast";

/// Returns how many casts it answered.
pub(crate) fn run(shop: &Workshop, function: Function, facts: &Facts) -> usize {
    let is_cast = |call: &Value| {
        call.called_function().is_some_and(|callee| callee.name() == "__dynamic_cast")
            && call.metadata(ANSWERED).is_none()
    };
    let casts: Vec<_> = function.calls().into_iter().filter(is_cast).collect();
    if casts.is_empty() {
        return 0;
    }
    let (world, flow) = (shop.world, Flow::of(function));
    let mut guesses = Evaluator::new(world, &flow, facts, Mode::Guess);
    let mut answered = Vec::new();
    for cast in casts {
        let objects = guesses.evaluate(cast.operand(0)).words.into_iter();
        let answers: BTreeMap<_, _> = objects.filter_map(|o| answer(world, cast, o)).collect();
        if (1..=budget::FUNCTION_TARGETS).contains(&answers.len())
            && !has_missed(shop, cast, &answers)
        {
            answered.push((cast, answers));
        }
    }
    for (cast, answers) in &answered {
        let (cast, pointer) = (cast.without_unwind(), Type::pointer());
        cast.set_node(ANSWERED, &[]);
        sites::settle(cast);
        let vptr = Builder::before(cast).load(pointer, cast.operand(0));
        for (&vtable, distance) in answers {
            let is_class = Builder::before(cast).equal(vptr, world.constant(vtable, pointer));
            let (copy, branch) = cast.version(is_class);
            branch.set_weights(LIKELY, 1);
            let offset = |distance| Builder::before(copy).offset(copy.operand(0), distance);
            copy.replace_uses(distance.map_or(pointer.zero(), offset));
            copy.erase();
        }
    }
    answered.len()
}

/// Whether the cast was seen to meet other classes often. It is then better left to the helper that
/// remembers answers.
fn has_missed(shop: &Workshop, cast: Value, answers: &BTreeMap<Word, Option<i64>>) -> bool {
    let site = shop.importer.observed.as_ref().zip(marks::site(cast));
    let seen = site.map(|(observed, site)| observed.seen(site)).unwrap_or_default();
    let others =
        seen.iter().filter(|it| answers.keys().all(|vtable| vtable.address() != it.target));
    shop.importer.observed.is_some()
        && !shop.importer.is_idle(Some(others.map(|it| it.count).sum()))
}

/// The object's vtable, and the distance to the result unless the cast fails.
fn answer(world: &World, cast: Value, object: Word) -> Option<(Word, Option<i64>)> {
    let (memory, pointer) = (&ReliedOn::new(world), Type::pointer());
    let vtable = world.read(world.scalar_at(object, pointer)?, pointer)?;
    world.is_read_only(vtable.address()).then_some(())?;
    // These tie the answer to the class, should another run put a different vtable here.
    let place = |offset| Span::new(vtable.address().offset(offset), 8);
    let (to_whole, class) =
        (world.read(place(-16), Type::int(64))?, world.read(place(-8), pointer)?);
    world.rely_if_constant(place(-16), to_whole);
    world.rely_if_constant(place(-8), class);

    let bases = rtti::bases(memory, object.address().offset(to_whole.bits as i64));
    let find = |operand| {
        let class = world.word(cast.operand(operand))?.address();
        let name = rtti::name_of(memory, class)?;
        let mut found = bases.iter().filter(|base| base.name == name);
        match (found.next(), found.next()) {
            (None, _) => Some(None),
            (Some(base), None) if base.is_public && base.class == class => Some(Some(base.offset)),
            _ => None,
        }
    };
    let from = find(1)?.filter(|&offset| offset == -(to_whole.bits as i64))?;
    let distance = find(2)?.map(|to| to - from);
    memory.rely();
    Some((vtable, distance))
}

/// Notes what is read of the classes, which another build may define differently.
struct ReliedOn<'r> {
    world: &'r World<'r>,
    reads: RefCell<Vec<Span>>,
}

impl<'r> ReliedOn<'r> {
    fn new(world: &'r World<'r>) -> Self {
        ReliedOn { world, reads: RefCell::default() }
    }

    fn rely(&self) {
        let world = self.world;
        let reads = self.reads.take().into_iter().filter(|span| world.is_read_only(span.start));
        let (words, bytes): (Vec<_>, Vec<_>) = reads.partition(|span| span.size() == 8);
        for span in words {
            world.read(span, Type::pointer()).inspect(|&word| world.rely_if_constant(span, word));
        }
        Spans::from_iter(bytes).iter().for_each(|span| world.rely_on_bytes(span));
    }
}

impl Memory for ReliedOn<'_> {
    fn read(&self, address: Address, bytes: &mut [u8]) -> bool {
        self.reads.borrow_mut().push(Span::new(address, bytes.len() as u64));
        self.world.memory.read(address, bytes)
    }

    fn object(&self, address: Address) -> Option<Span> {
        self.world.memory.object(address)
    }
}
