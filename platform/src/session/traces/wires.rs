//! Writes the wires as a VCD file, with a scope for each component.

use indexmap::IndexMap;
use std::io::{Result, Write};
use std::ops::Range;
use vcd::{IdCode, SimulationCommand, TimescaleUnit, Writer};

pub struct Waves {
    window: Range<u64>,
    /// Until the window opens.
    values: Vec<bool>,
    /// The latest time in the file, once the window has opened.
    written: Option<u64>,
}

fn code(wire: usize) -> IdCode {
    IdCode::from(wire as u64)
}

impl Waves {
    pub fn new(window: Range<u64>) -> Waves {
        Waves { window, values: Vec::new(), written: None }
    }

    /// Each name is `SCOPE:WIRE`.
    pub fn declare(&mut self, names: &[String], file: &mut dyn Write) -> Result<()> {
        self.values = vec![false; names.len()];
        let mut scopes = IndexMap::<&str, Vec<_>>::new();
        for (wire, name) in names.iter().enumerate() {
            let (scope, name) = name.split_once(':').unwrap_or(("platform", name));
            // In this format, white space ends a name and `$` starts a keyword.
            let name = name.replace(|c: char| !c.is_ascii_graphic() || c == '$', "_");
            scopes.entry(scope).or_default().push((wire, name));
        }
        let mut writer = Writer::new(file);
        writer.timescale(1, TimescaleUnit::PS)?;
        for (scope, wires) in scopes {
            writer.add_module(scope)?;
            for (wire, name) in wires {
                writer.var_def(vcd::VarType::Wire, 1, code(wire), &name, None)?;
            }
            writer.upscope()?;
        }
        writer.enddefinitions()
    }

    pub fn change(
        &mut self,
        wire: usize,
        time: u64,
        value: bool,
        file: &mut dyn Write,
    ) -> Result<()> {
        if time <= self.window.start {
            self.values[wire] = value;
            return Ok(());
        }
        let mut writer = Writer::new(file);
        self.advance(time, &mut writer)?;
        writer.change_scalar(code(wire), value)
    }

    /// The run has ended, at `time` if that is known.
    pub fn end(&mut self, time: Option<u64>, file: &mut dyn Write) -> Result<()> {
        let time = time.or(self.written).unwrap_or(self.window.start);
        if time < self.window.start {
            return Ok(());
        }
        self.advance(time.min(self.window.end), &mut Writer::new(file))
    }

    fn advance(&mut self, time: u64, writer: &mut Writer<&mut dyn Write>) -> Result<()> {
        if self.written.is_none() {
            writer.timestamp(self.window.start)?;
            writer.begin(SimulationCommand::Dumpvars)?;
            for (wire, &value) in self.values.iter().enumerate() {
                writer.change_scalar(code(wire), value)?;
            }
            writer.end()?;
        }
        if self.written.replace(time).unwrap_or(self.window.start) != time {
            writer.timestamp(time)?;
        }
        Ok(())
    }
}
