//! Folds memory that is not proven constant, in a second copy of the code that runs only while that
//! memory holds its values.
//!
//! The invariant: in watched code, every word of its watch has the value that was folded.
//!
//! - Control enters watched code only through a gate, after the plugin has compared the words.
//! - It leaves for the same point of the general code *before* anything that could change a word
//!   or make another thread's change visible: a call that may write, which includes `wait`, an
//!   atomic or volatile access, or a store that is found, at run time, to overlap a watched word.
//!
//! So no guess made here can change a result. A word that changes closes the gate, and the general
//! code, which reads it as usual, carries on. `region` makes the copy, `unroll` and `split` turn
//! searches into comparisons, and `stores` deals with stores.

mod markers;
mod region;
mod split;
mod stores;
mod unroll;

use super::{SIMPLIFY, Workshop, fold};
use crate::analysis::aliasing;
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::analysis::values::{Evaluator, Facts, Mode};
use crate::import::CHANGING;
use crate::llvm::{Function, Opcode, Type, Value};
use crate::policy::budget;
use crate::world::{Word, World};
use markers::Markers;
use region::{Coverage, Measured};
use std::collections::{BTreeMap, HashMap, HashSet};
use tweto_protocol::{Span, Spans};

/// Most rounds need only this, which is several times cheaper than `SIMPLIFY`.
const TIDY: &str = "sroa,instsimplify,tweto-exact,simplifycfg";

pub(crate) type Words = BTreeMap<Span, Word>;

/// `functions` must have callers before callees. Returns each watch, in the order of their numbers.
pub(crate) fn run(shop: &mut Workshop, functions: &[(Function, Facts)]) -> Vec<(Function, Words)> {
    let mut watcher = Watcher {
        markers: Markers::declare(shop.world.module),
        written: shop.world.snapshot.design.changing.iter().copied().collect(),
        facts: functions.iter().cloned().collect(),
        quiet: HashSet::new(),
        rewarding: HashSet::new(),
        variants: HashMap::new(),
        copied: 0,
        shop,
    };
    for (function, facts) in functions {
        stores::note_writes(watcher.shop.world, *function, facts, &mut watcher.written);
    }
    for &(function, _) in functions.iter().rev() {
        if let Some(coverage) = Coverage::for_whole(function, &watcher.quiet) {
            watcher.quiet.insert(function);
            if watcher.is_rewarding(function, &coverage) {
                watcher.rewarding.insert(function);
            }
        }
    }
    let mut watches = Vec::new();
    for &(function, _) in functions {
        let all = watcher.shop.world.is_stress_test;
        let measured = Measured::of(watcher.shop, function);
        let coverage = Coverage::for_loops(function, &watcher.quiet, all, measured.as_ref());
        if let Some(coverage) =
            coverage.filter(|p| watcher.is_rewarding(function, p) && watcher.affords(p))
        {
            coverage.build(function, &watcher.markers, Some(watches.len()));
            watches.push((function, watcher.fold_watched(function)));
        }
    }
    // A guessed receiver is doubtful in any code.
    for &(function, _) in functions.iter().filter(|_| watcher.shop.importer.observed.is_some()) {
        let Workshop { world, machine, .. } = *watcher.shop;
        aliasing::trust_accesses(world, machine, function, watcher.markers.would_touch);
    }
    let watched = watches.iter().flat_map(|(_, words)| words.keys().copied()).collect();
    stores::lower_tests(watcher.shop, &watcher.markers, &watched);
    watcher.markers.remove();
    watches
}

struct Watcher<'s, 'w> {
    shop: &'s mut Workshop<'w>,
    markers: Markers,
    /// Memory that is expected to change. Leaving a word out of this costs speed only.
    written: Spans,
    facts: HashMap<Function, Facts>,
    /// Functions that can run from entry to return without leaving watched code.
    quiet: HashSet<Function>,
    /// Those of them that have something to fold.
    rewarding: HashSet<Function>,
    /// For a quiet function, the copy that starts in watched code, and the words that it needs.
    variants: HashMap<Function, (Function, Words)>,
    copied: usize,
}

impl Watcher<'_, '_> {
    fn affords(&mut self, coverage: &Coverage) -> bool {
        let is_affordable = self.copied + coverage.size() <= budget::WATCHED_CODE;
        self.copied += if is_affordable { coverage.size() } else { 0 };
        is_affordable
    }

    fn is_rewarding(&self, function: Function, coverage: &Coverage) -> bool {
        let flow = Flow::of(function);
        let mut proofs =
            Evaluator::new(self.shop.world, &flow, &self.facts[&function], Mode::Prove);
        let counts = loop_counts(&flow);
        coverage.instructions().any(|instruction| match instruction.called_function() {
            Some(callee) => self.rewarding.contains(&callee),
            None if instruction.is(Opcode::LLVMLoad) => {
                proofs.evaluate(instruction.operand(0));
                candidates(self.shop.world, &self.written, &counts, instruction, &proofs).is_some()
            }
            None => false,
        })
    }

    /// Folds the watched code of `function`. Returns its words and those of its callees.
    fn fold_watched(&mut self, function: Function) -> Words {
        let (world, facts) = (self.shop.world, self.facts[&function].clone());
        let mut words = Words::new();
        let mut room = budget::WATCHED_GROWTH;
        let mut is_simplified = false;
        for _ in 0..budget::WATCH_ROUNDS {
            self.shop.run(function, if is_simplified { SIMPLIFY } else { TIDY });
            stores::note_constant_writes(world, function, &mut self.written);
            let flow = Flow::of(function);
            let watched = self.markers.watched_instructions(&flow);
            let mut undecided = Vec::new();
            let (written, counts) = (&self.written, loop_counts(&flow));
            let mut fold_load = |instruction: Value, proofs: &Evaluator| {
                watched.contains(&instruction).then_some(())?;
                undecided.extend(split::compared_choice(instruction, proofs));
                undecided.extend(split::table_choice(world, written, instruction));
                let found = candidates(world, written, &counts, instruction, proofs)?;
                if found.iter().any(|(_, word)| *word != found[0].1) {
                    undecided.push((instruction, instruction.operand(0)));
                    return None;
                }
                words.extend(found.iter().filter(|(span, _)| !world.is_constant(*span)).copied());
                words.extend(sign_of_life(world, found[0].1));
                found.iter().for_each(|&(span, word)| world.rely_if_constant(span, word));
                Some(found[0].1)
            };
            let folded = fold::run_with(self.shop, function, &facts, &mut fold_load);
            let changed = folded.values > 0
                || split::run(function, &undecided, &mut room)
                || unroll::run(world, function, &facts, &watched, &self.written, &mut room);
            if !changed && is_simplified {
                break;
            }
            is_simplified = !changed;
        }
        aliasing::trust_accesses(world, self.shop.machine, function, self.markers.would_touch);
        for call in function.calls() {
            let Some(general) = region::awaited(call) else { continue };
            let (variant, needed) = self.variant(general);
            call.set_callee(variant);
            words.extend(needed);
        }
        words
    }

    fn variant(&mut self, function: Function) -> (Function, Words) {
        if !self.variants.contains_key(&function) {
            let name = format!("{}.watched", function.name());
            let variant = function.copy(function.module(), &name, &[]);
            let parameters = function.parameters().into_iter().zip(variant.parameters());
            let facts = parameters
                .filter_map(|(old, new)| Some((new, self.facts[&function].get(&old)?.clone())));
            self.facts.insert(variant, facts.collect());
            let coverage =
                Coverage::for_whole(variant, &self.quiet).filter(|coverage| self.affords(coverage));
            coverage.unwrap_or_default().build(variant, &self.markers, None);
            let words = self.fold_watched(variant);
            self.variants.insert(function, (variant, words));
        }
        self.variants[&function].clone()
    }
}

/// Each word that `load` can read, with its value, if all are worth watching.
fn candidates(
    world: &World,
    written: &Spans,
    counts: &HashSet<Value>,
    load: Value,
    proofs: &Evaluator,
) -> Option<Vec<(Span, Word)>> {
    (load.is(Opcode::LLVMLoad) && load.is_plain_access() && load.is_used()).then_some(())?;
    load.metadata(CHANGING).is_none().then_some(())?;
    let addresses = proofs.get(load.operand(0));
    let is_few = addresses.exact && addresses.words.len() <= budget::WATCHED_CHOICES;
    (is_few && (world.is_stress_test || steers(load, counts))).then_some(())?;
    let word = |&address: &Word| {
        let span =
            world.scalar_at(address, load.ty()).filter(|&span| world.is_still(span, written))?;
        let word = world.read(span, load.ty())?;
        let word = if world.is_constant(span) { word } else { world.doubted(word) };
        let lasts = sign_of_life(world, word).is_none_or(|(vptr, _)| world.is_still(vptr, written));
        lasts.then_some((span, word))
    };
    addresses.words.iter().map(word).collect()
}

/// The proven fields behind a watched `pointer` hold only while their owner lives, and another object
/// may take its place with the pointer unchanged. So the owner's vptr is watched too.
fn sign_of_life(world: &World, pointer: Word) -> Option<(Span, Word)> {
    let block = world.extent(pointer).filter(|_| pointer.is_doubtful)?;
    let whole = Some(block.start).filter(|_| !world.is_never_freed(pointer));
    let mut vptrs = [pointer.address()].into_iter().chain(whole).map(|at| Span::new(at, 8));
    let vptr = vptrs.find(|&it| world.is_constant(it) && !world.is_read_only(it.start))?;
    let class = world.read(vptr, Type::pointer())?;
    world.is_read_only(class.address()).then_some((vptr, class))
}

/// Whether `value` soon decides an address, a length or a branch. Plain data, such as a seed or one
/// of the `counts`, gains nothing as a constant and is likely to differ in the next run.
fn steers(value: Value, counts: &HashSet<Value>) -> bool {
    fn within(distance: usize, value: Value, counts: &HashSet<Value>) -> bool {
        use Opcode::*;
        value.ty().is_pointer()
            || value.users().into_iter().any(|user| match user.opcode() {
                Some(LLVMICmp) => !counts.contains(&user),
                Some(LLVMGetElementPtr | LLVMIntToPtr | LLVMSwitch | LLVMBr) => true,
                Some(LLVMUDiv | LLVMURem) => true,
                Some(LLVMCall) if user.is_inert() => within(distance, user, counts),
                Some(LLVMCall) => user.is_memory_intrinsic(),
                Some(LLVMStore | LLVMInvoke | LLVMMul | LLVMXor) | None => false,
                Some(_) => distance > 1 && within(distance - 1, user, counts),
            })
    }
    within(budget::STEERING_DISTANCE, value, counts)
}

/// The tests that end loops which do work. A search writes nothing.
fn loop_counts(flow: &Flow) -> HashSet<Value> {
    let mut loops = Loop::all(flow);
    loops.retain(|l| l.blocks.iter().flat_map(|block| block.instructions()).any(Value::may_write));
    let latches = loops.iter().flat_map(|l| flow.predecessors(l.header).filter(|&b| l.contains(b)));
    let is_counter = |side: Value| side.is(Opcode::LLVMAdd) && side.operand(1).is_constant();
    let tests = latches.filter_map(|latch| latch.terminator().condition());
    tests.filter(|test| test.is(Opcode::LLVMICmp) && test.operands().any(is_counter)).collect()
}
