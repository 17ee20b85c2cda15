//! What the file tests need in order to treat a `.ll` file as a program in memory.

use super::{Module, Value, context, message};
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext;
use std::ffi::CStr;
use std::ptr::null_mut;

/// One scalar of a variable's initialiser.
pub(crate) enum Datum {
    /// With its size in bytes.
    Number(u64, usize),
    Address(Value, i64),
}

impl Module {
    pub fn parse(text: &str) -> Result<Module, String> {
        let (start, size) = (text.as_ptr().cast(), text.len());
        let (mut module, mut error) = (null_mut(), null_mut());
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, size, c"test".as_ptr());
            match LLVMParseIRInContext(context(), buffer, &mut module, &mut error) {
                0 => Ok(Module(module)),
                _ => Err(message(error)),
            }
        }
    }
}

impl Value {
    pub fn section(self) -> String {
        let name = unsafe { LLVMGetSection(self.0) };
        let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy());
        name.unwrap_or_default().into_owned()
    }

    /// The initialiser of a variable that is made of integers and pointers, with no padding.
    pub fn data(self, module: Module) -> Vec<Datum> {
        let mut data = Vec::new();
        if let Some(initialiser) = Value::optional(unsafe { LLVMGetInitializer(self.0) }) {
            initialiser.flatten(module, &mut data);
        }
        data
    }

    fn flatten(self, module: Module, data: &mut Vec<Datum>) {
        if let Some(number) = self.as_integer() {
            data.push(Datum::Number(number, module.stored_size(self.ty()) as usize));
        } else if self.is_global() {
            data.push(Datum::Address(self, 0));
        } else if self.opcode().is_some() {
            let (offset, _) = self.split_address(module).expect("a constant getelementptr");
            data.push(Datum::Address(self.operand(0), offset));
        } else {
            (0..)
                .map_while(|i| Value::optional(unsafe { LLVMGetAggregateElement(self.0, i) }))
                .for_each(|element| element.flatten(module, data));
        }
    }
}
