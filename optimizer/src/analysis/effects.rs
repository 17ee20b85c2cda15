//! What an instruction can do. Every pass asks here, so that all agree on what a call is.
//!
//! The answers come from where a call leads, and from LLVM's attributes, which import has made true.
//! Left out on purpose: what a native function does, unless it is a getter or the bridge knows it.

use crate::import::{SELF_CONTAINED, getters};
use crate::llvm::{Function, Module, Opcode, Type, Value};
use std::collections::HashSet;
use tweto_bridge::library;
use tweto_protocol::manifest::{CHECK_SYMBOL, OVERLAPS_SYMBOL};
use tweto_protocol::steps::TRANSLATE_SYMBOL;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee {
    Intrinsic,
    /// Specialised code, whose own instructions say what it does.
    Clone(Function),
    /// The plugin's comparison of watched words.
    Gate,
    /// The plugin's test of a store against watched words.
    StoreTest,
    /// The plugin's translator, which does what inlined code could.
    Translator,
    /// The scheduler's assembly that runs another thread.
    ThreadSwitch,
    OtherAssembly,
    /// A native function that only reads memory and returns.
    Getter,
    /// A function of the C or C++ library that calls nothing of the program's or the kernel's.
    Library,
    /// Any other native function, called directly or not.
    Native,
}

/// Where `instruction` leads, if it is a call.
pub(crate) fn callee(instruction: Value) -> Option<Callee> {
    let target = instruction.is_call().then(|| instruction.callee())?;
    Some(match target.as_function() {
        None if !target.is_inline_asm() => Callee::Native,
        None if target.asm_constraints().contains(library::SWITCH_CLOBBER) => Callee::ThreadSwitch,
        None => Callee::OtherAssembly,
        Some(function) if function.is_intrinsic() => Callee::Intrinsic,
        Some(function) if !function.is_declaration() => Callee::Clone(function),
        Some(function) if function.setting(getters::GETTER).is_some() => Callee::Getter,
        Some(function) if function.setting(SELF_CONTAINED).is_some() => Callee::Library,
        Some(function) => match function.name().as_str() {
            CHECK_SYMBOL => Callee::Gate,
            OVERLAPS_SYMBOL => Callee::StoreTest,
            TRANSLATE_SYMBOL => Callee::Translator,
            _ => Callee::Native,
        },
    })
}

/// Whether `instruction` is a call in the machine code too, or assembly.
pub(crate) fn is_real_call(instruction: Value) -> bool {
    callee(instruction).is_some_and(|callee| callee != Callee::Intrinsic)
}

/// Whether `instruction` itself runs code that could look at the kernel's data.
pub(crate) fn may_see_the_kernel(instruction: Value) -> bool {
    callee(instruction) == Some(Callee::Native)
}

/// Whether `instruction` itself runs code that could change the kernel's data.
pub(crate) fn may_change_the_kernel(instruction: Value) -> bool {
    use Callee::*;
    matches!(
        callee(instruction),
        Some(Native | ThreadSwitch | OtherAssembly | StoreTest | Translator)
    ) && instruction.may_write()
}

/// Whether LLVM must take memory to have changed, and so cannot keep it in registers.
pub(crate) fn is_barrier(instruction: Value) -> bool {
    instruction.is_relaxed_load() || is_real_call(instruction) && instruction.may_write()
}

/// Whether running `instruction` once more would change nothing but locals.
pub(crate) fn is_repeatable(instruction: Value) -> bool {
    if let Some((address, _)) = written(instruction, instruction.block().function().module()) {
        return is_local(address);
    }
    match callee(instruction) {
        _ if instruction.is(Opcode::LLVMInvoke) => false,
        Some(Callee::Getter) => true,
        Some(Callee::Intrinsic) => {
            instruction.calls_intrinsic("llvm.lifetime") || !instruction.may_write()
        }
        Some(_) => false,
        None => !instruction.may_write() || instruction.is_relaxed_load(),
    }
}

/// Whether `instruction` is a call that reports an error, or is marked as cold.
pub(crate) fn is_failure(instruction: Value) -> bool {
    let Some(name) = instruction.called_function().map(Function::name) else { return false };
    if library::is_report(&name) {
        let severity = instruction.operand(0).as_integer();
        return severity.is_some_and(|severity| severity >= library::SC_ERROR);
    }
    library::is_failure(&name) || instruction.call_has("cold")
}

fn is_local(address: Value) -> bool {
    address.base().is(Opcode::LLVMAlloca)
}

/// The address that a store or a memory intrinsic writes, and how many bytes if that is constant.
pub(crate) fn written(instruction: Value, module: Module) -> Option<(Value, Option<u64>)> {
    let size = |ty: Type| Some(module.stored_size(ty));
    if instruction.is(Opcode::LLVMStore) {
        Some((instruction.operand(1), size(instruction.operand(0).ty())))
    } else if instruction.is_memory_intrinsic() {
        Some((instruction.operand(0), instruction.operand(2).as_integer()))
    } else {
        None
    }
}

/// What an instruction means for words that are watched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    /// A plain store to memory that is not a local.
    Store,
    /// A call to a specialised function that has a way through with no `Unknown` effect.
    QuietCall,
    /// It may change any word, or let another thread's changes be seen.
    Unknown,
}

/// `quiet` has the functions that a `QuietCall` can call.
pub(crate) fn on_watched_words(instruction: Value, quiet: &HashSet<Function>) -> Effect {
    if let Some((address, _)) = written(instruction, instruction.block().function().module()) {
        let is_plain = match instruction.is_memory_intrinsic() {
            true if instruction.operand(3).as_integer() != Some(0) => return Effect::Unknown,
            true => true,
            false => instruction.is_plain_access(),
        };
        return match (is_local(address), is_plain) {
            (true, _) => Effect::None,
            (false, true) => Effect::Store,
            (false, false) => Effect::Unknown,
        };
    }
    let is_harmless = !instruction.may_write()
        || instruction.is_relaxed_load()
        || instruction.is(Opcode::LLVMLoad) && is_local(instruction.operand(0))
        || instruction.calls_intrinsic("llvm.lifetime");
    match instruction.called_function() {
        _ if is_harmless => Effect::None,
        Some(callee) if quiet.contains(&callee) => Effect::QuietCall,
        _ => Effect::Unknown,
    }
}
