//! Random interpreters, each run by the translator and by the plain meaning of its ops.

use crate::machine::{Domain, Machine, Site, Stop, TRAPS};
use crate::{Bound, Host, Next, SPACE, Translator, overlay};
use std::sync::Arc;
use tweto_protocol::Spans;
use tweto_protocol::steps::Operand::{self, Address, Number, Register};
use tweto_protocol::steps::Operator::{self, *};
use tweto_protocol::steps::Width::{self, W32, W64};
use tweto_protocol::steps::{Edge, Function, LoadKind, Op, Program};

/// Places in the interpreter's memory.
const COUNTER: u64 = 0;
const TIME: u64 = 8;
const LIMIT: u64 = 16;
const STATE: u64 = 24;
const CODE: u64 = 256;
const GUEST: u64 = 512;
const SIZE: usize = 16384 + 16;
const HANDLERS: u64 = 12;
const OPERATORS: [Operator; 23] = [
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    Divide,
    Remainder,
    SignedDivide,
    SignedRemainder,
    Extend,
    ReverseBytes,
    HighestBit,
    LowestBit,
    Equal,
    Unequal,
    Below,
    AtMost,
    SignedBelow,
    SignedAtMost,
];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 ^ self.0 >> 33).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32) % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Often at an edge.
    fn number(&mut self) -> u64 {
        let power = 1u64 << self.pick(&[0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 62, 63]);
        let (small, any) = (self.below(20), self.below(u64::MAX));
        self.pick(&[small, small, any, power, power - 1, power.wrapping_neg(), !small])
    }
}

struct Writer<'r> {
    random: &'r mut Random,
    function: Function,
    /// The values that the handler in hand can use.
    values: Vec<(Operand, Width)>,
}

impl Writer<'_> {
    fn give(&mut self, op: impl FnOnce(u32) -> Op) -> Operand {
        self.function.ops.push(op(self.function.registers));
        self.function.registers += 1;
        Register(self.function.registers - 1)
    }

    fn compute(
        &mut self,
        operator: Operator,
        width: Width,
        left: Operand,
        right: Operand,
    ) -> Operand {
        self.give(|to| Op::Compute { to, operator, width, left, right })
    }

    fn at(&mut self, offset: u64) -> Operand {
        self.compute(Add, W64, Address(0), Number(offset))
    }

    fn load(&mut self, address: Operand, size: u8) -> Operand {
        let kinds = [&[LoadKind::Plain; 60][..], &[LoadKind::Changing]].concat();
        let kind = self.random.pick(&kinds);
        self.give(|to| Op::Load { to, address, size, kind })
    }

    fn store(&mut self, address: Operand, size: u8, value: Operand) {
        let value = self.compute(And, W64, value, Number(u64::MAX >> (64 - 8 * size)));
        self.function.ops.push(Op::Store { address, size, value });
    }

    fn start_block(&mut self) -> Edge {
        self.function.blocks.push(self.function.ops.len() as u32);
        Edge { block: self.function.blocks.len() as u32 - 1, copies: Vec::new() }
    }

    /// What `work` writes happens only if the `condition` holds.
    fn when(&mut self, condition: Operand, work: impl FnOnce(&mut Self)) {
        let (branch, count) = (self.function.ops.len(), self.values.len());
        self.function.ops.push(Op::Stop(0));
        let yes = self.start_block();
        work(self);
        self.values.truncate(count);
        self.function.ops[branch] = Op::Branch { condition, yes, no: self.start_block() };
    }

    fn value(&mut self, width: Width) -> Operand {
        let recent =
            &self.values[self.values.len().saturating_sub(self.random.pick(&[1, 3, 50]))..];
        match self.random.pick(recent) {
            _ if self.random.below(4) == 0 => Number(self.random.number() & width.mask()),
            (value, W64) if width == W32 => self.compute(And, W64, value, Number(W32.mask())),
            (value, _) => value,
        }
    }

    fn condition(&mut self) -> Operand {
        let (operator, width) = (self.random.pick(&OPERATORS[17..]), self.random.pick(&[W32, W64]));
        let (left, right) = (self.value(width), self.value(width));
        let test = self.compute(operator, width, left, right);
        match self.random.pick(&[And, Or, Xor, Add, Add, Add, Add]) {
            Add => test,
            Xor => self.compute(Xor, W32, test, Number(1)),
            join => {
                let other = self.condition();
                self.compute(join, W32, test, other)
            }
        }
    }

    /// Of state, of guest memory, or seldom of anything.
    fn address(&mut self) -> Operand {
        let (start, mask) = match self.random.below(24) {
            0..10 => (STATE + 8 * self.random.below(12), 0),
            10..13 => (STATE + self.random.below(40), 0),
            13..15 => (STATE, 0x38),
            15 => (TIME, 0),
            16 => (0, self.random.pick(&[0x1ff, 0x3fff])),
            17 => (GUEST + self.random.pick(&[0, 5, 64, 72, 80]), 0),
            18 => (CODE, 0x7f),
            _ => (GUEST, self.random.pick(&[15, 0x1fff])),
        };
        let (base, index) = (self.at(start), self.value(W64));
        let index = self.compute(And, W64, index, Number(mask));
        self.compute(Add, W64, base, index)
    }

    fn statement(&mut self) {
        let (width, size) =
            (self.random.pick(&[W32, W64]), self.random.pick(&[1, 2, 3, 4, 4, 8, 8]));
        let (left, right) = (self.value(width), self.value(width));
        let value = match self.random.below(20) {
            0..4 => {
                let address = self.address();
                return self.store(address, size, left);
            }
            4..9 => {
                let address = self.address();
                let value = self.load(address, size);
                return self.values.push((value, if size > 4 { W64 } else { W32 }));
            }
            9 => {
                let condition = self.condition();
                return self.when(condition, |this| (0..3).for_each(|_| this.statement()));
            }
            10 => {
                let condition = self.condition();
                self.give(|to| Op::Select { to, condition, yes: left, no: right })
            }
            11 => {
                let switch = self.function.ops.len();
                self.function.ops.push(Op::Stop(0));
                let (edge, address) = (self.start_block(), self.address());
                self.store(address, size, right);
                let cases = [3, 4, 15, 1 << 31].map(|case| (case, edge.clone())).into();
                let otherwise = self.start_block();
                return self.function.ops[switch] = Op::Switch { value: left, cases, otherwise };
            }
            12 => {
                // Two accesses that seldom meet, of which the second may be the fetch of the next step.
                let start = self.random.pick(&[CODE, GUEST + 64, GUEST + 64]);
                let [first, second] = [TIME, STATE].map(|source| {
                    let (source, base) = (self.at(source), self.at(start));
                    let index = self.load(source, 8);
                    let index = self.compute(
                        And,
                        W64,
                        index,
                        Number(if start == CODE { 0x7c } else { 0x1f }),
                    );
                    self.compute(Add, W64, base, index)
                });
                let is_due = self.condition();
                self.when(is_due, |this| this.store(first, size, left));
                let (value, place) = (self.load(second, 4), self.at(STATE + 8));
                return self.store(place, 4, value);
            }
            13..15 => {
                let operator = self.random.pick(&[Add, Add, Subtract, And]);
                self.compute(operator, width, left, right)
            }
            _ => match self.random.pick(&OPERATORS) {
                Extend => {
                    let bits = self.random.pick(&[8, 16, width.bits() / 2]);
                    self.compute(Extend, width, left, Number(bits.into()))
                }
                operator @ (HighestBit | LowestBit) => {
                    let nonzero = self.compute(Or, width, left, Number(256));
                    self.compute(operator, width, nonzero, Number(0))
                }
                operator => self.compute(operator, width, left, right),
            },
        };
        self.values.push((value, width));
    }

    fn handler(&mut self, [counter, time, limit]: [Operand; 3]) {
        (0..self.random.pick(&[2, 6, 12, 40])).for_each(|_| self.statement());
        let (condition, target) = (self.condition(), self.value(W32));
        let next = self.compute(Add, W32, counter, Number(1));
        let far = Number(self.random.below(32));
        let next = match self.random.below(8) {
            0 => target,
            1 => self.give(|to| Op::Select { to, condition, yes: far, no: next }),
            _ => next,
        };
        let (next, place) = (self.compute(And, W32, next, Number(31)), self.at(COUNTER));
        self.store(place, 4, next);
        let (now, cost) = (self.load(time, 8), Number(1 + self.random.below(3)));
        let (now, limit) = (self.compute(Add, W64, now, cost), self.load(limit, 8));
        self.store(time, 8, now);
        let is_due = self.compute(AtMost, W64, limit, now);
        self.when(is_due, |this| this.function.ops.push(Op::Stop(0)));
        self.function.ops.push(Op::Return(Vec::new()));
    }
}

fn interpreter(random: &mut Random) -> Program {
    let function = Function { registers: 1, ..Function::default() };
    let mut writer = Writer { random, function, values: Vec::new() };
    let [place, time, limit, code] = [COUNTER, TIME, LIMIT, CODE].map(|it| writer.at(it));
    let counter = writer.load(place, 4);
    let index = writer.compute(And, W32, counter, Number(31));
    let index = writer.compute(Multiply, W64, index, Number(4));
    let address = writer.compute(Add, W64, code, index);
    let word = writer.load(address, 4);
    let value = writer.compute(Remainder, W32, word, Number(HANDLERS));
    let switch = writer.function.ops.len();
    writer.function.ops.push(Op::Stop(0));
    let handler = |number| {
        let edge = writer.start_block();
        writer.values = vec![(word, W32), (counter, W32)];
        writer.handler([counter, time, limit]);
        (number, edge)
    };
    let cases: Vec<_> = (0..HANDLERS).map(handler).collect();
    writer.function.ops[switch] = Op::Switch { value, otherwise: cases[0].1.clone(), cases };
    let (functions, reasons) = (vec![writer.function], vec!["the end of the quantum".into()]);
    Program { functions, reasons, address_count: 1, ..Program::default() }
}

/// The plain meaning.
struct Direct;

impl Domain for Direct {
    type Value = u64;

    fn bits(value: u64) -> u64 {
        value
    }

    fn compute(&mut self, by: Operator, width: Width, both: [u64; 2]) -> Result<u64, Stop> {
        by.apply(width, both[0], both[1]).ok_or(TRAPS)
    }

    fn select(&mut self, condition: u64, choices: [u64; 2]) -> u64 {
        choices[usize::from(condition == 0)]
    }

    fn decide(&mut self, value: u64) -> u64 {
        value
    }

    fn load(&mut self, address: u64, size: u8, _: Site) -> Result<u64, Stop> {
        // SAFETY: each address of an interpreter is within its memory.
        Ok(unsafe { overlay::read(address, size) })
    }

    fn store(&mut self, address: u64, size: u8, value: u64) -> Result<(), Stop> {
        // SAFETY: as above.
        unsafe { (address as *mut u8).copy_from(value.to_le_bytes().as_ptr(), size.into()) };
        Ok(())
    }
}

/// An interpreter with memory of its own.
struct Instance {
    bound: Arc<Bound>,
    memory: *mut [u8; SIZE],
    machine: Machine<u64>,
    random: Random,
}

impl Instance {
    fn new(program: &Program, seed: u64) -> Instance {
        let mut random = Random(seed);
        let bytes: Vec<_> = (0..SIZE / 8).flat_map(|_| random.number().to_le_bytes()).collect();
        let memory = Box::into_raw(Box::<[u8; SIZE]>::try_from(bytes).unwrap());
        let bound = Arc::new(Bound::new(program.clone(), vec![memory as u64]));
        let mut instance = Instance { bound, memory, machine: Machine::default(), random };
        for place in (CODE..GUEST).step_by(4) {
            let word = instance.random.below(1 << 32);
            instance.set(place, 4, word);
        }
        instance
    }

    fn set(&mut self, place: u64, size: u8, value: u64) {
        Direct.store(self.memory as u64 + place, size, value).unwrap();
    }

    /// After a step that stops, other code runs: it starts a quantum, and seldom changes a word.
    fn run(&mut self, steps: u64) {
        for _ in 0..steps {
            if self.machine.step(&self.bound, 0, &mut Direct).is_err() {
                let [counter, time, length] = [32, 1000, 300].map(|it| self.random.below(it));
                // Now and then the limit is so near the greatest number that a sum passes both.
                let time = if length < 40 { u64::MAX - length - 3 } else { time };
                for (place, value) in [(COUNTER, counter), (TIME, time), (LIMIT, time + length)] {
                    self.set(place, 8, value);
                }
                let (place, value) = (STATE + self.random.below(20 * GUEST), self.random.number());
                self.set(place, 1, value);
            }
        }
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: it is never freed, and no step is running.
        unsafe { &*self.memory }
    }
}

#[derive(Default)]
struct TestHost(Spans);

// SAFETY: no memory is said to be read-only, and none is ever freed.
unsafe impl Host for TestHost {
    fn read_only(&self) -> &Spans {
        &self.0
    }

    fn map_code(&mut self) -> Option<u64> {
        let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), SPACE, access, kind, -1, 0) };
        (start != libc::MAP_FAILED).then_some(start as u64)
    }

    fn set_checked(&mut self, _: &mut dyn Iterator<Item = u64>) {}

    fn check_readable(&mut self) -> Option<u64> {
        Some(0)
    }
}

#[test]
fn translated_steps_leave_memory_as_interpreted_ones_do() {
    let seeds = std::env::var("TWETO_TEST_INTERPRETERS").map_or(40, |it| it.parse().unwrap());
    let (mut translated, mut interpreted) = (0, 0);
    for seed in 0..seeds {
        let program = interpreter(&mut Random(seed));
        let [mut tested, mut plain] = [(); 2].map(|()| Instance::new(&program, seed));
        let mut translator =
            Translator::new(tested.bound.clone(), 0, TestHost::default(), seed % 4 != 0);
        for _ in 0..500 {
            let before = translator.governor.translated;
            if before > 20_000 {
                break;
            }
            // SAFETY: no step is running.
            let steps = match unsafe { translator.run() } {
                Next::Interpret(steps) => steps,
                Next::Learn(lesson) => unsafe { translator.learn(lesson) },
            };
            let (done, steps) = (translator.governor.translated - before, steps.min(50));
            plain.run(done);
            let differing = tested.bytes().iter().zip(plain.bytes()).position(|(a, b)| a != b);
            assert_eq!(differing, None, "seed {seed}");
            [&mut tested, &mut plain].into_iter().for_each(|it| it.run(steps));
            (translated, interpreted) = (translated + done.min(1000), interpreted + steps);
        }
    }
    assert!(2 * translated > interpreted, "only {translated} steps against {interpreted}");
}
