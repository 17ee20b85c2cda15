//! Recognises, in machine code, a function that does nothing but read memory and return.
//!
//! Such a function cannot change the kernel, and calling it once more has no effect. Nothing else is
//! concluded: on x86-64 a plain load may be an acquiring one, so LLVM and watched code still take
//! the call for an unknown one. The translator has such loads, so it can follow the simplest getters.

use crate::world::World;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use tweto_protocol::{Address, Span};

/// The attribute on the declaration of such a function.
pub(crate) const GETTER: &str = "tweto-getter";
/// In bytes.
const LONGEST: u64 = 48;
/// A call need not preserve these.
const SCRATCH: [Register; 6] =
    [Register::RAX, Register::RCX, Register::RDX, Register::RSI, Register::RDI, Register::ZMM0];

/// What the simplest getters return: a field of their first argument, or whether that is not zero.
#[derive(Debug, PartialEq)]
pub(crate) struct Field {
    pub offset: u64,
    pub size: u8,
    pub is_tested: bool,
}

fn code_at(world: &World, address: Address) -> Option<Vec<u8>> {
    let code = world.image(address)?.code.iter().find(|code| code.contains(address))?;
    world.memory.bytes(Span { start: address, end: code.end.min(address + LONGEST) })
}

pub(crate) fn field_at(world: &World, address: Address) -> Option<Field> {
    field(&code_at(world, address)?).filter(|_| is_at(world, address))
}

fn field(code: &[u8]) -> Option<Field> {
    use Mnemonic::*;
    let all = Decoder::new(64, code, DecoderOptions::NONE).into_iter();
    let mut all = all.filter(|it| !matches!(it.mnemonic(), Endbr64 | Nop));
    let (load, rest) = (all.next()?, Vec::from_iter(all.take_while(|it| it.mnemonic() != Ret)));
    let size = load.memory_size().size();
    let is_load = matches!(load.mnemonic(), Mov | Movzx)
        && matches!(load.op0_register(), Register::EAX | Register::RAX)
        && load.op1_kind() == OpKind::Memory
        && (load.memory_base(), load.memory_index()) == (Register::RDI, Register::None)
        && !load.has_segment_prefix();
    let is_result = |it: Register| {
        it.full_register() == Register::RAX && it != Register::AH && it.size() == size
    };
    let is_tested = matches!(rest[..], [test, set] if test.mnemonic() == Test
        && [test.op0_register(), test.op1_register()].into_iter().all(is_result)
        && (set.mnemonic(), set.op0_register()) == (Setne, Register::AL));
    let offset = load.memory_displacement64();
    (is_load && (is_tested || rest.is_empty())).then_some(Field {
        offset,
        size: size as u8,
        is_tested,
    })
}

pub(crate) fn is_at(world: &World, address: Address) -> bool {
    let evidence = code_at(world, address).and_then(|code| evidence(&code));
    for &[start, end] in evidence.iter().flatten() {
        world.rely_on_bytes(Span { start: address + start, end: address + end });
    }
    evidence.is_some()
}

/// If `code` is a getter's, the ranges of it that make it one. That is all but the distances to
/// variables, which change from one build to the next.
fn evidence(code: &[u8]) -> Option<Vec<[u64; 2]>> {
    let (mut decoder, mut ranges) = (Decoder::new(64, code, DecoderOptions::NONE), Vec::new());
    let mut start = 0;
    loop {
        let instruction = decoder.decode();
        if instruction.is_ip_rel_memory_operand() {
            let offset = decoder.get_constant_offsets(&instruction).displacement_offset();
            let distance = instruction.ip() + offset as u64;
            ranges.push([std::mem::replace(&mut start, distance + 4), distance]);
        }
        if !only_reads(&instruction) {
            ranges.push([start, instruction.next_ip()]);
            let returns = instruction.mnemonic() == Mnemonic::Ret && instruction.op_count() == 0;
            return returns.then_some(ranges);
        }
    }
}

fn only_reads(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    match instruction.mnemonic() {
        Endbr64 | Nop | Test | Cmp => true,
        // These write nothing but flags and their first operand.
        Mov | Movzx | Movsx | Movsxd | Movd | Movq | Movss | Movsd | Lea | And | Or | Xor | Add
        | Sub | Shl | Shr | Sar | Sete | Setne | Seta | Setae | Setb | Setbe | Setg | Setge
        | Setl | Setle => {
            instruction.op0_kind() == OpKind::Register
                && SCRATCH.contains(&instruction.op0_register().full_register())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_straight_reading_code_is_a_getter() {
        let cases: [(&str, &[u8], bool); 13] = [
            ("probe, load", b"\x3e\x0f\x1f\x05\x10\x00\x00\x00\x48\x8b\x47\x08\xc3", true),
            ("movzbl, test, setne", b"\x0f\xb6\x47\x28\x84\xc0\x0f\x95\xc0\xc3", true),
            ("endbr64, load", b"\xf3\x0f\x1e\xfa\x48\x8b\x47\x08\xc3", true),
            ("load a global", b"\x8b\x05\x10\x00\x00\x00\xc3", true),
            ("store", b"\x89\x37\xc3", false),
            ("indexed store", b"\x89\x14\xb7\xc3", false),
            ("add to memory", b"\x83\x07\x01\xc3", false),
            ("cmpxchg", b"\x0f\xb1\x37\xc3", false),
            ("string move", b"\xa4\xc3", false),
            ("move the stack", b"\x48\x89\xfc\xc3", false),
            ("system call", b"\xb8\x27\x00\x00\x00\x0f\x05\xc3", false),
            ("jump", b"\xff\x25\x00\x00\x00\x00\xc3", false),
            ("no return", b"\x8b\x07", false),
        ];
        for (name, code, expected) in cases {
            assert_eq!(evidence(code).is_some(), expected, "{name}");
        }
        assert_eq!(evidence(cases[0].1), Some(vec![[0, 4], [8, 13]]));
    }

    #[test]
    fn a_field_is_one_load_from_the_first_argument() {
        let found = |offset, size, is_tested| Some(Field { offset, size, is_tested });
        let cases: [(&str, &[u8], _); 7] = [
            ("endbr64, load", b"\xf3\x0f\x1e\xfa\x48\x8b\x47\x08\xc3", found(8, 8, false)),
            (
                "movzbl, test, setne",
                b"\x0f\xb6\x47\x28\x84\xc0\x0f\x95\xc0\xc3",
                found(40, 1, true),
            ),
            ("sete", b"\x0f\xb6\x47\x28\x84\xc0\x0f\x94\xc0\xc3", None),
            ("test one byte of four", b"\x8b\x47\x28\x84\xc0\x0f\x95\xc0\xc3", None),
            ("second argument", b"\x8b\x06\xc3", None),
            ("indexed", b"\x8b\x04\xb7\xc3", None),
            ("sign extension", b"\x0f\xbe\x07\xc3", None),
        ];
        for (name, code, expected) in cases {
            assert_eq!(field(code), expected, "{name}");
        }
    }
}
