//! The cores and the consoles of a simulation that is waiting. `models/host/agent.cpp` obeys these
//! commands.

use super::link::Link;
use super::symbols::Symbols;
use anyhow::Result;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

/// The kinds of access, as bits.
pub const READ: u8 = 1;
pub const WRITE: u8 = 2;

pub struct Guest {
    pub link: Link,
    pub cores: Vec<Core>,
    pub consoles: Vec<Console>,
    /// Read when they are first needed, and shared by the cores that run the same files.
    symbols: RefCell<HashMap<Vec<PathBuf>, Rc<Symbols>>>,
}

pub struct Core {
    pub name: String,
    programs: Vec<PathBuf>,
    layout: OnceCell<Layout>,
}

pub struct Console {
    pub name: String,
    pub has_input: bool,
}

#[derive(PartialEq)]
pub struct Layout {
    pub architecture: String,
    pub bits: usize,
    /// The name of each, and of its registers.
    pub features: Vec<(String, Vec<String>)>,
}

pub struct Fault {
    pub cause: String,
    pub registers: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Watchpoint {
    pub address: u64,
    pub length: u64,
    pub kinds: u8,
}

/// What makes a core stop. `models/include/tweto/core.h` explains each.
#[derive(Default)]
pub struct Orders {
    pub is_stepping: bool,
    pub is_held: bool,
    pub is_muted: bool,
    pub breakpoints: Vec<u64>,
    pub watchpoints: Vec<Watchpoint>,
}

impl Layout {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|(_, names)| names).map(String::as_str)
    }

    pub fn value_of(&self, name: &str, registers: &[u64]) -> Option<u64> {
        self.names().zip(registers).find(|(own, _)| *own == name).map(|(_, &value)| value)
    }
}

impl Guest {
    pub fn new(link: Link, programs: &BTreeMap<String, Vec<PathBuf>>) -> Result<Guest> {
        link.send(&[&"cores", &"consoles"]);
        let cores = link.list(|link| {
            let name = link.word()?;
            // A core may be a part of its component.
            let programs = name.split('.').next().and_then(|component| programs.get(component));
            Ok(Core {
                programs: programs.cloned().unwrap_or_default(),
                name,
                layout: OnceCell::new(),
            })
        })?;
        let consoles =
            link.list(|link| Ok(Console { name: link.word()?, has_input: link.flag()? }))?;
        Ok(Guest { link, cores, consoles, symbols: RefCell::default() })
    }

    pub fn symbols(&self, core: usize) -> Rc<Symbols> {
        let mut all = self.symbols.borrow_mut();
        let entry = all.entry(self.cores[core].programs.clone());
        Rc::clone(entry.or_insert_with_key(|files| Rc::new(Symbols::read(files))))
    }

    /// Only the first call asks the simulation.
    pub fn layout(&self, core: usize) -> Result<&Layout> {
        let (link, known) = (&self.link, &self.cores[core].layout);
        if let Some(layout) = known.get() {
            return Ok(layout);
        }
        link.send(&[&"layout", &core]);
        let (architecture, bits) = (link.word()?, link.number::<usize>()?.clamp(8, 64));
        let features = link.list(|link| Ok((link.word()?, link.list(Link::word)?)))?;
        Ok(known.get_or_init(|| Layout { architecture, bits, features }))
    }

    pub fn registers(&self, core: usize) -> Result<Vec<u64>> {
        let count = self.layout(core)?.names().count();
        self.link.send(&[&"registers", &core, &count]);
        self.link.list(Link::number)
    }

    pub fn set_register(&self, core: usize, number: usize, value: u64) -> Result<bool> {
        self.link.send(&[&"set", &core, &number, &value]);
        self.link.flag()
    }

    pub fn time(&self, core: usize) -> Result<u64> {
        self.link.send(&[&"time", &core]);
        self.link.number()
    }

    pub fn fault(&self, core: usize) -> Result<Option<Fault>> {
        let link = &self.link;
        link.send(&[&"fault", &core]);
        let read = || Ok(Fault { cause: link.word()?, registers: link.list(Link::number)? });
        link.flag()?.then(read).transpose()
    }

    /// As many bytes as could be read.
    pub fn read(&self, core: usize, address: u64, length: usize) -> Result<Vec<u8>> {
        self.link.send(&[&"read", &core, &address, &length]);
        self.link.bytes()
    }

    pub fn write(&self, core: usize, address: u64, bytes: &[u8]) -> Result<bool> {
        self.link.send(&[&"write", &core, &address, &hex::encode(bytes)]);
        Ok(self.link.number::<usize>()? == bytes.len())
    }

    pub fn arm(&self, core: usize, orders: &Orders) {
        let [stepping, held, muted] =
            [orders.is_stepping, orders.is_held, orders.is_muted].map(u8::from);
        self.link.send(&[&"arm", &core, &stepping, &held, &muted, &orders.breakpoints.len()]);
        orders.breakpoints.iter().for_each(|address| self.link.send(&[address]));
        self.link.send(&[&orders.watchpoints.len()]);
        for Watchpoint { address, length, kinds } in &orders.watchpoints {
            self.link.send(&[address, length, kinds]);
        }
    }

    pub fn type_on(&self, console: usize, text: &str) {
        self.link.send(&[&"type", &console, &hex::encode(text)]);
    }

    /// The simulation waits for an answer after printing any of these bytes.
    pub fn set_triggers(&self, bytes: &[u8]) {
        self.link.send(&[&"triggers", &hex::encode(bytes)]);
    }

    /// Replaces the earlier alarm.
    pub fn set_alarm(&self, time: Option<u64>) {
        self.link.send(&[&"alarm", &time.unwrap_or(0)]);
    }

    pub fn finish(&self, status: u8, reason: &str) {
        self.link.send(&[&"finish", &status, &reason]);
    }
}

/// In nanoseconds, with a fraction only if there is one.
pub fn show_time(picoseconds: u64) -> String {
    match (picoseconds / 1000, picoseconds % 1000) {
        (whole, 0) => format!("{whole} ns"),
        (whole, fraction) => format!("{whole}.{fraction:03} ns"),
    }
}
