//! Evaluates IR over the snapshot, to sets of concrete values.
//!
//! An exact set holds every value that an instruction can ever give, because it was derived from
//! constants and constant memory alone. Any other set is a guess from memory as it is now, and may
//! be acted on only behind a test. Arithmetic whose result would depend on where an object happens
//! to lie is not evaluated.

use super::counters;
use super::flow::Flow;
use super::numbers::{calculate, holds, is_arithmetic, low, signed};
use crate::llvm::{Block, Index, Opcode, Predicate, Type, Value};
use crate::policy::budget;
use crate::world::{Word, World};
use std::collections::{HashMap, HashSet};
use tweto_protocol::manifest::ObjectKind;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Set {
    /// Sorted. Empty and inexact means that nothing is known.
    pub words: Vec<Word>,
    pub exact: bool,
}

impl Set {
    pub fn new(words: impl IntoIterator<Item = Word>, exact: bool) -> Set {
        let mut words: Vec<_> = words.into_iter().collect();
        words.sort_unstable();
        words.dedup();
        let exact = exact && (1..=budget::SET).contains(&words.len());
        words.truncate(budget::SET);
        Set { words, exact }
    }

    pub fn of(word: Word) -> Set {
        Set { words: vec![word], exact: true }
    }

    /// The one value that is possible.
    pub fn single(&self) -> Option<Word> {
        (self.exact && self.words.len() == 1).then(|| self.words[0])
    }

    fn union(sets: impl IntoIterator<Item = Set>) -> Set {
        let mut exact = true;
        let words = sets.into_iter().inspect(|set| exact &= set.exact).flat_map(|set| set.words);
        let words: Vec<_> = words.collect();
        Set::new(words, exact)
    }

    fn map(&self, change: impl Fn(Word) -> Option<Word>) -> Set {
        let words: Vec<_> = self.words.iter().filter_map(|&word| change(word)).collect();
        let exact = self.exact && words.len() == self.words.len();
        Set::new(words, exact)
    }

    fn combine(&self, other: &Set, join: impl Fn(Word, Word) -> Option<Word>) -> Set {
        if self.words.len() * other.words.len() > 4 * budget::SET {
            return Set::default();
        }
        let union = Set::union(other.words.iter().map(|&right| self.map(|left| join(left, right))));
        Set { exact: union.exact && other.exact, ..union }
    }
}

/// What is known of a function's parameters.
pub(crate) type Facts = HashMap<Value, Set>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Only exact sets are kept.
    Prove,
    Guess,
    /// As `Prove`, if no memory ever changed. Its sets are called exact, but prove nothing.
    Trust,
}

#[derive(Clone)]
pub(crate) struct Evaluator<'e> {
    world: &'e World<'e>,
    flow: &'e Flow,
    mode: Mode,
    given: &'e Facts,
    assumed: HashMap<Value, Word>,
    known: HashMap<Value, Set>,
}

impl<'e> Evaluator<'e> {
    pub fn new(world: &'e World<'e>, flow: &'e Flow, given: &'e Facts, mode: Mode) -> Self {
        Evaluator { world, flow, mode, given, assumed: HashMap::new(), known: HashMap::new() }
    }

    /// Evaluates as if `value` were `word`.
    pub fn assume(&mut self, value: Value, word: Word) {
        self.assumed.insert(value, word);
    }

    pub fn forget(&mut self, value: Value) {
        self.assumed.remove(&value);
        self.known.remove(&value);
    }

    pub fn assuming(mut self, value: Value, word: Word) -> Self {
        self.assume(value, word);
        self
    }

    /// Evaluates `value` and whatever it depends on.
    pub fn evaluate(&mut self, value: Value) -> Set {
        let mut slice = self.slice(value);
        slice.retain(|step| !self.known.contains_key(step));
        let has_cycle = slice.iter().any(|&step| self.is_loop_phi(step));
        let rounds =
            if has_cycle && self.mode == Mode::Guess { budget::GUESSED_ELEMENTS } else { 1 };
        for _ in 0..rounds {
            if !slice.iter().fold(false, |changed, &step| self.step(step) | changed) {
                break;
            }
        }
        self.get(value)
    }

    /// Evaluates one instruction from what is known so far. Returns whether its set changed.
    pub fn step(&mut self, instruction: Value) -> bool {
        let set = self.admit(self.transfer(instruction).unwrap_or_default());
        self.known.insert(instruction, set.clone()) != Some(set)
    }

    pub fn get(&self, value: Value) -> Set {
        match self.assumed.get(&value) {
            Some(&word) => Set::of(word),
            _ if value.is_constant() => self.world.word(value).map(Set::of).unwrap_or_default(),
            _ => self.admit(
                self.known.get(&value).or(self.given.get(&value)).cloned().unwrap_or_default(),
            ),
        }
    }

    fn admit(&self, set: Set) -> Set {
        if set.exact || self.mode == Mode::Guess { set } else { Set::default() }
    }

    /// The instructions that `value` is computed from, operands before their users.
    pub fn slice(&self, value: Value) -> Vec<Value> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut stack = vec![(value, false)];
        while let Some((next, is_ready)) = stack.pop() {
            let is_assumed = self.assumed.contains_key(&next);
            if is_ready {
                order.push(next);
            } else if next.is_instruction()
                && !is_assumed
                && seen.len() < budget::SLICE
                && seen.insert(next)
            {
                stack.push((next, true));
                if next.is(Opcode::LLVMPHI) {
                    let edges = next.incoming().into_iter();
                    let tests = edges.filter_map(|(_, from)| self.edge_test(from, next.block()));
                    stack.extend(tests.map(|(condition, _)| (condition, false)));
                }
                if !next.is_call() {
                    stack.extend(next.operands().map(|operand| (operand, false)));
                }
            }
        }
        order
    }

    fn is_loop_phi(&self, value: Value) -> bool {
        value.is(Opcode::LLVMPHI)
            && value.incoming().iter().any(|&(_, from)| self.flow.is_back_edge(from, value.block()))
    }

    /// A condition, and the value that it has whenever control passes along this forward edge.
    fn edge_test(&self, from: Block, to: Block) -> Option<(Value, bool)> {
        let direct = |from: Block, to: Block| {
            let (condition, sides) = (from.terminator().condition()?, from.successors());
            (sides[0] != sides[1] && !self.flow.is_back_edge(from, to))
                .then_some((condition, sides[0] == to))
        };
        direct(from, to).or_else(|| match self.flow.predecessors(from).collect::<Vec<_>>()[..] {
            [only] if !self.flow.is_back_edge(from, to) => direct(only, from),
            _ => None,
        })
    }

    fn transfer(&self, instruction: Value) -> Option<Set> {
        use Opcode::*;
        let width = instruction.ty().scalar_bits()?;
        let operand = |index| self.get(instruction.operand(index));
        let from = || instruction.operand(0).ty().scalar_bits();
        let numeric = |change: &dyn Fn(u64) -> u64| {
            operand(0).map(|w| w.object.is_none().then(|| Word::number(low(change(w.bits), width))))
        };
        Some(match instruction.opcode()? {
            LLVMLoad => self.load(instruction),
            LLVMGetElementPtr => self.address(instruction)?,
            LLVMPHI => self.phi(instruction),
            LLVMSelect => match operand(0).single() {
                Some(condition) => operand(if condition.bits == 1 { 1 } else { 2 }),
                None => Set::union([operand(1), operand(2)]),
            },
            LLVMFreeze => operand(0),
            LLVMPtrToInt | LLVMIntToPtr if from()? == width => operand(0),
            LLVMZExt if from()? == 1 && !operand(0).exact => {
                Set::new([0, 1].map(Word::number), true)
            }
            LLVMTrunc | LLVMZExt => numeric(&|bits| bits),
            LLVMSExt => from().map(|from| numeric(&|bits| signed(bits, from) as u64))?,
            LLVMICmp => {
                let (predicate, from) = (instruction.predicate(), from()?);
                operand(0).combine(&operand(1), |a, b| self.compare(predicate, a, b, from))
            }
            opcode if is_arithmetic(opcode) => {
                operand(0).combine(&operand(1), |a, b| arithmetic(self.world, opcode, a, b, width))
            }
            _ => return None,
        })
    }

    fn phi(&self, phi: Value) -> Set {
        let is_possible = |&(_, from): &(Value, Block)| {
            let test = self.edge_test(from, phi.block());
            let contradicts = |(condition, needed): (Value, bool)| {
                self.get(condition).single().is_some_and(|word| (word.bits == 1) != needed)
            };
            self.flow.is_reachable(from) && !test.is_some_and(contradicts)
        };
        let edges = phi.incoming().into_iter().filter(is_possible);
        let set = Set::union(edges.map(|(value, _)| self.get(value)));
        // What comes round a loop was computed in an earlier iteration, under other assumptions.
        Set { exact: set.exact && !self.is_loop_phi(phi), ..set }
    }

    fn load(&self, load: Value) -> Set {
        let addresses = self.get(load.operand(0));
        self.read(&Set { exact: addresses.exact && load.is_plain_access(), ..addresses }, load.ty())
    }

    fn read(&self, addresses: &Set, ty: Type) -> Set {
        let mut spans = addresses.words.iter().map(|&address| self.world.scalar_at(address, ty));
        let is_proven =
            addresses.exact && spans.all(|span| span.is_some_and(|s| self.world.is_constant(s)));
        if !is_proven && self.mode == Mode::Prove {
            return Set::default();
        }
        let set = addresses.map(|address| {
            let span = self.world.scalar_at(address, ty)?;
            let word = self.world.read(span, ty)?;
            if self.mode == Mode::Trust && !self.world.is_constant(span) {
                return Some(self.world.doubted(word));
            }
            if is_proven && self.mode != Mode::Trust {
                self.world.rely_if_constant(span, word);
            }
            Some(word)
        });
        Set { exact: set.exact && (is_proven || self.mode == Mode::Trust), ..set }
    }

    fn address(&self, gep: Value) -> Option<Set> {
        let (offset, indices) = gep.split_address(self.world.module)?;
        let mut set = self.get(gep.operand(0));
        let is_only = indices.len() == 1;
        for index in indices {
            let (known, width) = (self.index(index.value, &set), index.value.ty().scalar_bits()?);
            let step = |base: Word, by: Word| {
                let bytes = signed(by.bits, width).wrapping_mul(index.stride);
                by.object.is_none().then(|| base.offset(bytes))
            };
            set = if let Some(slot) =
                self.virtual_base_slot(gep.operand(0), index).filter(|_| is_only)
            {
                Set::union(set.words.iter().map(|&base| {
                    let vtable =
                        self.read(&Set { words: vec![base], exact: set.exact }, Type::pointer());
                    let distance = self.read(&vtable.map(|w| Some(w.offset(slot))), Type::int(64));
                    Set::of(base).combine(&distance, step)
                }))
            } else if known.exact || true_stride(index).abs() < 4 {
                // Arrays of bytes hold data, and guessing at every element would be noise.
                set.combine(&known, step)
            } else {
                let index = Index { stride: true_stride(index), ..index };
                let all = Set::union(set.words.iter().map(|&base| self.elements(base, index)));
                // An address that is not read at once may be the table's end, as an iterator's is.
                let is_read = || gep.users().into_iter().all(|user| user.is(Opcode::LLVMLoad));
                Set { exact: all.exact && set.exact && offset == 0 && is_read(), ..all }
            };
        }
        let set = set.map(|word| Some(word.offset(offset)));
        let is_inside =
            |word: &Word| self.world.extent(*word).is_some_and(|e| e.contains(word.address()));
        Some(if set.exact { set } else { Set::new(set.words.into_iter().filter(is_inside), false) })
    }

    /// The values of an index that is added to each of `bases`.
    fn index(&self, index: Value, bases: &Set) -> Set {
        let known = self.get(index);
        // A search through trusted memory is unrolled instead.
        let may_count = bases.exact && !known.exact && self.mode != Mode::Trust;
        let counted = may_count.then(|| counters::values_of(index, self.flow)).flatten();
        let fits = |counts: &Vec<u64>| counts.len() * bases.words.len() <= budget::SET;
        counted.filter(fits).map_or(known, |it| Set::new(it.into_iter().map(Word::number), true))
    }

    /// Recognises the step from `object` to one of its virtual bases, and gives the place of the
    /// distance in the vtable. Each object must be paired with its own distance.
    fn virtual_base_slot(&self, object: Value, index: Index) -> Option<i64> {
        let loaded_from = |value: Value| {
            (value.is(Opcode::LLVMLoad) && value.is_plain_access()).then(|| value.operand(0))
        };
        let place = loaded_from(index.value).filter(|p| p.is(Opcode::LLVMGetElementPtr))?;
        let (slot, rest) = place.split_address(self.world.module)?;
        let is_distance = index.stride == 1 && index.value.ty() == Type::int(64) && rest.is_empty();
        (is_distance && loaded_from(place.operand(0))? == object).then_some(slot)
    }

    /// The addresses that an unknown index can give. Leaving a table is undefined, so its elements
    /// are all of them.
    fn elements(&self, base: Word, index: Index) -> Set {
        let stride = index.stride.unsigned_abs().max(1);
        let table = self.world.table_at(base).filter(|_| index.stride == 8);
        let count = match table {
            Some(table) => table.size() / stride,
            None if self.mode != Mode::Guess => 0,
            None => {
                let likely = index.bound.unwrap_or(budget::GUESSED_ELEMENTS as u64);
                let possible = index.value.unsigned_max(self.world.module).saturating_add(1);
                likely.min(possible).min(budget::SET as u64)
            }
        };
        let elements = (0..count as i64).map(|element| base.offset(element * index.stride));
        let table = table.filter(|&table| self.world.is_constant(table));
        self.world.log.borrow_mut().tables.extend(table);
        Set::new(elements, table.is_some())
    }

    fn compare(&self, predicate: Predicate, a: Word, b: Word, width: u32) -> Option<Word> {
        use Predicate::*;
        let is_settled = |w: Word| self.world.claim(w, 1) || w == Word::number(0);
        let is_equality = matches!(predicate, LLVMIntEQ | LLVMIntNE);
        if a.object != b.object && !(is_equality && is_settled(a) && is_settled(b)) {
            return None;
        }
        Some(Word::number(holds(predicate, a.bits, b.bits, width).into()))
    }
}

fn arithmetic(world: &World, opcode: Opcode, a: Word, b: Word, width: u32) -> Option<Word> {
    use Opcode::*;
    let (x, y) = (a.bits, b.bits);
    let bits = match (opcode, a.object, b.object) {
        (LLVMAdd, Some(_), None) => return Some(a.offset(y as i64)),
        (LLVMAdd, None, Some(_)) => return Some(b.offset(x as i64)),
        (LLVMSub, Some(_), None) => return Some(a.offset((y as i64).wrapping_neg())),
        (LLVMSub, left, right) if left == right => x.wrapping_sub(y),
        (LLVMAnd, Some(_), None) if Some(y) < world.kind(a).map(ObjectKind::alignment) => x & y,
        (_, Some(_), _) | (_, _, Some(_)) => return None,
        _ => calculate(opcode, x, y, width)?,
    };
    Some(Word::number(low(bits, width)))
}

/// LLVM writes `table[int(wide)]` as a step of `wide << 32 >> 29` bytes.
fn true_stride(index: Index) -> i64 {
    let distance = |shift: Value, kind| shift.is(kind).then(|| shift.operand(1).as_integer())?;
    let zeros = distance(index.value, Opcode::LLVMAShr)
        .and_then(|right| distance(index.value.operand(0), Opcode::LLVMShl)?.checked_sub(right));
    zeros.filter(|&zeros| index.stride == 1 && zeros < 32).map_or(index.stride, |zeros| 1 << zeros)
}
