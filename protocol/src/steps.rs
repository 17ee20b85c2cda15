//! One round of an interpreter's loop, or *step*, in a form that the plugin can follow without LLVM.
//!
//! The optimiser writes a [`Program`] into the specialised code, and the translator reads it. The
//! loop keeps what it has in registers in a *frame* in memory, so a step is a function of memory
//! alone. A value has 64 bits, of which those beyond its own width are zero.

use serde::{Deserialize, Serialize};

/// `fn(program: *const u8, length: usize, addresses: *const u64, frame: u64, owner: u64) -> u64`:
/// runs any number of steps, and returns how many the loop is to run itself before it calls again.
/// `owner` tells apart the objects that run one loop on one stack.
pub const TRANSLATE_SYMBOL: &str = "tweto.translate";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// The function that has the loop.
    pub name: String,
    /// The first is the step. Its one parameter is the address of the frame.
    pub functions: Vec<Function>,
    /// The index of a native function's address, and that of its body here.
    pub natives: Vec<(u32, u32)>,
    pub address_count: u32,
    /// What each [`Op::Stop`] says.
    pub reasons: Vec<String>,
}

impl Program {
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn decode(bytes: &[u8]) -> Option<Program> {
        postcard::from_bytes(bytes).ok()
    }
}

/// The parameters are the first registers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// Stands for its type, since a linker may give one address to functions of different types.
    pub signature: u32,
    pub registers: u32,
    pub ops: Vec<Op>,
    /// The first op of each block.
    pub blocks: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operand {
    Register(u32),
    Number(u64),
    /// An index into the addresses that come with the program.
    Address(u32),
}

/// The way into a block. All of `copies` are read before any is written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub block: u32,
    pub copies: Vec<(u32, Operand)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Callee {
    Function(u32),
    /// The address of native code, and the signature that it must have.
    Native(Operand, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LoadKind {
    Plain,
    /// The kernel or another host thread is likely to write there.
    Changing,
    /// After it, the step must see what the host thread that wrote the value had written before.
    Acquiring,
}

/// `to` is a register, and a `size` is from one to eight bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    Copy {
        to: u32,
        from: Operand,
    },
    Compute {
        to: u32,
        operator: Operator,
        width: Width,
        left: Operand,
        right: Operand,
    },
    Select {
        to: u32,
        condition: Operand,
        yes: Operand,
        no: Operand,
    },
    Load {
        to: u32,
        address: Operand,
        size: u8,
        kind: LoadKind,
    },
    Store {
        address: Operand,
        size: u8,
        value: Operand,
    },
    Move {
        destination: Operand,
        source: Operand,
        length: Operand,
    },
    Fill {
        destination: Operand,
        byte: Operand,
        length: Operand,
    },
    /// Memory that lasts until the step ends.
    Local {
        to: u32,
        size: u64,
    },
    /// What these bytes hold no longer matters.
    Forget {
        address: Operand,
        length: u64,
    },
    /// The parts of the result go to the registers from `to` on.
    Call {
        to: u32,
        callee: Callee,
        arguments: Vec<Operand>,
    },
    Jump(Edge),
    Branch {
        condition: Operand,
        yes: Edge,
        no: Edge,
    },
    /// The cases are in order.
    Switch {
        value: Operand,
        cases: Vec<(u64, Edge)>,
        otherwise: Edge,
    },
    /// In the first function, this ends the step.
    Return(Vec<Operand>),
    /// Only the loop itself can go on from here, for the reason with this index.
    Stop(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Width {
    W32,
    W64,
}

impl Width {
    #[inline]
    pub fn bits(self) -> u32 {
        if self == Width::W32 { 32 } else { 64 }
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

/// A shift takes its count modulo the width. A comparison gives zero or one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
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
    Equal,
    Unequal,
    Below,
    AtMost,
    SignedBelow,
    SignedAtMost,
    /// Extends the sign of the lowest `right` bits, which is a number: 8, 16 or 32.
    Extend,
    /// The rest ignore `right`.
    ReverseBytes,
    /// The position of that bit. `left` is not zero.
    HighestBit,
    LowestBit,
}

impl Operator {
    /// Absent where the CPU would trap.
    #[inline]
    pub fn apply(self, width: Width, left: u64, right: u64) -> Option<u64> {
        use Operator::*;
        let extend = |value: u64, bits: u32| (value as i64) << (64 - bits) >> (64 - bits);
        let [signed_left, signed_right] = [left, right].map(|it| extend(it, width.bits()));
        let count = right as u32 % width.bits();
        let overflows = signed_right == -1 && left == 1 << (width.bits() - 1);
        let result = match self {
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            ShiftLeft => left << count,
            ShiftRight => left >> count,
            SignedShiftRight => (signed_left >> count) as u64,
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
            SignedDivide | SignedRemainder if overflows => return None,
            SignedDivide => signed_left.checked_div(signed_right)? as u64,
            SignedRemainder => signed_left.checked_rem(signed_right)? as u64,
            Equal => (left == right).into(),
            Unequal => (left != right).into(),
            Below => (left < right).into(),
            AtMost => (left <= right).into(),
            SignedBelow => (signed_left < signed_right).into(),
            SignedAtMost => (signed_left <= signed_right).into(),
            Extend => extend(left, right as u32) as u64,
            ReverseBytes => left.swap_bytes() >> (64 - width.bits()),
            HighestBit => left.checked_ilog2()?.into(),
            LowestBit => (left != 0).then(|| left.trailing_zeros())?.into(),
        };
        Some(result & width.mask())
    }

    /// For a comparison: the one that holds, with the operands swapped, when this one does not.
    pub fn opposite(self) -> Option<Operator> {
        use Operator::*;
        Some(match self {
            Equal => Unequal,
            Unequal => Equal,
            Below => AtMost,
            AtMost => Below,
            SignedBelow => SignedAtMost,
            SignedAtMost => SignedBelow,
            _ => return None,
        })
    }
}
