//! Source lines. Every function of the module being built has them, so any may be inlined in any.

use super::{Function, Value, borrowed, c_string, context, shim};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;
use std::ffi::{c_char, c_uint};

/// A line of one of the functions that an instruction is in, by inlining.
pub(crate) struct Line {
    pub file: String,
    pub number: u32,
}

impl Function {
    /// Completes the lines of a function that was just imported. One that has none is said to be in
    /// `file`, and so is any if it `replaces`.
    pub fn complete_lines(self, symbol: &str, file: &str, replaces: bool) {
        let (symbol, file) = (c_string(symbol), c_string(file));
        unsafe { shim::tweto_complete_lines(self.0, symbol.as_ptr(), file.as_ptr(), replaces) }
    }
}

impl Value {
    fn location(self) -> Option<LLVMMetadataRef> {
        present(unsafe { LLVMInstructionGetDebugLoc(self.0) })
    }

    /// LLVM can inline a call only if it has a location.
    pub(super) fn locate(self) {
        unsafe { shim::tweto_locate(self.0) }
    }

    /// Innermost first.
    pub fn lines(self) -> impl Iterator<Item = Line> {
        let outer = |&inner: &_| present(unsafe { LLVMDILocationGetInlinedAt(inner) });
        std::iter::successors(self.location(), outer).map(|location| unsafe {
            let file = present(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
            let mut length: c_uint = 0;
            let name: Option<*const c_char> = file.map(|f| LLVMDIFileGetFilename(f, &mut length));
            let file = name.map(|name| borrowed(name, length as usize)).unwrap_or_default();
            Line { file, number: LLVMDILocationGetLine(location) }
        })
    }

    pub fn column(self) -> u32 {
        self.location().map_or(0, |location| unsafe { LLVMDILocationGetColumn(location) })
    }

    pub fn set_column(self, column: u32) {
        self.locate();
        let Some(old) = self.location() else { return };
        unsafe {
            let (line, scope) = (LLVMDILocationGetLine(old), LLVMDILocationGetScope(old));
            let outer = LLVMDILocationGetInlinedAt(old);
            let new = LLVMDIBuilderCreateDebugLocation(context(), line, column, scope, outer);
            LLVMInstructionSetDebugLoc(self.0, new);
        }
    }
}

fn present(node: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    (!node.is_null()).then_some(node)
}

/// Takes the references to source lines out of printed IR, which does not show what they refer to.
pub(super) fn without_references(printed: &str) -> String {
    let mut parts = printed.split(" !dbg !");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text.truncate(text.trim_end_matches(',').len());
        text += part.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    text
}
