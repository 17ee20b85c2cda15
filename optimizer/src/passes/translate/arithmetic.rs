//! Builds LLVM's integer operations, at any width up to 64 bits, from the few that a step has.
//!
//! Where LLVM's result is poison, any will do. `shim/semantics.cpp` has defined all that matter.

use super::lower::Lowering;
use crate::llvm::{Opcode, Predicate, Value};
use tweto_protocol::steps::Operand::{self, Number};
use tweto_protocol::steps::Operator::{self, *};
use tweto_protocol::steps::{Op, Width};

fn width(bits: u32) -> Width {
    if bits <= 32 { Width::W32 } else { Width::W64 }
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Lowering<'_, '_, '_> {
    pub fn compute(
        &mut self,
        operator: Operator,
        width: Width,
        left: Operand,
        right: Operand,
    ) -> Operand {
        if let (Add, Number(0)) | (Multiply, Number(1)) = (operator, right) {
            return left;
        }
        let to = self.temporary();
        self.push(Op::Compute { to, operator, width, left, right });
        Operand::Register(to)
    }

    fn wide(&mut self, operator: Operator, left: Operand, right: u64) -> Operand {
        self.compute(operator, Width::W64, left, Number(right))
    }

    fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        let to = self.temporary();
        self.push(Op::Select { to, condition, yes, no });
        Operand::Register(to)
    }

    pub fn truncate(&mut self, value: Operand, bits: u32) -> Operand {
        if bits == 64 { value } else { self.wide(And, value, mask(bits)) }
    }

    /// Extends the sign of so many `bits` to 64.
    pub fn extend(&mut self, value: Operand, bits: u32) -> Operand {
        match bits {
            64 => value,
            8 | 16 | 32 => self.wide(Extend, value, bits.into()),
            _ => {
                let high = self.wide(ShiftLeft, value, (64 - bits).into());
                self.wide(SignedShiftRight, high, (64 - bits).into())
            }
        }
    }

    /// An operation on values of so many `bits`.
    fn narrow(&mut self, operator: Operator, bits: u32, [left, right]: [Operand; 2]) -> Operand {
        if bits == width(bits).bits() {
            return self.compute(operator, width(bits), left, right);
        }
        let result = match operator {
            SignedShiftRight => {
                let left = self.extend(left, bits);
                self.compute(operator, Width::W64, left, right)
            }
            SignedDivide | SignedRemainder | SignedBelow | SignedAtMost => {
                let [left, right] = [left, right].map(|it| self.extend(it, bits));
                self.compute(operator, Width::W64, left, right)
            }
            _ => self.compute(operator, width(bits), left, right),
        };
        let fits = matches!(operator, And | Or | Xor | ShiftRight) || operator.opposite().is_some();
        if fits { result } else { self.truncate(result, bits) }
    }

    pub fn arithmetic(&mut self, instruction: Value) -> Option<Operand> {
        use Opcode::*;
        let operands = instruction.operands().map(|it| self.operand(it));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let (&first, bits) = (operands.first()?, instruction.ty().scalar_bits()?);
        let from = instruction.operand(0).ty().scalar_bits()?;
        let operator = match instruction.opcode()? {
            LLVMZExt | LLVMFreeze | LLVMBitCast | LLVMIntToPtr => return Some(first),
            LLVMTrunc | LLVMPtrToInt => return Some(self.truncate(first, bits)),
            LLVMSExt => {
                let extended = self.extend(first, from);
                return Some(self.truncate(extended, bits));
            }
            // LLVM writes `a && b` and `a || b` so.
            LLVMSelect => {
                return Some(match operands[1..] {
                    [other, Number(0)] if bits == 1 => self.narrow(And, 1, [first, other]),
                    [Number(1), other] if bits == 1 => self.narrow(Or, 1, [first, other]),
                    _ => self.select(first, operands[1], operands[2]),
                });
            }
            LLVMICmp => {
                return Some(self.compare(instruction.predicate(), from, first, operands[1]));
            }
            LLVMAdd => Add,
            LLVMSub => Subtract,
            LLVMMul => Multiply,
            LLVMAnd => And,
            LLVMOr => Or,
            LLVMXor => Xor,
            LLVMShl => ShiftLeft,
            LLVMLShr => ShiftRight,
            LLVMAShr => SignedShiftRight,
            LLVMUDiv => Divide,
            LLVMURem => Remainder,
            // A narrow division that overflows would trap, and a wider one does not.
            LLVMSDiv | LLVMSRem if bits < 32 && operands[1] == Number(mask(bits)) => return None,
            LLVMSDiv | LLVMSRem if bits < 32 && !matches!(operands[1], Number(_)) => return None,
            LLVMSDiv => SignedDivide,
            LLVMSRem => SignedRemainder,
            _ => return None,
        };
        Some(self.narrow(operator, bits, [first, operands[1]]))
    }

    fn compare(
        &mut self,
        predicate: Predicate,
        bits: u32,
        left: Operand,
        right: Operand,
    ) -> Operand {
        use Predicate::*;
        let (operator, operands) = match predicate {
            LLVMIntEQ => (Equal, [left, right]),
            LLVMIntNE => (Unequal, [left, right]),
            LLVMIntULT => (Below, [left, right]),
            LLVMIntULE => (AtMost, [left, right]),
            LLVMIntUGT => (Below, [right, left]),
            LLVMIntUGE => (AtMost, [right, left]),
            LLVMIntSLT => (SignedBelow, [left, right]),
            LLVMIntSLE => (SignedAtMost, [left, right]),
            LLVMIntSGT => (SignedBelow, [right, left]),
            LLVMIntSGE => (SignedAtMost, [right, left]),
        };
        self.narrow(operator, bits, operands)
    }

    /// Returns each field of the result. `name` is what follows `llvm.`.
    pub fn arithmetic_intrinsic(&mut self, name: &str, call: Value) -> Option<Vec<Operand>> {
        let (&argument, (kind, rest)) = (call.arguments().first()?, name.split_once('.')?);
        let (first, bits) = (self.operand(argument)?, argument.ty().scalar_bits()?);
        if kind == "expect" || rest.starts_with("annotation") {
            return Some(vec![first]);
        }
        let all = call.arguments().into_iter().map(|it| self.operand(it));
        let all = all.collect::<Option<Vec<_>>>()?;
        let (both, length) = ([first, *all.get(1).unwrap_or(&first)], Number(bits.into()));
        let result = match kind {
            "umin" | "umax" | "smin" | "smax" => {
                let below = if kind.starts_with('u') { Below } else { SignedBelow };
                let (is_below, is_max) = (self.narrow(below, bits, both), kind.ends_with("max"));
                self.select(is_below, both[usize::from(is_max)], both[usize::from(!is_max)])
            }
            "abs" => {
                let is_negative = self.narrow(SignedBelow, bits, [first, Number(0)]);
                let negated = self.narrow(Subtract, bits, [Number(0), first]);
                self.select(is_negative, negated, first)
            }
            "bswap" => {
                let reversed = self.compute(ReverseBytes, width(bits), first, Number(0));
                self.wide(ShiftRight, reversed, (width(bits).bits() - bits).into())
            }
            "ctlz" | "cttz" => {
                let is_zero = self.wide(Equal, first, 0);
                let nonzero = self.select(is_zero, Number(1), first);
                let mut count =
                    self.wide(if kind == "ctlz" { HighestBit } else { LowestBit }, nonzero, 0);
                if kind == "ctlz" {
                    count = self.narrow(Subtract, 64, [Number((bits - 1).into()), count]);
                }
                self.select(is_zero, length, count)
            }
            "ctpop" => (0..6).fold(first, |sums, level| {
                let (shift, mask) = (1 << level, u64::MAX / ((1 << (1 << level)) + 1));
                let high = self.wide(ShiftRight, sums, shift);
                let halves = [sums, high].map(|it| self.wide(And, it, mask));
                self.narrow(Add, 64, halves)
            }),
            "fshl" | "fshr" => {
                let count = self.narrow(Remainder, 64, [all[2], length]);
                let rest = self.narrow(Subtract, 64, [length, count]);
                let [up, down] = if kind == "fshl" { [count, rest] } else { [rest, count] };
                let high = self.narrow(ShiftLeft, bits, [first, up]);
                let low = self.narrow(ShiftRight, bits, [both[1], down]);
                let (joined, is_zero) =
                    (self.narrow(Or, bits, [high, low]), self.wide(Equal, count, 0));
                self.select(is_zero, both[usize::from(kind == "fshr")], joined)
            }
            "uadd" | "usub" | "sadd" | "ssub" => {
                let [result, overflows] = self.with_overflow(kind, bits, both);
                match (kind, rest.starts_with("sat")) {
                    (_, false) => return Some(vec![result, overflows]),
                    ("uadd", _) => self.select(overflows, Number(mask(bits)), result),
                    ("usub", _) => self.select(overflows, Number(0), result),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(vec![result])
    }

    fn with_overflow(
        &mut self,
        kind: &str,
        bits: u32,
        [left, right]: [Operand; 2],
    ) -> [Operand; 2] {
        let operator = if kind.ends_with("add") { Add } else { Subtract };
        let result = self.narrow(operator, bits, [left, right]);
        let overflows = match kind {
            "uadd" => self.narrow(Below, bits, [result, left]),
            "usub" => self.narrow(Below, bits, [left, right]),
            // The result must move from `left` in the direction that the sign of `right` says.
            _ => {
                let order = if operator == Add { [result, left] } else { [left, result] };
                let tests =
                    [order, [right, Number(0)]].map(|it| self.narrow(SignedBelow, bits, it));
                self.narrow(Xor, 1, tests)
            }
        };
        [result, overflows]
    }
}
