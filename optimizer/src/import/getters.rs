//! Recognises, in machine code, a function that does nothing but read memory and return.
//!
//! Such a function cannot change the kernel, and calling it once more has no effect. Nothing else is
//! concluded: on x86-64 a plain load may be an acquiring one, so LLVM and watched code still take
//! the call for an unknown one.

use crate::llvm::disassemble;
use crate::world::World;
use tweto_protocol::{Address, Span};

/// The attribute on the declaration of such a function.
pub(crate) const GETTER: &str = "tweto-getter";
/// In bytes.
const LONGEST: u64 = 48;
/// These write nothing but flags and their last operand.
const COMPUTING: [&str; 10] = ["mov", "lea", "and", "or", "xor", "add", "sub", "sh", "sar", "set"];

pub(crate) fn is_at(world: &World, address: Address) -> bool {
    let segment = world.image(address).and_then(|i| i.code.iter().find(|c| c.contains(address)));
    let span = segment.map(|code| Span { start: address, end: code.end.min(address + LONGEST) });
    span.and_then(|span| world.memory.bytes(span)).is_some_and(|code| is_getter(&code))
}

fn is_getter(code: &[u8]) -> bool {
    let lines = disassemble(code);
    lines.iter().find(|line| !only_reads(line)).is_some_and(|line| line == "retq")
}

fn only_reads(line: &str) -> bool {
    let line = line.split('#').next().unwrap_or_default().trim();
    let (name, operands) = line.split_once('\t').unwrap_or((line, ""));
    let last = operands.rsplit(", ").next().unwrap_or_default();
    let is_scratch = |register: &str| {
        let family = register.strip_prefix(['e', 'r']).unwrap_or(register);
        ["ax", "al", "cx", "cl", "dx", "dl", "si", "di", "xmm0"].contains(&family)
    };
    let compares =
        ["test", "cmp"].iter().any(|stem| name.len() == stem.len() + 1 && name.starts_with(stem));
    let computes = COMPUTING.iter().any(|stem| name.starts_with(stem)) && !name.contains("dir");
    name == "endbr64"
        || name.starts_with("nop")
        || compares
        || computes && last.strip_prefix('%').is_some_and(is_scratch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_straight_reading_code_is_a_getter() {
        crate::llvm::Machine::host("").unwrap();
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
            assert_eq!(is_getter(code), expected, "{name}");
        }
    }
}
