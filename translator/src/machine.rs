//! Follows a step's program, and leaves the meaning of values and of memory to a [`Domain`].

use crate::budget;
use rustc_hash::FxHashMap;
use tweto_protocol::steps::{Callee, Edge, LoadKind, Op, Operand, Operator, Program, Width};

/// The locals of a step get addresses from here on, where no memory can be.
pub(crate) const LOCALS: u64 = 1 << 62;

/// Why a step could not be followed to its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// An index into the program's reasons.
    Program(u32),
    Because(&'static str),
    /// Something that translated code takes for granted has turned out to be false.
    Mistaken,
}

/// The op that makes a load.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub identity: usize,
    pub kind: LoadKind,
}

impl Site {
    pub const OWN: Site = Site { identity: 0, kind: LoadKind::Plain };

    fn of(op: &Op, kind: LoadKind) -> Site {
        Site { identity: std::ptr::from_ref(op) as usize, kind }
    }
}

pub(crate) trait Domain {
    type Value: Copy + From<u64>;

    fn bits(value: Self::Value) -> u64;
    fn compute(
        &mut self,
        operator: Operator,
        width: Width,
        operands: [Self::Value; 2],
    ) -> Result<Self::Value, Stop>;
    fn select(&mut self, condition: Self::Value, choices: [Self::Value; 2]) -> Self::Value;
    /// The number that `value` is. The rest of the step depends on that.
    fn decide(&mut self, value: Self::Value) -> u64;
    /// The rest of the step depends only on `value` lying in this range, inclusive.
    fn decide_between(&mut self, value: Self::Value, _low: u64, _high: u64) {
        self.decide(value);
    }
    /// `size` is a power of two, here and in `store`.
    fn load(&mut self, address: Self::Value, size: u8, site: Site) -> Result<Self::Value, Stop>;
    fn store(&mut self, address: Self::Value, size: u8, value: Self::Value) -> Result<(), Stop>;
    fn forget(&mut self, _address: Self::Value, _length: u64) {}
}

pub(crate) const TRAPS: Stop = Stop::Because("a division that traps");
const TOO_LONG: Stop = Stop::Because("a step that is too long");

/// A program, with the addresses of this run.
pub struct Bound {
    pub(crate) program: Program,
    addresses: Vec<u64>,
    natives: FxHashMap<u64, u32>,
}

impl Bound {
    pub fn new(program: Program, addresses: Vec<u64>) -> Bound {
        let natives = program.natives.iter().map(|&(at, body)| (addresses[at as usize], body));
        Bound { natives: natives.collect(), program, addresses }
    }

    pub(crate) fn describe(&self, stop: Stop) -> &str {
        match stop {
            Stop::Program(index) => &self.program.reasons[index as usize],
            Stop::Because(reason) => reason,
            Stop::Mistaken => "state that keeps changing",
        }
    }
}

/// Keeps its buffers from one step to the next.
pub(crate) struct Machine<V> {
    registers: Vec<V>,
    /// Arguments, results and the values of an edge, on their way.
    passed: Vec<V>,
    ops_left: usize,
    next_local: u64,
}

impl<V> Default for Machine<V> {
    fn default() -> Self {
        Machine { registers: Vec::new(), passed: Vec::new(), ops_left: 0, next_local: LOCALS }
    }
}

impl<V: Copy + From<u64>> Machine<V> {
    pub fn step<D>(&mut self, bound: &Bound, frame: u64, domain: &mut D) -> Result<(), Stop>
    where
        D: Domain<Value = V>,
    {
        (self.ops_left, self.next_local) = (budget::OPS_IN_A_STEP, LOCALS);
        self.passed.clear();
        self.passed.push(frame.into());
        self.call(bound, 0, 0, domain)
    }

    /// The function's registers start at `base`. Its arguments, and then its results, are `passed`.
    fn call<D>(&mut self, bound: &Bound, index: u32, base: usize, on: &mut D) -> Result<(), Stop>
    where
        D: Domain<Value = V>,
    {
        let function = &bound.program.functions[index as usize];
        let top = base + function.registers as usize;
        if top > budget::REGISTERS {
            return Err(TOO_LONG);
        } else if self.registers.len() < top {
            self.registers.resize(top, 0.into());
        }
        self.registers[base..][..self.passed.len()].copy_from_slice(&self.passed);
        let value = |registers: &[V], operand: &Operand| match *operand {
            Operand::Register(register) => registers[base + register as usize],
            Operand::Number(number) => number.into(),
            Operand::Address(index) => bound.addresses[index as usize].into(),
        };
        let mut position = 0;
        loop {
            self.ops_left = self.ops_left.checked_sub(1).ok_or(TOO_LONG)?;
            let get = |operand| value(&self.registers, operand);
            let op = &function.ops[position];
            position += 1;
            let edge: Option<&Edge> = 'edge: {
                let (to, result) = match op {
                    Op::Copy { to, from } => (to, get(from)),
                    Op::Compute { to, operator, width, left, right } => {
                        (to, on.compute(*operator, *width, [get(left), get(right)])?)
                    }
                    Op::Select { to, condition, yes, no } => {
                        (to, on.select(get(condition), [get(yes), get(no)]))
                    }
                    Op::Load { to, address, size, kind } => {
                        (to, load(on, get(address), *size, Site::of(op, *kind))?)
                    }
                    Op::Local { to, size } => {
                        let start = self.next_local;
                        self.next_local += (size + 1).next_multiple_of(budget::LOCAL_ALIGNMENT);
                        (to, start.into())
                    }
                    Op::Jump(edge) => break 'edge Some(edge),
                    Op::Branch { condition, yes, no } => {
                        break 'edge Some(if on.decide(get(condition)) != 0 { yes } else { no });
                    }
                    Op::Switch { value, cases, otherwise } => {
                        break 'edge Some(choose(on, get(value), cases).unwrap_or(otherwise));
                    }
                    Op::Call { to, callee, arguments } => {
                        let callee = match callee {
                            Callee::Function(index) => *index,
                            Callee::Native(at, ty) => body(bound, on.decide(get(at)), *ty)?,
                        };
                        self.passed.clear();
                        self.passed.extend(arguments.iter().map(get));
                        self.call(bound, callee, top + budget::COST_OF_A_CALL, on)?;
                        let results = &mut self.registers[base + *to as usize..];
                        results[..self.passed.len()].copy_from_slice(&self.passed);
                        break 'edge None;
                    }
                    Op::Return(results) => {
                        self.passed.clear();
                        self.passed.extend(results.iter().map(get));
                        return Ok(());
                    }
                    Op::Stop(reason) => return Err(Stop::Program(*reason)),
                    _ => {
                        write(on, op, get)?;
                        break 'edge None;
                    }
                };
                self.registers[base + *to as usize] = result;
                None
            };
            if let Some(edge) = edge {
                self.passed.clear();
                self.passed.extend(edge.copies.iter().map(|it| value(&self.registers, &it.1)));
                for (&(to, _), &value) in edge.copies.iter().zip(&self.passed) {
                    self.registers[base + to as usize] = value;
                }
                position = function.blocks[edge.block as usize] as usize;
            }
        }
    }
}

fn choose<'c, D: Domain>(
    on: &mut D,
    value: D::Value,
    cases: &'c [(u64, Edge)],
) -> Option<&'c Edge> {
    match cases.binary_search_by_key(&D::bits(value), |case| case.0) {
        Ok(index) => {
            on.decide(value);
            Some(&cases[index].1)
        }
        // Any value between two cases goes the same way, as an address of RAM does on a bus.
        Err(index) => {
            let low = index.checked_sub(1).map_or(0, |below| cases[below].0 + 1);
            on.decide_between(value, low, cases.get(index).map_or(u64::MAX, |above| above.0 - 1));
            None
        }
    }
}

fn body(bound: &Bound, address: u64, signature: u32) -> Result<u32, Stop> {
    let fits = |&index: &u32| bound.program.functions[index as usize].signature == signature;
    let body = bound.natives.get(&address).copied().filter(fits);
    body.ok_or(Stop::Because("an indirect call of code that is cold or has no bitcode"))
}

/// The offset and the size of each part of so many bytes.
fn parts(length: u64) -> impl Iterator<Item = (u64, u8)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let size = 1 << (length - done).min(8).checked_ilog2()?;
        done += size;
        Some((done - size, size as u8))
    })
}

fn wide<D: Domain>(on: &mut D, by: Operator, left: D::Value, right: u64) -> Result<D::Value, Stop> {
    on.compute(by, Width::W64, [left, right.into()])
}

fn load<D: Domain>(on: &mut D, at: D::Value, size: u8, site: Site) -> Result<D::Value, Stop> {
    if size.is_power_of_two() {
        return on.load(at, size, site);
    }
    parts(size.into()).try_fold(0.into(), |whole, (offset, size)| {
        let address = wide(on, Operator::Add, at, offset)?;
        let part = on.load(address, size, site)?;
        let part = wide(on, Operator::ShiftLeft, part, 8 * offset)?;
        on.compute(Operator::Or, Width::W64, [whole, part])
    })
}

/// Follows one of the ops that change memory.
fn write<'o, D: Domain>(
    on: &mut D,
    op: &'o Op,
    get: impl Fn(&'o Operand) -> D::Value,
) -> Result<(), Stop> {
    let store = |on: &mut D, at, (offset, size): (u64, u8), value| {
        let address = wide(on, Operator::Add, at, offset)?;
        let value = wide(on, Operator::And, value, u64::MAX >> (64 - 8 * size))?;
        on.store(address, size, value)
    };
    let bounded = |length| Some(length).filter(|&it| it <= budget::COPIED_BYTES).ok_or(TOO_LONG);
    match op {
        Op::Store { address, size, value } if size.is_power_of_two() => {
            on.store(get(address), *size, get(value))?;
        }
        Op::Store { address, size, value } => {
            for part in parts((*size).into()) {
                let value = wide(on, Operator::ShiftRight, get(value), 8 * part.0)?;
                store(on, get(address), part, value)?;
            }
        }
        Op::Move { destination, source, length } => {
            let mut values = Vec::new();
            for part in parts(bounded(on.decide(get(length)))?) {
                let address = wide(on, Operator::Add, get(source), part.0)?;
                values.push((part, on.load(address, part.1, Site::of(op, LoadKind::Plain))?));
            }
            values.into_iter().try_for_each(|(part, it)| store(on, get(destination), part, it))?;
        }
        Op::Fill { destination, byte, length } => {
            let bytes = wide(on, Operator::Multiply, get(byte), u64::MAX / 0xff)?;
            parts(bounded(on.decide(get(length)))?)
                .try_for_each(|part| store(on, get(destination), part, bytes))?;
        }
        Op::Forget { address, length } => on.forget(get(address), *length),
        _ => unreachable!("the op does not write"),
    }
    Ok(())
}
