//! Stores: which words they make not worth watching, and the test before each one in watched code.
//!
//! A test is dropped only for a store to a local, to a known address, or within an object that has
//! no watched word, and only if the address is trusted: see `aliasing.rs`. Otherwise a cheap test
//! clears the common case, and the plugin decides the rest.

use super::markers::Markers;
use crate::analysis::flow::Flow;
use crate::analysis::values::{Evaluator, Facts, Mode};
use crate::analysis::{aliasing, effects};
use crate::llvm::{Builder, Function, Opcode, Predicate, Type, Value};
use crate::passes::{LIKELY, Workshop};
use crate::policy::budget;
use crate::world::{Word, World};
use std::collections::HashSet;
use tweto_protocol::manifest::{FILTER_SIZE, FILTER_SYMBOL, OVERLAPS_SYMBOL};
use tweto_protocol::{Address, Span, Spans};

/// Further from an object's start than any of it can lie.
const FAR: i64 = 1 << 46;
/// The largest store that the filter is asked about, a word at a time.
const FILTERED_BYTES: u64 = 32;

/// Adds what the warm stores of `function` are likely to write.
pub(super) fn note_writes(world: &World, function: Function, facts: &Facts, written: &mut Spans) {
    let flow = Flow::of(function);
    let warm = flow.warm_blocks();
    let mut guesses = Evaluator::new(world, &flow, facts, Mode::Guess);
    let instructions = flow.instructions().into_iter().filter(|i| warm.contains(&i.block()));
    for (address, size) in instructions.filter_map(|i| effects::written(i, world.module)) {
        let (mut base, mut offset, mut reach) = (address, 0, size);
        while base.is_instruction()
            && base.is(Opcode::LLVMGetElementPtr)
            && let Some((constant, indices)) = base.split_address(world.module)
        {
            for index in indices {
                let last = index.value.unsigned_max(world.module);
                let last = index.bound.map_or(last, |bound| last.min(bound - 1));
                let last = Some(last).filter(|&last| last < u64::from(u32::MAX >> 3));
                reach = reach.zip(last).map(|(r, last)| r + last * index.stride.unsigned_abs());
            }
            (base, offset) = (base.operand(0), offset + constant);
        }
        for word in guesses.evaluate(base).words {
            let Some(extent) = world.extent(word) else { continue };
            let is_whole_array = word.address() == extent.start && offset == 0;
            let unknown =
                if is_whole_array { extent.size() } else { budget::GUESSED_ELEMENTS as u64 };
            let span = Span::new(word.offset(offset).address(), reach.unwrap_or(unknown));
            written.insert(Span { end: span.end.min(extent.end).max(span.start), ..span });
        }
    }
}

/// Adds the warm stores whose address folding has revealed.
pub(super) fn note_constant_writes(world: &World, function: Function, written: &mut Spans) {
    let warm = Flow::of(function).warm_blocks();
    for instruction in warm.iter().flat_map(|block| block.instructions()) {
        if let Some((address, Some(size))) = effects::written(instruction, world.module)
            && let Some(word) = world.word(address)
        {
            written.insert(Span::new(word.address(), size));
        }
    }
}

/// Replaces each `would_touch` marker, now that all `watched` words are known.
pub(super) fn lower_tests(shop: &Workshop, markers: &Markers, watched: &Spans) {
    let (world, word) = (shop.world, Type::int(64));
    let overlaps = world.module.add_function(OVERLAPS_SYMBOL, Type::int(8).function(&[word, word]));
    overlaps.add_valued("memory", 0);
    ["nounwind", "willreturn", "nonlazybind", "cold"].into_iter().for_each(|a| overlaps.add(a));
    let filter = world.module.add_external(FILTER_SYMBOL, 1);
    for marker in markers.would_touch.value().users() {
        let (address, size) = (marker.operand(0), marker.operand(1));
        let known = world.word(address).filter(|word| !word.is_doubtful && word.object.is_some());
        let verdict = match known.zip(size.as_integer()) {
            Some((at, size)) => Some(watched.overlaps(Span::new(at.address(), size))),
            None => cannot_touch(world, address, size, watched).then_some(false),
        };
        let answer = match verdict {
            Some(verdict) => Type::int(1).constant(verdict.into()),
            None => {
                let builder = Builder::before(marker);
                let bits = builder.cast(Opcode::LLVMPtrToInt, address, word);
                let offset = Offset::of(world, &builder, address, size);
                let is_clear = (offset.as_ref())
                    .and_then(|offset| offset.is_in_gap(&builder, watched))
                    .or_else(|| passes_filter(&builder, filter, bits, size));
                let strays = offset.and_then(|offset| offset.confine(world, &builder, marker));
                let [is_clear, strays] =
                    [is_clear, strays].map(|test| test.unwrap_or(Type::int(1).zero()));
                ask_plugin(marker, is_clear, strays, overlaps, [bits, size])
            }
        };
        marker.replace_uses(answer);
        marker.erase();
    }
}

/// Whether every pointer that `address` can be derived from is harmless.
fn cannot_touch(world: &World, address: Value, size: Value, watched: &Spans) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![(address, size.as_integer())]);
    while let Some((pointer, size)) = pending.pop() {
        if !seen.insert((pointer, size)) || pointer.is(Opcode::LLVMAlloca) {
            continue;
        }
        if let Some(word) = world.word(pointer) {
            let span = size.map(|size| Span::new(word.address(), size)).or(world.extent(word));
            let is_trusted = word.object.is_some() && !word.is_doubtful;
            if !is_trusted || span.is_none_or(|span| watched.overlaps(span)) {
                return false;
            }
            continue;
        }
        match pointer.opcode() {
            // A variable of the code's own.
            None if pointer.is_writable_variable() => {}
            Some(Opcode::LLVMGetElementPtr) => pending.push((pointer.operand(0), None)),
            Some(Opcode::LLVMPHI) => pending.extend(pointer.operands().map(|from| (from, size))),
            Some(Opcode::LLVMSelect) => {
                pending.extend(pointer.operands().skip(1).map(|p| (p, size)))
            }
            _ => return false,
        }
    }
    true
}

/// A store of `size` bytes at a variable `distance` from a known address.
struct Offset {
    base: Word,
    distance: Value,
    size: u64,
    extent: Span,
}

impl Offset {
    fn of(world: &World, builder: &Builder, address: Value, size: Value) -> Option<Offset> {
        let (word, size) = (Type::int(64), size.as_integer()?);
        let mut base: Word = world.word(address.base())?;
        let (mut step, mut distance) = (address, word.zero());
        while step.is_instruction() {
            let (constant, indices) = step.split_address(world.module)?;
            base = base.offset(constant);
            for index in indices {
                let (wide, stride) = (builder.widen_signed(index.value), index.stride as u64);
                let bytes = builder.binary(Opcode::LLVMMul, wide, word.constant(stride));
                distance = builder.binary(Opcode::LLVMAdd, distance, bytes);
            }
            step = step.operand(0);
        }
        let mut extent = world.extent(base)?;
        // A doubtful address is taken for the start of an array, and claims the rest of its object.
        if base.is_doubtful {
            extent = Some(Span { start: base.address(), ..extent })
                .filter(|rest| rest.start < rest.end && world.claim(base, rest.size()))?;
        }
        Some(Offset { base, distance, size, extent })
    }

    /// Whether the store lies between the watched words that are nearest to the base. LLVM often
    /// proves it from the model's own bounds check.
    fn is_in_gap(&self, builder: &Builder, watched: &Spans) -> Option<Value> {
        let extent = self.extent;
        let (below, above) =
            watched.neighbours(self.base.address().clamp(extent.start, extent.end));
        // A trusted address cannot leave its object, so only watched words need to bound it.
        let [floor, ceiling] = match self.base.is_doubtful {
            true => [extent.start, extent.end],
            false => [-FAR, FAR].map(|far| self.base.offset(far).address()),
        };
        let start = below.filter(|span| span.overlaps(extent)).map_or(floor, |span| span.end);
        let end = above.filter(|span| span.overlaps(extent)).map_or(ceiling, |span| span.start);
        self.is_between(builder, start, end)
    }

    fn is_between(&self, builder: &Builder, start: Address, end: Address) -> Option<Value> {
        let (word, low) = (Type::int(64), start.0.wrapping_sub(self.base.bits));
        let length = u64::try_from(end.0.wrapping_sub(start.0) as i64).ok()?;
        let room = length.checked_sub(self.size)?;
        let from_start = builder.binary(Opcode::LLVMSub, self.distance, word.constant(low));
        Some(builder.compare(Predicate::LLVMIntULE, from_start, word.constant(room)))
    }

    /// Gives the doubtful store that `marker` guards a trusted address. Returns the test for a store
    /// that would leave the extent, on which the marker must then leave watched code.
    fn confine(&self, world: &World, builder: &Builder, marker: Value) -> Option<Value> {
        let (head, address) = (marker.block(), marker.operand(0));
        (self.base.is_doubtful && head.terminator().condition() == Some(marker)).then_some(())?;
        let [exit, onward] = head.successors()[..] else { return None };
        (exit != onward && onward.predecessors() == [head]).then_some(())?;
        let writes_there =
            |i: &Value| effects::written(*i, world.module) == Some((address, Some(self.size)));
        let store = onward.instructions().find(writes_there)?;
        let is_inside = self.is_between(builder, self.extent.start, self.extent.end)?;
        store.set_operand(
            usize::from(store.is(Opcode::LLVMStore)),
            aliasing::trusted(world, address),
        );
        Some(builder.equal(is_inside, Type::int(1).zero()))
    }
}

/// A store whose size is not known, as when a bus copies a payload's data, passes if it is one word.
fn passes_filter(builder: &Builder, filter: Value, address: Value, size: Value) -> Option<Value> {
    let word = Type::int(64);
    let Some(size) = size.as_integer() else {
        let is_short = builder.compare(Predicate::LLVMIntULE, size, word.constant(8));
        let is_clear = passes_filter(builder, filter, address, word.constant(8))?;
        return Some(builder.binary(Opcode::LLVMAnd, is_short, is_clear));
    };
    (size <= FILTERED_BYTES).then_some(())?;
    let granule = builder.binary(Opcode::LLVMLShr, address, word.constant(3));
    let entries = (0..size.div_ceil(8)).map(|step| {
        let granule = builder.binary(Opcode::LLVMAdd, granule, word.constant(step));
        let index = builder.binary(Opcode::LLVMAnd, granule, word.constant(FILTER_SIZE - 1));
        builder.load(Type::int(8), builder.index(filter, index))
    });
    let any = entries.reduce(|a, b| builder.binary(Opcode::LLVMOr, a, b))?;
    Some(builder.equal(any, Type::int(8).zero()))
}

/// Builds `!is_clear && (overlaps(arguments) || strays)` before `marker`.
fn ask_plugin(
    marker: Value,
    is_clear: Value,
    strays: Value,
    overlaps: Function,
    arguments: [Value; 2],
) -> Value {
    let (head, ask) = (marker.block(), marker.block().function().add_block());
    let rest = marker.split_before();
    head.terminator().erase();
    Builder::at_end(head).branch(is_clear, rest, ask).set_weights(LIKELY, 1);
    let builder = Builder::at_end(ask);
    let answer = builder.call(overlaps, &arguments);
    let answer = builder.compare(Predicate::LLVMIntNE, answer, Type::int(8).zero());
    let answer = builder.binary(Opcode::LLVMOr, answer, strays);
    builder.jump(rest);
    let phi = Builder::before(marker).phi(Type::int(1));
    phi.add_incoming(Type::int(1).zero(), head);
    phi.add_incoming(answer, ask);
    phi
}
