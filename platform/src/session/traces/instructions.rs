//! Describes an instruction: its address, its bits, its disassembly, and its place in the source.

use crate::diagnostics::printable;
use crate::session::guest::Guest;
use crate::session::symbols::Symbols;
use anyhow::{Result, anyhow};
use capstone::arch::riscv::{ArchExtraMode, ArchMode};
use capstone::prelude::*;
use std::collections::HashMap;
use std::rc::Rc;

pub struct Disassembler {
    /// Only for RISC-V.
    capstone: Option<Capstone>,
    symbols: Rc<Symbols>,
    /// By address and bits, since code may change.
    known: HashMap<(u64, u32), String>,
}

impl Disassembler {
    pub fn new(guest: &Guest, core: usize) -> Result<Disassembler> {
        let mode = match &*guest.layout(core)?.architecture {
            "riscv:rv32" => Some(ArchMode::RiscV32),
            "riscv:rv64" => Some(ArchMode::RiscV64),
            _ => None,
        };
        let build = |mode| {
            Capstone::new()
                .riscv()
                .mode(mode)
                .extra_mode([ArchExtraMode::RiscVC].into_iter())
                .build()
        };
        let capstone =
            mode.map(build).transpose().map_err(|error| anyhow!("cannot disassemble: {error}"))?;
        Ok(Disassembler { capstone, symbols: guest.symbols(core), known: HashMap::new() })
    }

    /// `length` is in bytes.
    pub fn describe(&mut self, pc: u64, bits: u32, length: usize) -> &String {
        self.known.entry((pc, bits)).or_insert_with(|| {
            let bytes = &bits.to_le_bytes()[..length.min(4)];
            let assembly = self
                .capstone
                .as_ref()
                .map(|capstone| disassemble(capstone, bytes, pc).unwrap_or("?".into()));
            let encoding = format!("{bits:0digits$x}", digits = 2 * bytes.len());
            let line = self.symbols.frames(pc).into_iter().next().and_then(|frame| {
                let (file, line) = frame.line?;
                Some(format!("  {}:{line}", printable(&file.file_name()?.to_string_lossy())))
            });
            let [assembly, name, line] =
                [assembly, self.symbols.name(pc), line].map(Option::unwrap_or_default);
            format!("{pc:08x}  {encoding:<8}  {assembly:<28}  {name}{line}").trim_end().to_owned()
        })
    }
}

fn disassemble(capstone: &Capstone, bytes: &[u8], pc: u64) -> Option<String> {
    let found = capstone.disasm_count(bytes, pc, 1).ok()?;
    let instruction = found.first()?;
    Some(format!("{} {}", instruction.mnemonic()?, instruction.op_str()?))
}
