//! Encodes the few forms of x86-64 that traces need.

pub(super) type Register = u8;
pub(super) const RAX: Register = 0;
pub(super) const RCX: Register = 1;
pub(super) const RDX: Register = 2;
pub(super) const RBX: Register = 3;
pub(super) const RSP: Register = 4;
pub(super) const RBP: Register = 5;
pub(super) const RSI: Register = 6;
pub(super) const RDI: Register = 7;

/// A register or memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operand {
    Register(Register),
    /// A base, an index and a displacement.
    Memory(Register, Option<Register>, i32),
    /// Memory near the code, for an instruction with no immediate.
    At(u64),
}

/// Each has its number in the encoding.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Condition {
    Below = 2,
    AtLeast = 3,
    Equal = 4,
    Unequal = 5,
    AtMost = 6,
    Above = 7,
    NotNegative = 9,
    SignedBelow = 12,
    SignedAtLeast = 13,
    SignedAtMost = 14,
    SignedAbove = 15,
}

/// The immediate for `bits`, in an operation on so many bytes.
pub(super) fn immediate(size: u8, bits: u64) -> Option<i32> {
    if size == 8 { (bits as i64).try_into().ok() } else { Some(bits as i32) }
}

/// Code that is to lie at `origin`. A `size` is that of the operands, in bytes.
pub(super) struct Assembler {
    pub origin: u64,
    pub bytes: Vec<u8>,
}

impl Assembler {
    pub fn at(origin: u64) -> Assembler {
        Assembler { origin, bytes: Vec::with_capacity(1024) }
    }

    pub fn here(&self) -> u64 {
        self.origin + self.bytes.len() as u64
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An instruction with a ModRM byte. `register` may be a part of the opcode instead.
    pub fn instruction(&mut self, size: u8, opcode: &[u8], register: Register, operand: Operand) {
        let (base, index) = match operand {
            Operand::Register(register) => (register, None),
            Operand::Memory(base, index, _) => (base, index),
            Operand::At(_) => (RBP, None),
        };
        if size == 2 {
            self.put(&[0x66]);
        }
        let high = |register: Register| register >> 3;
        let rex = u8::from(size == 8) << 3
            | high(register) << 2
            | index.map_or(0, high) << 1
            | high(base);
        // Without this prefix, four of the byte registers would be others.
        if rex != 0 || size == 1 {
            self.put(&[0x40 | rex]);
        }
        self.put(opcode);
        let fields = |top: u8, middle: u8, low: u8| top << 6 | (middle & 7) << 3 | low & 7;
        match operand {
            Operand::Register(_) => self.put(&[fields(3, register, base)]),
            Operand::At(address) => {
                self.put(&[fields(0, register, RBP)]);
                self.distance_to(address);
            }
            Operand::Memory(_, _, displacement) => {
                let is_short = i8::try_from(displacement).is_ok();
                let mode = if is_short { 1 } else { 2 };
                match index.or(Some(RSP).filter(|_| base & 7 == RSP)) {
                    Some(index) => self.put(&[fields(mode, register, RSP), fields(0, index, base)]),
                    None => self.put(&[fields(mode, register, base)]),
                }
                self.put(&displacement.to_le_bytes()[..if is_short { 1 } else { 4 }]);
            }
        }
    }

    /// Returns where the distance lies.
    fn distance_to(&mut self, target: u64) -> u64 {
        let place = self.here();
        self.put(&(target.wrapping_sub(place + 4) as u32).to_le_bytes());
        place
    }

    /// Both kinds of jump return where their distance lies, for a later change.
    pub fn jump(&mut self, target: u64) -> u64 {
        self.put(&[0xe9]);
        self.distance_to(target)
    }

    pub fn jump_if(&mut self, condition: Condition, target: u64) -> u64 {
        self.put(&[0x0f, 0x80 | condition as u8]);
        self.distance_to(target)
    }

    pub fn jump_to(&mut self, register: Register) {
        self.instruction(4, &[0xff], 4, Operand::Register(register));
    }

    /// An instruction whose opcode ends in its register.
    pub fn short(&mut self, size: u8, opcode: &[u8], register: Register) {
        let rex = u8::from(size == 8) << 3 | register >> 3;
        self.bytes.extend(Some(0x40 | rex).filter(|_| rex != 0));
        self.put(opcode);
        self.bytes.last_mut().into_iter().for_each(|last| *last |= register & 7);
    }

    /// Leaves the flags alone.
    pub fn set(&mut self, register: Register, bits: u64) {
        let size = if bits >> 32 == 0 { 4 } else { 8 };
        self.short(size, &[0xb8], register);
        self.put(&bits.to_le_bytes()[..size.into()]);
    }

    /// Extends with zeros.
    pub fn load(&mut self, size: u8, to: Register, from: Operand) {
        match size {
            1 => self.instruction(1, &[0x0f, 0xb6], to, from),
            2 => self.instruction(4, &[0x0f, 0xb7], to, from),
            _ => self.instruction(size, &[0x8b], to, from),
        }
    }

    pub fn store(&mut self, size: u8, to: Operand, from: Register) {
        self.instruction(size, &[if size == 1 { 0x88 } else { 0x89 }], from, to);
    }

    /// Uses rcx for a number that is too large, as `with_number` does.
    pub fn store_number(&mut self, size: u8, to: Operand, bits: u64) {
        let Some(number) = immediate(size, bits) else {
            self.set(RCX, bits);
            return self.store(size, to, RCX);
        };
        self.instruction(size, &[if size == 1 { 0xc6 } else { 0xc7 }], 0, to);
        self.put(&number.to_le_bytes()[..size.min(4).into()]);
    }

    pub fn arithmetic(&mut self, size: u8, kind: Arithmetic, to: Register, from: Operand) {
        self.instruction(size, &[(kind as u8) << 3 | 3], to, from);
    }

    pub fn with_number(&mut self, size: u8, kind: Arithmetic, to: Operand, bits: u64) {
        let Some(number) = immediate(size, bits) else {
            self.set(RCX, bits);
            return self.instruction(size, &[(kind as u8) << 3 | 1], RCX, to);
        };
        let (opcode, length) = match size {
            1 => (0x80, 1),
            _ if i8::try_from(number).is_ok() => (0x83, 1),
            _ => (0x81, size.min(4)),
        };
        self.instruction(size, &[opcode], kind as u8, to);
        self.put(&number.to_le_bytes()[..length.into()]);
    }

    pub fn address_of(&mut self, size: u8, to: Register, memory: Operand) {
        self.instruction(size, &[0x8d], to, memory);
    }
}
