//! Handles over LLVM's C API. All of the optimiser's calls into LLVM are in this folder.
//!
//! **This folder is not memory-safe by its types.** A handle is a plain pointer, and its methods are
//! not marked `unsafe` only because nearly every line of every pass would be. Callers must keep two
//! rules, which are the safety argument for every `unsafe` block here:
//!
//! - Each method expects the kind of value that its name implies.
//! - The handles of a function's instructions and blocks end when LLVM edits that function:
//!   `Machine::run`, `Block::demote` and `remove_unreachable_blocks` may free any of them, and `erase`,
//!   `inline` and `without_unwind` free their own. Contexts, modules, types and constants are never
//!   freed, nor are functions until `Machine::run_on_module`.
//!
//! A breach cannot reach the simulation, which is another process, unless it makes valid but wrong
//! code.

mod block;
mod builder;
mod function;
mod lines;
mod module;
mod shim;
#[cfg(test)]
mod text;
mod types;
mod value;

pub(crate) use block::Block;
pub(crate) use builder::Builder;
pub(crate) use function::Function;
pub(crate) use llvm_sys::{LLVMIntPredicate as Predicate, LLVMOpcode as Opcode};
pub(crate) use module::{Machine, Module, Ranges};
#[cfg(test)]
pub(crate) use text::Datum;
pub(crate) use types::Type;
pub(crate) use value::{Index, Value};

use llvm_sys::core::{LLVMContextCreate, LLVMDisposeMessage};
use llvm_sys::prelude::LLVMContextRef;
use std::ffi::{CStr, CString, c_char};

thread_local! {
    static CONTEXT: LLVMContextRef = unsafe { LLVMContextCreate() };
}

fn context() -> LLVMContextRef {
    CONTEXT.with(|context| *context)
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Takes a string that LLVM allocated.
fn message(text: *mut c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    let owned = unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned();
    unsafe { LLVMDisposeMessage(text) };
    owned
}

fn borrowed(text: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text.cast(), length) }).into_owned()
}

/// Walks one of LLVM's linked lists.
fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}

pub(crate) fn demangle(name: &str) -> String {
    message(unsafe { shim::tweto_demangle(c_string(name).as_ptr()) })
}
