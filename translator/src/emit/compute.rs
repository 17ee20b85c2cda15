//! The machine code of each operator.

use super::Emitter;
use super::x86::{Arithmetic, Condition, Operand, RAX, RCX, RDX, Register, immediate};
use crate::trace::graph::{Node, Term};
use tweto_protocol::steps::{Operator, Width};

impl Emitter<'_> {
    pub(super) fn compute(
        &mut self,
        position: usize,
        operator: Operator,
        width: Width,
        [left, right]: [Term; 2],
    ) -> Option<()> {
        use Operator::*;
        let first = if let Term::Node(node) = left { Some(node) } else { None };
        let to = self.registers.assign(&mut self.code, position, first)?;
        let (size, target) = (width.bits() as u8 / 8, Operand::Register(to));
        let arithmetic = match operator {
            Add => Some(Arithmetic::Add),
            Subtract => Some(Arithmetic::Subtract),
            And => Some(Arithmetic::And),
            Or => Some(Arithmetic::Or),
            Xor => Some(Arithmetic::Xor),
            _ => None,
        };
        match (operator, right, arithmetic) {
            (Add, Term::Number(bits), _) => {
                let from = self.operand(left, to);
                self.add(size, to, from, bits);
            }
            (And, Term::Number(mask @ (0xff | 0xffff | 0xffff_ffff)), _) => {
                let from = self.operand(left, to);
                self.code.load(mask.count_ones() as u8 / 8, to, from);
            }
            (_, Term::Number(bits), Some(kind)) => {
                self.copy(to, left);
                self.code.with_number(size, kind, target, bits);
            }
            (_, Term::Node(node), Some(kind)) => {
                self.copy(to, left);
                self.code.arithmetic(size, kind, to, self.registers.home(node));
            }
            (Multiply, ..) => {
                self.copy(to, left);
                let factor = self.operand(right, RCX);
                self.code.instruction(size, &[0x0f, 0xaf], to, factor);
            }
            (ShiftLeft | ShiftRight | SignedShiftRight, ..) => {
                let kind = [(ShiftLeft, 4), (ShiftRight, 5), (SignedShiftRight, 7)];
                let (_, kind) = kind.into_iter().find(|it| it.0 == operator)?;
                self.copy(to, left);
                if let Term::Number(count) = right {
                    self.code.instruction(size, &[0xc1], kind, target);
                    self.code.put(&[count as u8]);
                } else {
                    self.copy(RCX, right);
                    self.code.instruction(size, &[0xd3], kind, target);
                }
            }
            (Divide | Remainder | SignedDivide | SignedRemainder, ..) => {
                self.divide(operator, size, [left, right]);
                self.code.load(8, to, Operand::Register(RAX));
            }
            (Extend, Term::Number(bits), _) => {
                let from = self.operand(left, to);
                match bits {
                    8 => self.code.instruction(8, &[0x0f, 0xbe], to, from),
                    16 => self.code.instruction(8, &[0x0f, 0xbf], to, from),
                    _ => self.code.instruction(8, &[0x63], to, from),
                }
                if width == Width::W32 {
                    self.code.load(4, to, target);
                }
            }
            (ReverseBytes, ..) => {
                self.copy(to, left);
                self.code.short(size, &[0x0f, 0xc8], to);
            }
            (HighestBit | LowestBit, ..) => {
                let from = self.operand(left, to);
                let opcode = if operator == HighestBit { 0xbd } else { 0xbc };
                self.code.instruction(size, &[0x0f, opcode], to, from);
            }
            _ => {
                let [holds, _] = self.compare(operator, width, (left, 0), right);
                self.code.instruction(4, &[0x0f, 0x90 | holds as u8], 0, Operand::Register(RAX));
                self.code.load(1, to, Operand::Register(RAX));
            }
        }
        Some(())
    }

    pub(super) fn select(
        &mut self,
        position: usize,
        condition: Node,
        both: [Term; 2],
    ) -> Option<()> {
        let to = self.registers.assign(&mut self.code, position, None)?;
        self.copy(to, both[1]);
        let yes = self.operand(both[0], RCX);
        self.code.with_number(4, Arithmetic::Compare, self.registers.home(condition), 0);
        self.code.instruction(8, &[0x0f, 0x40 | Condition::Unequal as u8], to, yes);
        Some(())
    }

    /// Returns the condition under which it holds, and the one under which it does not.
    pub(super) fn compare(
        &mut self,
        operator: Operator,
        width: Width,
        (left, offset): (Term, u64),
        right: Term,
    ) -> [Condition; 2] {
        let (size, mut left) = (width.bits() as u8 / 8, self.in_register(left, RAX));
        if offset != 0 {
            self.add(size, RAX, Operand::Register(left), offset);
            left = RAX;
        }
        match right {
            Term::Number(bits) => {
                self.code.with_number(size, Arithmetic::Compare, Operand::Register(left), bits);
            }
            Term::Node(node) => {
                self.code.arithmetic(size, Arithmetic::Compare, left, self.registers.home(node));
            }
        }
        match operator {
            Operator::Equal => [Condition::Equal, Condition::Unequal],
            Operator::Unequal => [Condition::Unequal, Condition::Equal],
            Operator::Below => [Condition::Below, Condition::AtLeast],
            Operator::AtMost => [Condition::AtMost, Condition::Above],
            Operator::SignedBelow => [Condition::SignedBelow, Condition::SignedAtLeast],
            Operator::SignedAtMost => [Condition::SignedAtMost, Condition::SignedAbove],
            _ => unreachable!("{operator:?} is no comparison"),
        }
    }

    /// Leaves the result in rax.
    fn divide(&mut self, operator: Operator, size: u8, [left, right]: [Term; 2]) {
        use Operator::*;
        self.copy(RAX, left);
        self.copy(RCX, right);
        self.code.short(4, &[0x50], RDX);
        let is_signed = matches!(operator, SignedDivide | SignedRemainder);
        match (is_signed, size) {
            (true, 8) => self.code.put(&[0x48, 0x99]),
            (true, _) => self.code.put(&[0x99]),
            (false, _) => self.code.set(RDX, 0),
        }
        self.code.instruction(size, &[0xf7], 6 + u8::from(is_signed), Operand::Register(RCX));
        if matches!(operator, Remainder | SignedRemainder) {
            self.code.load(8, RAX, Operand::Register(RDX));
        }
        self.code.short(4, &[0x58], RDX);
    }

    pub(super) fn add(&mut self, size: u8, to: Register, from: Operand, bits: u64) {
        if let (Operand::Register(base), Some(number)) = (from, immediate(size, bits)) {
            return self.code.address_of(size, to, Operand::Memory(base, None, number));
        }
        self.code.load(size, to, from);
        self.code.with_number(size, Arithmetic::Add, Operand::Register(to), bits);
    }

    fn copy(&mut self, to: Register, term: Term) {
        let from = self.operand(term, to);
        if from != Operand::Register(to) {
            self.code.load(8, to, from);
        }
    }

    /// A number goes into `spare`.
    fn operand(&mut self, term: Term, spare: Register) -> Operand {
        match term {
            Term::Node(node) => self.registers.home(node),
            Term::Number(bits) => {
                self.code.set(spare, bits);
                Operand::Register(spare)
            }
        }
    }

    pub(super) fn in_register(&mut self, term: Term, spare: Register) -> Register {
        match self.operand(term, spare) {
            Operand::Register(register) => register,
            slot => {
                self.code.load(8, spare, slot);
                spare
            }
        }
    }
}
