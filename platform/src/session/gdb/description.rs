//! Tells gdbstub and gdb what a core's registers are. Each core describes its own, so the types here
//! fit any.

use crate::session::guest::Layout;
use gdbstub::arch;
use quick_xml::escape::escape;
use std::num::NonZeroUsize;

pub enum AnyCore {}

impl arch::Arch for AnyCore {
    type Usize = u64;
    type Registers = Registers;
    type BreakpointKind = usize;
    type RegId = Register;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registers {
    pub pc: u64,
    /// All of them, in order and little-endian.
    pub bytes: Vec<u8>,
}

impl arch::Registers for Registers {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.pc
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.bytes = bytes.into();
        Ok(())
    }
}

#[derive(Debug)]
pub struct Register(pub usize);

impl arch::RegId for Register {
    fn from_raw_id(number: usize) -> Option<(Register, Option<NonZeroUsize>)> {
        Some((Register(number), None))
    }
}

/// Without the `osabi`, gdb assumes Linux, and steps by guessing the next pc, which misses traps.
pub fn xml(Layout { architecture, bits, features }: &Layout) -> String {
    let mut text = format!(
        "<?xml version=\"1.0\"?><target version=\"1.0\">\
         <architecture>{}</architecture><osabi>none</osabi>",
        escape(architecture)
    );
    for (feature, registers) in features {
        text += &format!("<feature name=\"{}\">", escape(feature));
        for name in registers {
            let kind = match &**name {
                "pc" => "code_ptr",
                "sp" => "data_ptr",
                _ => "int",
            };
            text += &format!("<reg name=\"{}\" bitsize=\"{bits}\" type=\"{kind}\"/>", escape(name));
        }
        text += "</feature>";
    }
    text + "</target>"
}
