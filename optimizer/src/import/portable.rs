//! Decides whether a copy of a function, compiled again for the host, does what the original does.

use crate::llvm::{Function, Machine, Opcode, Value};
use crate::policy::reason::Reason;

/// These observe or reuse the frame that they run in.
const FRAME_INTRINSICS: [&str; 8] = [
    "llvm.returnaddress",
    "llvm.addressofreturnaddress",
    "llvm.frameaddress",
    "llvm.eh.sjlj",
    "llvm.eh.dwarf",
    "llvm.eh.return",
    "llvm.localescape",
    "llvm.coro",
];
/// Assembly that defines no label and names no symbol.
const HARMLESS_ASSEMBLY: [&str; 4] = ["", "nop", "pause", "rep; nop"];
/// Wider vectors are passed in different registers once the CPU has them.
const BASELINE_VECTOR_BYTES: u64 = 16;

/// The scheduler's own assembly `is_trusted`: it declares all that it clobbers, on any CPU.
pub(crate) fn check(function: Function, machine: &Machine, is_trusted: bool) -> Result<(), Reason> {
    let refuse = |what| Err(Reason::Unsupported(what));
    if function.ty().is_variadic() {
        return refuse("variable arguments");
    }
    if function.has("naked") || function.has("strictfp") {
        return refuse("a naked function or strict floating point");
    }
    let features = function.setting("target-features").unwrap_or_default();
    let host: Vec<_> = machine.features.split(',').collect();
    let is_missing = |name| host.iter().any(|own| own.strip_prefix('-') == Some(name));
    if features.split(',').filter_map(|feature| feature.strip_prefix('+')).any(is_missing) {
        return refuse("instructions that this CPU lacks");
    }
    let is_wide = |value: Value| {
        value.ty().is_vector() && function.module().size_of(value.ty()) > BASELINE_VECTOR_BYTES
    };
    if function.parameters().into_iter().any(is_wide) {
        return refuse("wide vector arguments");
    }
    for instruction in function.instructions() {
        let is_passed = instruction.is(Opcode::LLVMRet)
            || instruction.is_call() && !instruction.calls_intrinsic("");
        if is_passed && instruction.operands().chain([instruction]).any(is_wide) {
            return refuse("wide vector arguments");
        }
        // A second compilation could use that freedom differently from the first.
        if instruction.has_fast_math() {
            return refuse("-ffast-math or -ffp-contract=fast");
        }
        if instruction.is(Opcode::LLVMIndirectBr) || instruction.is(Opcode::LLVMCallBr) {
            return refuse("computed goto");
        }
        if instruction.is_call() && !is_trusted {
            check_call(instruction)?;
        }
    }
    Ok(())
}

fn check_call(call: Value) -> Result<(), Reason> {
    let callee = call.callee();
    Err(Reason::Unsupported(if call.call_has("returns_twice") {
        "setjmp"
    } else if call.is_must_tail() {
        "a guaranteed tail call"
    } else if callee.is_inline_asm() && !HARMLESS_ASSEMBLY.contains(&callee.asm_text().trim()) {
        "inline assembly"
    } else if call.calls_intrinsic("") && FRAME_INTRINSICS.iter().any(|i| call.calls_intrinsic(i)) {
        "its own frame address"
    } else {
        return Ok(());
    }))
}
