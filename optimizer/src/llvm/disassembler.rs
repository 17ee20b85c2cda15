use super::module::TRIPLE;
use llvm_sys::disassembler::{LLVMCreateDisasm, LLVMDisasmDispose, LLVMDisasmInstruction};
use std::ffi::CStr;
use std::ptr::null_mut;

/// The instructions at the start of `code`, in AT&T syntax, as far as they can be decoded.
pub(crate) fn disassemble(mut code: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    unsafe {
        let reader = LLVMCreateDisasm(TRIPLE.as_ptr(), null_mut(), 0, None, None);
        while !reader.is_null() && !code.is_empty() {
            let (mut text, bytes) = ([0; 128], code.as_ptr().cast_mut());
            let (size, room) = (code.len() as u64, text.len());
            match LLVMDisasmInstruction(reader, bytes, size, 0, text.as_mut_ptr(), room) {
                0 => break,
                length => code = &code[length..],
            }
            lines.push(CStr::from_ptr(text.as_ptr()).to_string_lossy().trim().to_owned());
        }
        LLVMDisasmDispose(reader);
    }
    lines
}
