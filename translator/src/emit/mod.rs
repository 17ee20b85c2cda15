//! Turns a trace into machine code. Its way through is hot code, and its other exits are cold code.

mod compute;
mod registers;
mod space;
mod x86;

pub use space::SPACE;
pub(crate) use space::{Outcome, Space};

use crate::knowledge::Word;
use crate::trace::graph::{Instruction, Node, Place, Term, Test};
use crate::trace::{Exit, Expectation, Trace, Update};
use registers::Registers;
use space::{BASES, FUEL};
use x86::{Arithmetic, Assembler, Condition, Operand, RAX, RCX};

pub(crate) struct Emitted {
    pub entry: u64,
    /// An entry that first compares the counter.
    pub checked: u64,
    /// The jump that is taken if the trace cannot run even one step. See [`Space::link`].
    pub failure: u64,
    /// The jumps that lead to other traces, each with its counter.
    pub links: Vec<(u64, u64)>,
}

struct Emitter<'e> {
    space: &'e mut Space,
    trace: &'e Trace,
    counter: Word,
    code: Assembler,
    registers: Registers<'e>,
    links: Vec<(u64, u64)>,
}

/// Absent if the trace has too many values at once.
pub(crate) fn emit(space: &mut Space, trace: &Trace, counter: Word) -> Option<Emitted> {
    if space.bases[0] == 0 {
        let mut code = trace.expectations.iter().map(|it| it.address);
        let is_far = |address: &u64| address.abs_diff(counter.address) > 1 << 30;
        space.bases = [counter.address, code.find(is_far).unwrap_or(0)];
    }
    let (code, registers) = (Assembler::at(space.cold), Registers::new(&trace.graph.instructions));
    let mut emitter = Emitter { space, trace, counter, code, registers, links: Vec::new() };

    let (last, others) = trace.exits.split_last()?;
    let mut exits = vec![emitter.code.here()];
    let failure = emitter.code.jump(emitter.space.leave(Outcome::Failed));
    for exit in &others[1..] {
        exits.push(emitter.code.here());
        emitter.exit(exit);
    }
    let cold = std::mem::replace(&mut emitter.code, Assembler::at(emitter.space.hot));

    let checked = emitter.code.here();
    let word = emitter.memory((None, counter.address));
    emitter.code.with_number(counter.size, Arithmetic::Compare, word, *trace.counters.first()?);
    emitter.code.jump_if(Condition::Unequal, emitter.space.leave(Outcome::Missed));
    let entry = emitter.code.here();
    for position in 0..trace.graph.instructions.len() {
        if emitter.registers.is_needed(position) {
            emitter.instruction(position, &exits)?;
        }
    }
    emitter.exit(last);

    let Emitter { space, code, links, .. } = emitter;
    (space.hot, space.cold) = (code.here(), cold.here());
    [code, cold].iter().for_each(|part| space.write(part.origin, &part.bytes));
    Some(Emitted { entry, checked, failure, links })
}

impl Emitter<'_> {
    fn instruction(&mut self, position: usize, exits: &[u64]) -> Option<()> {
        match self.trace.graph.instructions[position] {
            Instruction::Load(place, size) => {
                let to = self.registers.assign(&mut self.code, position, place.0)?;
                let from = self.memory(place);
                self.code.load(size, to, from);
            }
            Instruction::Store(place, size, value) => {
                let to = self.memory(place);
                match value {
                    Term::Number(bits) => self.code.store_number(size, to, bits),
                    Term::Node(_) => {
                        let from = self.in_register(value, RCX);
                        self.code.store(size, to, from);
                    }
                }
            }
            Instruction::Compute(operator, width, left, right) => {
                self.compute(position, operator, width, [left, right])?;
            }
            Instruction::Select(condition, yes, no) => {
                self.select(position, condition, [yes, no])?
            }
            Instruction::Guard(test, exit) => {
                let failure = self.test(test);
                // Another trace from here would only be shorter, and the loop is as quick for so few steps.
                let is_due = exit == 0 && self.trace.limits.contains(&position);
                let due = self.space.leave(Outcome::Due);
                self.code.jump_if(failure, if is_due { due } else { exits[exit] });
            }
            Instruction::Nothing => {}
        }
        Some(())
    }

    /// Returns the condition under which the test has failed.
    fn test(&mut self, test: Test) -> Condition {
        match test {
            Test::Within(node, low, high) => self.within(node, low, high),
            Test::Expect(index) => self.expect(self.trace.expectations[index]),
            Test::Compare(operator, width, left, offset, right) => {
                self.compare(operator, width, (left, offset), right)[1]
            }
        }
    }

    fn within(&mut self, node: Node, low: u64, high: u64) -> Condition {
        let ceiling = self.trace.graph.facts[node as usize].ceiling;
        let (size, value) = (if ceiling >> 32 == 0 { 4 } else { 8 }, self.registers.home(node));
        let (value, bound, failure) = match () {
            () if low == high => (value, low, Condition::Unequal),
            () if low == 0 => (value, high, Condition::Above),
            () if high == ceiling => (value, low, Condition::Below),
            () => {
                self.add(size, RAX, value, low.wrapping_neg());
                (Operand::Register(RAX), high - low, Condition::Above)
            }
        };
        self.code.with_number(size, Arithmetic::Compare, value, bound);
        failure
    }

    fn expect(&mut self, Expectation { address, mask, value }: Expectation) -> Condition {
        let skipped = mask.trailing_zeros();
        let size = [1, 2, 4].into_iter().find(|size| mask >> skipped == (1 << (8 * size)) - 1);
        if let Some(size) = size {
            let word = self.memory((None, address + u64::from(skipped / 8)));
            self.code.with_number(size, Arithmetic::Compare, word, (value >> skipped) as u64);
        } else {
            let bytes = self.memory((None, address));
            let [value, mask] = [value, mask].map(|it| Operand::At(self.space.constant(it)));
            // movups, xorps and ptest, on xmm0.
            self.code.instruction(4, &[0x0f, 0x10], 0, bytes);
            self.code.instruction(4, &[0x0f, 0x57], 0, value);
            self.code.instruction(2, &[0x0f, 0x38, 0x17], 0, mask);
        }
        Condition::Unequal
    }

    fn exit(&mut self, exit: &Exit) {
        for &update in &exit.updates {
            let (Update::Set(word, bits) | Update::Add(word, bits)) = update;
            let to = self.memory((None, word.address));
            match update {
                Update::Set(..) => self.code.store_number(word.size, to, bits),
                Update::Add(..) => self.code.with_number(word.size, Arithmetic::Add, to, bits),
            }
        }
        let [missed, due] = [Outcome::Missed, Outcome::Due].map(|it| self.space.leave(it));
        if exit.counter.is_none() {
            // An entry of the table is a distance from the way out for a miss.
            let counter = self.memory((None, self.counter.address));
            self.code.load(self.counter.size.min(2), RAX, counter);
            self.code.instruction(4, &[0xc1], 4, Operand::Register(RAX));
            self.code.put(&[2]);
            self.code.address_of(8, RCX, Operand::At(self.space.table()));
            self.code.load(4, RAX, Operand::Memory(RCX, Some(RAX), 0));
            self.code.address_of(8, RCX, Operand::At(missed));
            self.code.arithmetic(8, Arithmetic::Add, RAX, Operand::Register(RCX));
        }
        self.code.with_number(8, Arithmetic::Subtract, Operand::Register(FUEL), exit.steps.into());
        if let Some(counter) = exit.counter {
            self.links.push((counter, self.code.jump_if(Condition::NotNegative, missed)));
            self.code.jump(due);
        } else {
            self.code.jump_if(Condition::SignedBelow, due);
            self.code.jump_to(RAX);
        }
    }

    /// May use rax.
    fn memory(&mut self, (node, offset): Place) -> Operand {
        let near = |base: u64| i32::try_from(offset.wrapping_sub(base) as i64).ok();
        let mut bases = BASES.into_iter().zip(self.space.bases);
        let based = bases.find_map(|(register, base)| Some((register, near(base)?)));
        match (node.map(|node| self.registers.home(node)), based, near(0)) {
            (None, Some((base, distance)), _) => Operand::Memory(base, None, distance),
            (Some(Operand::Register(index)), _, Some(distance)) => {
                Operand::Memory(index, None, distance)
            }
            (Some(Operand::Register(index)), Some((base, distance)), _) => {
                Operand::Memory(base, Some(index), distance)
            }
            (index, ..) => {
                self.code.set(RAX, offset);
                index.into_iter().for_each(|it| self.code.arithmetic(8, Arithmetic::Add, RAX, it));
                Operand::Memory(RAX, None, 0)
            }
        }
    }
}
