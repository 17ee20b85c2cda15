//! Recognises, in machine code, a function that does nothing but read memory and return.
//!
//! Such a function cannot change the kernel, and calling it once more has no effect. Nothing else is
//! concluded: on x86-64 a plain load may be an acquiring one, so LLVM and watched code still take
//! the call for an unknown one.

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

pub(crate) fn is_at(world: &World, address: Address) -> bool {
    let segment = world.image(address).and_then(|i| i.code.iter().find(|c| c.contains(address)));
    let span = segment.map(|code| Span { start: address, end: code.end.min(address + LONGEST) });
    let evidence = span.and_then(|span| evidence(&world.memory.bytes(span)?));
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
}
