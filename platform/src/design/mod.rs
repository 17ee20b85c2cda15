//! Resolves a document into instances, connections, address maps and images.

pub mod address_map;
mod components;
pub mod images;
mod parameters;
mod ports;
pub mod test;
pub mod windows;
mod wiring;

pub use components::{Components, Instance};
pub use ports::End;
pub use windows::Window;
pub use wiring::{Driver, Wiring};

use super::catalogue::Catalogue;
use super::diagnostics::{Diagnostics, quoted};
use super::document::{Fields, Node, TOP_KEYS, VERSION, Value};
use super::quantity;
use address_map::AddressMaps;
use indexmap::IndexMap;
use test::Test;

/// In picoseconds.
pub const DEFAULT_QUANTUM: u64 = 10_000_000;

/// The frequency of each named clock, unless it is faulty.
pub type Clocks = IndexMap<String, Option<f64>>;

pub struct Design {
    pub quantum: u64,
    pub time_limit: Option<u64>,
    pub clocks: Clocks,
    pub components: Components,
    pub wiring: Wiring,
    /// For each instance, in the order of its `map`.
    pub windows: Vec<Vec<Window>>,
    pub maps: AddressMaps,
    pub test: Test,
    /// False if a faulty binding or window has left a hole in the address maps.
    pub is_whole: bool,
}

impl Design {
    pub fn resolve(root: &Node, catalogue: &Catalogue, errors: &mut Diagnostics) -> Design {
        check_top_keys(root, errors);
        let top = Fields { node: root, prefix: String::new() };
        let quantum = top.read("quantum", quantity::picoseconds, errors);
        let time_limit = top.read("time", time_limit, errors);
        let clocks = read_clocks(root, errors);
        let components = Components::read(root, catalogue, &clocks, errors);
        let mut wiring = Wiring::read(&components, &clocks, errors);
        let windows = windows::read(&components, &mut wiring, errors);
        wiring.check_sockets(&components, errors);
        let maps = AddressMaps::resolve(&components, &wiring, &windows, errors);
        let test = Test::read(root, &components, errors);
        let quantum = quantum.unwrap_or(DEFAULT_QUANTUM);
        let is_whole = wiring.has_no_holes(&components);
        Design { quantum, time_limit, clocks, components, wiring, windows, maps, test, is_whole }
    }
}

pub fn time_limit(text: &str) -> Result<u64, String> {
    let limit = Some(quantity::picoseconds(text)?).filter(|&limit| limit > 0);
    limit.ok_or_else(|| "a time limit must be above zero".into())
}

fn check_top_keys(root: &Node, errors: &mut Diagnostics) {
    let Value::Map(entries) = &root.value else { return };
    for (key, node) in entries {
        if !TOP_KEYS.contains(&&**key) && !key.starts_with("x-") {
            let hint = errors.hint(&node.at, key, TOP_KEYS);
            errors.error(&node.at, format!("unknown key {}{hint}", quoted(key)));
        }
    }
    if root.get("version").is_none() {
        errors.absent(&root.at, format!("`version` is missing: add `version: {VERSION}`"));
    }
}

fn read_clocks(root: &Node, errors: &mut Diagnostics) -> Clocks {
    let entries = root.get("clocks").map(|clocks| clocks.entries("clocks", errors));
    let read = |(name, node): (&str, &Node)| {
        let hertz = check_name(name).and_then(|()| quantity::hertz(node.text()?));
        (name.to_owned(), errors.accept(&node.at, &format!("clocks.{name}"), hertz))
    };
    entries.into_iter().flatten().map(read).collect()
}

fn check_name(name: &str) -> Result<(), String> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let rule = "use ASCII letters, digits, `_` and `-`, and start with a letter";
    is_valid.then_some(()).ok_or_else(|| format!("{} is not a valid name: {rule}", quoted(name)))
}
