//! Reads each bus's `map`.

use super::components::Components;
use super::ports::{End, Mention};
use super::wiring::Wiring;
use crate::catalogue::Kind;
use crate::diagnostics::{Diagnostics, Location, quoted};
use crate::document::Node;
use crate::limits;
use crate::quantity::{self, show_range, show_size};
use std::collections::HashSet;
use std::ops::Range;

pub const WINDOW_KEYS: [&str; 5] = ["base", "size", "offset", "stride", "to"];

pub struct Window {
    name: String,
    at: Location,
    /// Which entry of the map it comes from.
    entry: usize,
    /// Wider than an address, so that a window can end with the address space.
    pub range: Range<u128>,
    pub offset: u64,
    pub target: End,
}

struct Reader<'r> {
    components: &'r Components,
    wiring: &'r mut Wiring,
    errors: &'r mut Diagnostics,
}

pub fn read(
    components: &Components,
    wiring: &mut Wiring,
    errors: &mut Diagnostics,
) -> Vec<Vec<Window>> {
    let mut left = limits::WINDOWS;
    let count = components.instances.len();
    let read = |instance: usize| {
        errors.for_instance(&components.instances[instance].declared, instance, |errors| {
            Reader { components, wiring, errors }.map(instance, &mut left)
        })
    };
    let mut maps: Vec<_> = (0..count).map_while(read).collect();
    maps.resize_with(count, Vec::new);
    maps
}

impl Reader<'_> {
    /// `None` if it has more windows than are `left`.
    fn map(&mut self, instance: usize, left: &mut usize) -> Option<Vec<Window>> {
        let owner = &self.components.instances[instance];
        let (section, key) = (owner.node.get("map"), format!("{}.map", owner.declared));
        let entries = section.map(|map| map.entries(&key, self.errors)).unwrap_or_default();
        let at = &section.unwrap_or(&owner.node).at;
        let Some(port) = owner.model.first_port(Kind::Map) else {
            if section.is_some() {
                self.errors
                    .error(at, format!("{key}: the model `{}` is not a bus", owner.model.name));
            }
            return Some(Vec::new());
        };
        if entries.is_empty() {
            self.errors.absent(at, format!("{key} is missing or empty: a bus needs a target"));
        }
        let mut windows = Vec::new();
        for (entry, (name, node)) in entries.into_iter().enumerate() {
            let bus = End { instance, port, index: 0 };
            match self.entry(bus, entry, name, node, &format!("{key}.{name}")) {
                Some(found) => windows.extend(found),
                None => {
                    let to = node.get("to").and_then(|to| to.text().ok());
                    self.wiring.excuse(to.unwrap_or(name), self.components);
                }
            }
            if windows.len() > *left {
                self.errors
                    .gap(at, format!("this passes the limit of {} windows", limits::WINDOWS));
                return None;
            }
        }
        *left -= windows.len();
        self.check_overlaps(&windows, &key);
        Some(windows)
    }

    /// An entry gives one window for each instance of its target.
    fn entry(
        &mut self,
        bus: End,
        entry: usize,
        name: &str,
        node: &Node,
        key: &str,
    ) -> Option<Vec<Window>> {
        let (at, errors) = (&node.at, &mut *self.errors);
        if errors.is_repeat(at) || node.get("to").is_some_and(|to| errors.is_repeat(&to.at)) {
            return None;
        }
        let fields = node.fields(key, &WINDOW_KEYS, errors);
        let mut is_faulty = false;
        let [base, size, offset, stride] = ["base", "size", "offset", "stride"].map(|field| {
            let value = fields.read(field, quantity::unsigned, errors);
            is_faulty |= value.is_none() && node.get(field).is_some();
            value
        });
        if node.get("base").is_none() {
            errors.absent(at, format!("{key}: `base` is missing"));
        }
        let reference = fields.read("to", Ok, errors).unwrap_or(name);
        let mention = Mention { at: node.get("to").map_or(at, |to| &to.at), key };
        let targets = self.components.find_ends(reference, Kind::Target, &mention, errors)?;
        let mut next = u128::from(base.filter(|_| !is_faulty)?);
        let offset = offset.unwrap_or(0);
        let mut windows = Vec::new();
        for &target in &targets {
            let claim = self.wiring.claim(bus, target, self.components);
            self.errors.accept(at, key, claim)?;
            let size = self.errors.accept(at, key, self.size(target, size, offset))??;
            let range = next..next + u128::from(size);
            if range.end.max(u128::from(offset) + u128::from(size)) > 1 << 64 {
                self.errors
                    .error(at, format!("{key}: the window runs past the last 64-bit address"));
                return None;
            }
            next += u128::from(stride.unwrap_or(size));
            let name =
                if targets.len() > 1 { self.components.short_name(target) } else { name.into() };
            windows.push(Window { name, at: at.clone(), entry, range, offset, target });
        }
        Some(windows)
    }

    /// `None` if the size depends on a faulty parameter.
    fn size(&self, target: End, given: Option<u64>, offset: u64) -> Result<Option<u64>, String> {
        let owner = &self.components.instances[target.instance];
        let name = &owner.declared;
        let span = self.components.port(target).span.as_ref().map(|span| owner.number(span));
        match (given, span) {
            (Some(0), _) => Err("the size is zero".into()),
            (None, None) => Err(format!("`size` is missing, and {name} has none of its own")),
            (None, Some(Some(span))) if offset >= span => {
                Err(format!("the offset is past the end of {name}'s {}", show_size(span.into())))
            }
            (None, Some(span)) => Ok(span.map(|span| span - offset)),
            (Some(size), Some(Some(span)))
                if owner.model.memory && size > span.saturating_sub(offset) =>
            {
                let [end, span] =
                    [u128::from(offset) + u128::from(size), span.into()].map(show_size);
                Err(format!("the window needs {end} of {name}, which has only {span}"))
            }
            (size, _) => Ok(size),
        }
    }

    fn check_overlaps(&mut self, windows: &[Window], key: &str) {
        let mut sorted: Vec<_> = windows.iter().collect();
        sorted.sort_by_key(|window| window.range.start);
        let mut reported = HashSet::new();
        let mut furthest: Option<&Window> = None;
        for window in sorted {
            if let Some(other) = furthest.filter(|other| window.range.start < other.range.end) {
                let [this, that] = [window, other].map(|window| {
                    format!("{} ({})", quoted(&window.name), show_range(&window.range))
                });
                // An entry has a window for each instance of its target.
                if reported.insert(window.entry) {
                    let message = format!("{key}: {this} overlaps {that} at {}", other.at);
                    self.errors.error(&window.at, message);
                }
            }
            furthest =
                furthest.filter(|other| other.range.end >= window.range.end).or(Some(window));
        }
    }
}
