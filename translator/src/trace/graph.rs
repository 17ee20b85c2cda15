//! The instructions of a trace, which are simplified as they are added.
//!
//! Each value has the bits that it has in this run, so the tracer always knows which way to go. A
//! value without a node has those bits in every run of the trace.

use rustc_hash::FxHashMap;
use tweto_protocol::steps::{Operator, Width};

pub(crate) type Node = u32;

/// What a value was computed from, as a set of these bits. It only guides guesses.
pub(crate) type Origin = u8;
pub(crate) const FROM_COUNTER: Origin = 1;
pub(crate) const FROM_CODE: Origin = 2;
/// From a guest's register or memory, as opposed to bookkeeping.
pub(crate) const FROM_GUEST: Origin = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub bits: u64,
    pub node: Option<Node>,
    pub origin: Origin,
}

impl From<u64> for Value {
    fn from(bits: u64) -> Value {
        Value { bits, node: None, origin: 0 }
    }
}

impl Value {
    pub fn term(self) -> Term {
        self.node.map_or(Term::Number(self.bits), Term::Node)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Number(u64),
    Node(Node),
}

/// An address: the value of a node, if any, plus a number.
pub(crate) type Place = (Option<Node>, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Instruction {
    Load(Place, u8),
    Compute(Operator, Width, Term, Term),
    Select(Node, Term, Term),
    Store(Place, u8, Term),
    /// Unless the test passes, control leaves by the exit with this index.
    Guard(Test, usize),
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    /// From the first number up to the second, inclusive.
    Within(Node, u64, u64),
    /// The number is added to the left side.
    Compare(Operator, Width, Term, u64, Term),
    /// The bytes of the trace's expectation with this index.
    Expect(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub bits: u64,
    pub origin: Origin,
    /// By its operands and the guards so far, the value is at least `low` and at most `high`.
    pub low: u64,
    pub high: u64,
    /// The greatest value that it could have before any guard on it.
    pub ceiling: u64,
}

pub(crate) struct Graph {
    pub instructions: Vec<Instruction>,
    pub facts: Vec<Facts>,
    known: FxHashMap<Instruction, Node>,
}

impl Default for Graph {
    fn default() -> Graph {
        const USUAL: usize = 256;
        let known = FxHashMap::with_capacity_and_hasher(USUAL / 2, Default::default());
        Graph { instructions: Vec::with_capacity(USUAL), facts: Vec::with_capacity(USUAL), known }
    }
}

impl Graph {
    /// For an instruction that gives a value of at most `high`.
    pub fn add(&mut self, instruction: Instruction, bits: u64, origin: Origin, high: u64) -> Value {
        self.instructions.push(instruction);
        self.facts.push(Facts { bits, origin, low: 0, high, ceiling: high });
        Value { bits, node: Some(self.instructions.len() as Node - 1), origin }
    }

    pub fn add_effect(&mut self, instruction: Instruction) -> usize {
        self.add(instruction, 0, 0, 0);
        self.instructions.len() - 1
    }

    pub fn value(&self, term: Term) -> Value {
        match term {
            Term::Number(bits) => bits.into(),
            Term::Node(node) => {
                let Facts { bits, origin, .. } = self.facts[node as usize];
                Value { bits, node: Some(node), origin }
            }
        }
    }

    pub fn range(&self, value: Value) -> (u64, u64) {
        let facts = value.node.map(|node| &self.facts[node as usize]);
        facts.map_or((value.bits, value.bits), |facts| (facts.low, facts.high))
    }

    /// Drops the node if guards have left it only one value.
    pub fn settled(&self, value: Value) -> Value {
        let (low, high) = self.range(value);
        Value { node: value.node.filter(|_| low != high), ..value }
    }

    pub fn instruction(&self, value: Value) -> Option<Instruction> {
        value.node.map(|node| self.instructions[node as usize])
    }

    /// The operator of `value`, its width and its operands.
    pub fn parts(&self, value: Value) -> Option<(Operator, Width, [Value; 2])> {
        let Instruction::Compute(operator, width, left, right) = self.instruction(value)? else {
            return None;
        };
        Some((operator, width, [left, right].map(|term| self.value(term))))
    }

    /// The left operand and the number, if `value` is such an operation on a number.
    fn with_number(&self, value: Value, wanted: Operator) -> Option<(Width, Value, u64)> {
        let (operator, width, [left, right]) = self.parts(value)?;
        (operator == wanted && right.node.is_none()).then_some((width, left, right.bits))
    }

    /// `value` as another, plus a number, in this `width`.
    pub fn split(&self, value: Value, width: Width) -> (Value, u64) {
        match self.with_number(value, Operator::Add) {
            Some((own, left, number)) if own == width => (left, number),
            _ if value.node.is_none() => (0.into(), value.bits),
            _ => (value, 0),
        }
    }

    pub fn place(&self, address: Value) -> Place {
        let (base, offset) = self.split(address, Width::W64);
        (base.node, offset)
    }

    /// The operation must not trap.
    pub fn compute(&mut self, operator: Operator, width: Width, operands: [Value; 2]) -> Value {
        use Operator::*;
        let [mut left, mut right] = operands.map(|operand| self.settled(operand));
        let bits = operator.apply(width, left.bits, right.bits).expect("it does not trap");
        let origin = origin(operator, [left, right]);
        if left.node.is_none() && right.node.is_none() {
            return Value { bits, node: None, origin };
        }
        if left.node.is_none()
            && matches!(operator, Add | Multiply | And | Or | Xor | Equal | Unequal)
        {
            (left, right) = (right, left);
        }
        let value = self.simplified(operator, width, [left, right], bits).unwrap_or_else(|| {
            let high = self.ceiling(operator, width, [left, right]);
            let instruction = Instruction::Compute(operator, width, left.term(), right.term());
            self.shared(instruction, bits, origin, high)
        });
        debug_assert_eq!(value.bits, bits);
        self.settled(Value { origin, ..value })
    }

    pub fn wide(&mut self, operator: Operator, left: Value, right: u64) -> Value {
        self.compute(operator, Width::W64, [left, right.into()])
    }

    pub fn select(&mut self, condition: Value, choices: [Value; 2]) -> Value {
        let [yes, no] = choices.map(|choice| self.settled(choice));
        let chosen = if condition.bits != 0 { yes } else { no };
        let Some(node) = self.settled(condition).node.filter(|_| yes.term() != no.term()) else {
            return chosen;
        };
        let high = self.range(yes).1.max(self.range(no).1);
        let origin = condition.origin | yes.origin | no.origin;
        self.shared(Instruction::Select(node, yes.term(), no.term()), chosen.bits, origin, high)
    }

    fn shared(&mut self, instruction: Instruction, bits: u64, origin: Origin, high: u64) -> Value {
        let next = self.instructions.len() as Node;
        match *self.known.entry(instruction).or_insert(next) {
            node if node == next => self.add(instruction, bits, origin, high),
            node => Value { bits, node: Some(node), origin },
        }
    }

    fn simplified(
        &mut self,
        operator: Operator,
        width: Width,
        [left, right]: [Value; 2],
        bits: u64,
    ) -> Option<Value> {
        use Operator::*;
        let number = right.node.is_none().then_some(right.bits);
        let ((least, most), (right_least, right_most)) = (self.range(left), self.range(right));
        let are_apart = most < right_least || right_most < least;
        Some(match (operator, number) {
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight | SignedShiftRight, Some(0)) => {
                left
            }
            (Multiply | Divide, Some(1)) => left,
            (Multiply | And, Some(0)) => bits.into(),
            (And, Some(mask)) if !mask & filled(most) == 0 => left,
            (And, Some(mask)) => self.masked(width, left, mask)?,
            (Multiply, Some(factor)) if factor.is_power_of_two() => {
                self.compute(ShiftLeft, width, [left, u64::from(factor.ilog2()).into()])
            }
            (Divide, Some(divisor)) if divisor.is_power_of_two() => {
                self.compute(ShiftRight, width, [left, u64::from(divisor.ilog2()).into()])
            }
            (Remainder, Some(divisor)) if divisor.is_power_of_two() => {
                self.compute(And, width, [left, (divisor - 1).into()])
            }
            (Extend, Some(from)) if most >> (from - 1) == 0 => left,
            (Add | Subtract, _) => self.sum(operator, width, [left, right])?,
            (Equal | Unequal, _) if are_apart || left.node == right.node => bits.into(),
            (Below, _) if most < right_least || least >= right_most => bits.into(),
            (AtMost, _) if most <= right_least || least > right_most => bits.into(),
            (Unequal, Some(0)) | (Equal, Some(1)) if most <= 1 => left,
            (Equal, Some(0)) | (Unequal | Xor, Some(1)) => {
                let (operator, width, [left, right]) = self.parts(left)?;
                self.compute(operator.opposite()?, width, [right, left])
            }
            _ => return None,
        })
    }

    /// Drops an operation on `value` that changes only bits outside `mask`.
    fn masked(&mut self, width: Width, value: Value, mask: u64) -> Option<Value> {
        use Operator::*;
        let (operator, _, [inner, right]) =
            self.parts(value).filter(|it| it.2[1].node.is_none())?;
        let mask = match operator {
            And => mask & right.bits,
            Extend if mask >> right.bits == 0 => mask,
            Or | Xor if mask & right.bits == 0 => mask,
            _ => return None,
        };
        let width = if self.range(inner).1 > width.mask() { Width::W64 } else { width };
        Some(self.compute(And, width, [inner, mask.into()]))
    }

    /// Gathers the numbers of a sum at its end, so that a counter stays one value plus a number.
    fn sum(&mut self, operator: Operator, width: Width, operands: [Value; 2]) -> Option<Value> {
        let [(left, first), (right, second)] = operands.map(|it| self.split(it, width));
        let is_plain = second == 0 || operator == Operator::Add && right.node.is_none();
        if first == 0 && is_plain || left.node.is_none() && second == 0 {
            return (operator == Operator::Subtract && left.node == right.node).then(|| 0.into());
        }
        let number = operator.apply(width, first, second)?.into();
        let rest = self.compute(operator, width, [left, right]);
        Some(self.compute(Operator::Add, width, [rest, number]))
    }

    fn ceiling(&self, operator: Operator, width: Width, [left, right]: [Value; 2]) -> u64 {
        use Operator::*;
        let (most, other) = (self.range(left).1, self.range(right).1);
        let count = right.node.is_none().then(|| right.bits as u32 % width.bits());
        let high = match operator {
            _ if operator.opposite().is_some() => Some(1),
            Add => most.checked_add(other),
            Multiply => most.checked_mul(other),
            And => Some(most.min(other)),
            Or | Xor => Some(filled(most | other)),
            ShiftLeft => count.and_then(|count| most.checked_mul(1 << count)),
            ShiftRight => Some(most >> count.unwrap_or(0)),
            Divide | Remainder => Some(most),
            HighestBit | LowestBit => Some(63),
            _ => None,
        };
        high.unwrap_or(u64::MAX).min(width.mask())
    }
}

#[inline]
pub(crate) fn origin(operator: Operator, [left, right]: [Value; 2]) -> Origin {
    use Operator::*;
    // Where an instruction lies in a word says nothing of what it is.
    let is_shift = matches!(operator, ShiftLeft | ShiftRight | SignedShiftRight);
    left.origin | right.origin & if is_shift { FROM_GUEST } else { Origin::MAX }
}

/// With every bit set up to its highest.
fn filled(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}
