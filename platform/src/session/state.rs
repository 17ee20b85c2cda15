//! Shows where the cores are, and the whole state of one that has crashed.

use super::guest::{Guest, Layout};
use super::symbols::Frame;
use crate::diagnostics::printable;
use anyhow::Result;

/// Beyond this many, cores are only counted.
const SHOWN_CORES: usize = 16;
const REGISTERS_IN_A_ROW: usize = 4;

/// A line for each core.
pub fn places(guest: &Guest) -> Result<String> {
    let mut text = String::new();
    for (index, core) in guest.cores.iter().enumerate().take(SHOWN_CORES) {
        let pc = guest.layout(index)?.value_of("pc", &guest.registers(index)?).unwrap_or(0);
        let frames = guest.symbols(index).frames(pc);
        let frames: Vec<_> = frames.iter().map(|frame| format!(" in {frame}")).collect();
        text += &format!("  {} was at pc {pc:#010x}{}\n", core.name, frames.join(", inlined"));
    }
    if guest.cores.len() > SHOWN_CORES {
        text += &format!("  and {} more cores\n", guest.cores.len() - SHOWN_CORES);
    }
    Ok(text)
}

/// The core that raised an error, and any that is still in the handler of an exception.
pub fn crashes(guest: &Guest, culprit: &str) -> Result<String> {
    let mut reports = Vec::new();
    for (index, core) in guest.cores.iter().enumerate() {
        let name = &core.name;
        if let Some(fault) = guest.fault(index)?.filter(|_| reports.len() < SHOWN_CORES) {
            let state = describe(guest, index, &fault.registers)?;
            let cause = printable(&fault.cause);
            reports.push(format!("tweto: {name} has not returned from a trap: {cause}\n{state}"));
        }
        if name == culprit {
            let state = describe(guest, index, &guest.registers(index)?)?;
            reports.push(format!("tweto: {name} crashed\n{state}"));
        }
    }
    Ok(reports.concat())
}

fn describe(guest: &Guest, core: usize, registers: &[u64]) -> Result<String> {
    let (layout, symbols) = (guest.layout(core)?, guest.symbols(core));
    let mut text = String::new();
    let frames = layout.value_of("pc", registers).map(|pc| symbols.frames(pc)).unwrap_or_default();
    for (depth, frame) in frames.iter().enumerate() {
        text += &format!("  {} {frame}\n", if depth == 0 { "in" } else { "inlined in" });
        text.extend(source_line(frame).map(|line| format!("    | {line}\n")));
    }
    // After a jump to nowhere, only the return address tells where it came from.
    for link in ["ra", "lr"] {
        let call = layout.value_of(link, registers).and_then(|address| address.checked_sub(1));
        if let Some(frame) = call.and_then(|address| symbols.frames(address).into_iter().next()) {
            text += &format!("  {link} leads to {frame}\n");
        }
    }
    Ok(text + &table(layout, registers))
}

fn source_line(frame: &Frame) -> Option<String> {
    let (file, line) = frame.line.as_ref().filter(|(file, _)| file.is_file())?;
    let source = std::fs::read(file).ok()?;
    let line = source.split(|&byte| byte == b'\n').nth(line.checked_sub(1)? as usize)?;
    Some(printable(&String::from_utf8_lossy(line).trim().replace('\t', " ")))
}

/// All registers of the first feature, and those of the others that are not zero.
fn table(layout: &Layout, registers: &[u64]) -> String {
    let general = layout.features.first().map_or(0, |(_, names)| names.len());
    let all = layout.names().zip(registers).enumerate();
    let shown = all.filter(|&(index, (_, &value))| index < general || value != 0);
    let digits = layout.bits / 4;
    let cells: Vec<_> =
        shown.map(|(_, (name, value))| format!("{name:>10} {value:0digits$x}")).collect();
    cells.chunks(REGISTERS_IN_A_ROW).map(|row| row.concat() + "\n").collect()
}
