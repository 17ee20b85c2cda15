//! Writes the traces of instructions, transactions and wires.

mod instructions;
mod wires;

use super::guest::{Guest, show_time};
use super::say;
use crate::diagnostics::printable;
use anyhow::{Context, Result, ensure};
use instructions::Disassembler;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use wires::Waves;

/// Which traces go where. The path `-` is standard error.
#[derive(Clone)]
pub struct Traces {
    pub instructions: Option<PathBuf>,
    pub bus: Option<PathBuf>,
    pub wires: Option<PathBuf>,
    /// In picoseconds.
    pub window: Range<u64>,
    /// The instances to trace. None means all.
    pub only: Vec<String>,
}

impl Traces {
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let all =
            [("instructions", &self.instructions), ("bus", &self.bus), ("wires", &self.wires)];
        all.into_iter().filter_map(|(kind, path)| Some((kind, path.as_ref()?)))
    }
}

/// A file that says so once if it cannot be written, and then drops the rest, so that the run goes on.
struct Output {
    path: PathBuf,
    writer: Option<BufWriter<Box<dyn Write>>>,
}

impl Output {
    fn create(path: &Path) -> Result<Output> {
        let file: Box<dyn Write> = if path == Path::new("-") {
            Box::new(io::stderr())
        } else {
            Box::new(
                File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
            )
        };
        Ok(Output { path: path.into(), writer: Some(BufWriter::new(file)) })
    }

    fn attempt(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if let Some(Err(error)) = self.writer.as_mut().map(|writer| write(writer)) {
            say(&format!("tweto: cannot write {}: {error}\n", self.path.display()));
            self.writer = None;
        }
    }
}

pub struct Tracer {
    guest: Rc<Guest>,
    /// Two traces with the same path share one.
    outputs: Vec<Output>,
    instructions: Option<(usize, Vec<Disassembler>)>,
    bus: Option<usize>,
    wires: Option<(usize, Waves)>,
}

impl Tracer {
    pub fn open(traces: &Traces, wires: &[String], guest: Rc<Guest>) -> Result<Tracer> {
        ensure!(
            traces.instructions.is_none() || !guest.cores.is_empty(),
            "--trace-instructions: the platform has no core that reports its instructions"
        );
        let mut tracer =
            Tracer { guest, outputs: Vec::new(), instructions: None, bus: None, wires: None };
        if let Some(path) = &traces.instructions {
            let cores =
                (0..tracer.guest.cores.len()).map(|core| Disassembler::new(&tracer.guest, core));
            let disassemblers = cores.collect::<Result<_>>()?;
            tracer.instructions = Some((tracer.output(path)?, disassemblers));
        }
        tracer.bus = traces.bus.as_ref().map(|path| tracer.output(path)).transpose()?;
        if let Some(path) = &traces.wires {
            let (output, mut waves) = (tracer.output(path)?, Waves::new(traces.window.clone()));
            tracer.outputs[output].attempt(|file| waves.declare(wires, file));
            tracer.wires = Some((output, waves));
        }
        Ok(tracer)
    }

    fn output(&mut self, path: &Path) -> Result<usize> {
        let is_same = |output: &Output| {
            output.path == path
                || path
                    .canonicalize()
                    .is_ok_and(|real| output.path.canonicalize().is_ok_and(|it| it == real))
        };
        if let Some(index) = self.outputs.iter().position(is_same) {
            return Ok(index);
        }
        self.outputs.push(Output::create(path)?);
        Ok(self.outputs.len() - 1)
    }

    /// Reads the rest of the event, if it belongs to a trace, and returns whether it does.
    pub fn follow(&mut self, event: &str) -> Result<bool> {
        let link = &self.guest.link;
        match (event, &mut self.instructions, self.bus, &mut self.wires) {
            ("instruction" | "note", Some((output, disassemblers)), ..) => {
                let (core, time): (usize, _) = (link.number()?, show_time(link.number()?));
                let note;
                let text = if event == "note" {
                    note = format!("trap: {}", printable(&link.word()?));
                    &note
                } else {
                    disassemblers[core].describe(link.number()?, link.number()?, link.number()?)
                };
                let name = &self.guest.cores[core].name;
                self.outputs[*output].attempt(|file| writeln!(file, "{time:>14}  {name}  {text}"));
            }
            ("access", _, Some(output), _) => {
                let time = show_time(link.number()?);
                let (initiator, target, kind) = (link.word()?, link.word()?, link.word()?);
                let (address, length): (u64, u64) = (link.number()?, link.number()?);
                let result = [show_data(link.bytes()?), show_error(&link.word()?)].join("  ");
                let route = format!("{initiator} -> {target}");
                self.outputs[output].attempt(|file| {
                    writeln!(
                        file,
                        "{time:>14}  {route:<16}  {kind:<5}  {address:#010x}  {length}  {}",
                        result.trim()
                    )
                });
            }
            ("change", .., Some((output, waves))) => {
                let (wire, time, value) = (link.number()?, link.number()?, link.flag()?);
                self.outputs[*output].attempt(|file| waves.change(wire, time, value, file));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn flush(&mut self) {
        self.outputs.iter_mut().for_each(|output| output.attempt(|file| file.flush()));
    }

    /// Returns whether all was written.
    pub fn close(&mut self, time: Option<u64>) -> bool {
        if let Some((output, waves)) = &mut self.wires {
            self.outputs[*output].attempt(|file| waves.end(time, file));
        }
        self.flush();
        self.outputs.iter().all(|output| output.writer.is_some())
    }
}

/// A word is shown as a number, and anything else as its bytes in the order of their addresses.
fn show_data(mut bytes: Vec<u8>) -> String {
    if ![1, 2, 4, 8].contains(&bytes.len()) {
        return hex::encode(bytes);
    }
    bytes.reverse();
    format!("0x{}", hex::encode(bytes))
}

/// `TLM_ADDRESS_ERROR_RESPONSE` becomes "address error".
fn show_error(status: &str) -> String {
    status.trim_start_matches("TLM_").trim_end_matches("_RESPONSE").replace('_', " ").to_lowercase()
}
