//! Reads each `bind`, which may name a connection from either of its ends.

use super::Clocks;
use super::components::Components;
use super::ports::{End, Mention};
use crate::catalogue::Kind;
use crate::diagnostics::{Diagnostics, Location, nearest};
use crate::document::Node;
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Driver {
    Output(End),
    /// An index into the clocks.
    Clock(usize),
}

#[derive(Default)]
pub struct Wiring {
    /// The target of each initiator socket. Those of buses are in their windows.
    pub sockets: IndexMap<End, (End, Location)>,
    /// The driver of each input.
    pub wires: IndexMap<End, (Driver, Location)>,
    /// The first socket that was bound to each target.
    callers: HashMap<End, End>,
    /// Instances with a faulty binding, whose unbound sockets are no news.
    excused: HashSet<usize>,
    /// Each may stand for thousands of those, and be mentioned as often.
    excused_names: HashSet<String>,
}

impl Wiring {
    pub fn read(components: &Components, clocks: &Clocks, errors: &mut Diagnostics) -> Wiring {
        let mut wiring = Wiring { excused: components.named_by_broken(), ..Wiring::default() };
        for (instance, owner) in components.instances.iter().enumerate() {
            errors.for_instance(&owner.declared, instance, |errors| {
                wiring.read_instance(instance, components, clocks, errors)
            });
        }
        wiring
    }

    fn read_instance(
        &mut self,
        instance: usize,
        components: &Components,
        clocks: &Clocks,
        errors: &mut Diagnostics,
    ) {
        let owner = &components.instances[instance];
        let Some(section) = owner.node.get("bind") else { return };
        let key = format!("{}.bind", owner.declared);
        for (port, value) in section.entries(&key, errors) {
            let key = format!("{key}.{port}");
            let mention = Mention { at: &value.at, key: &key };
            let own = components.find_port(instance, port, &mention, errors);
            let others = if value.is_blank() { std::slice::from_ref(value) } else { value.items() };
            for other in others {
                let own = own.filter(|_| !errors.is_repeat(&other.at));
                let bind = |own| self.bind(own, other, &key, components, clocks, errors);
                if own.and_then(bind).is_none() {
                    self.excused.insert(instance);
                    self.excuse(other.text().unwrap_or_default(), components);
                }
            }
        }
    }

    /// Notes that the component in `reference` was meant to be bound.
    pub fn excuse(&mut self, reference: &str, components: &Components) {
        let name = reference.split('.').next().unwrap_or_default();
        if !self.excused_names.insert(name.to_owned()) {
            return;
        }
        // A guess compares the name with every other.
        const GUESSES: usize = 16;
        let names = &components.names;
        let may_guess = self.excused_names.len() <= GUESSES && !components.is_broken(name);
        let guess = || may_guess.then(|| nearest(name, names.keys().map(String::as_str)))?;
        let meant = names.get(name).or_else(|| names.get(guess()?));
        self.excused.extend(meant.cloned().into_iter().flatten());
    }

    fn bind(
        &mut self,
        own: End,
        other: &Node,
        key: &str,
        components: &Components,
        clocks: &Clocks,
        errors: &mut Diagnostics,
    ) -> Option<()> {
        let (at, kind) = (&other.at, components.port(own).kind);
        let reference = errors.accept(at, key, other.text())?;
        if let Some(clock) = clocks.get_index_of(reference).filter(|_| kind == Kind::Input) {
            return errors.accept(at, key, self.drive(own, Driver::Clock(clock), at, components));
        }
        for end in components.find_ends(reference, kind.opposite(), &Mention { at, key }, errors)? {
            let result = match kind {
                Kind::Initiator | Kind::Map => self.connect(own, end, at, components),
                Kind::Target => self.connect(end, own, at, components),
                Kind::Input => self.drive(own, Driver::Output(end), at, components),
                Kind::Output => self.drive(end, Driver::Output(own), at, components),
            };
            errors.accept(at, key, result)?;
        }
        Some(())
    }

    fn connect(
        &mut self,
        initiator: End,
        target: End,
        at: &Location,
        components: &Components,
    ) -> Result<(), String> {
        let (first, place) = self.sockets.entry(initiator).or_insert((target, at.clone()));
        if *first != target {
            let (socket, first) = (components.full_name(initiator), components.full_name(*first));
            return Err(format!(
                "{socket} is already bound to {first} at {place}: use a router to reach both"
            ));
        }
        self.claim(initiator, target, components)
    }

    /// Records that `initiator` calls `target`.
    pub fn claim(&mut self, initiator: End, target: End, all: &Components) -> Result<(), String> {
        let first = *self.callers.entry(target).or_insert(initiator);
        if first == initiator || all.port(target).multiple {
            return Ok(());
        }
        let (target, first) = (all.full_name(target), &all.instances[first.instance].name);
        Err(format!(
            "{target} takes one initiator, and already has {first}: put a router before it"
        ))
    }

    fn drive(
        &mut self,
        input: End,
        driver: Driver,
        at: &Location,
        components: &Components,
    ) -> Result<(), String> {
        let (first, place) = self.wires.entry(input).or_insert((driver, at.clone()));
        let first = match *first {
            same if same == driver => return Ok(()),
            Driver::Output(output) => components.full_name(output),
            Driver::Clock(_) => "a clock".into(),
        };
        let input = components.full_name(input);
        Err(format!("{input} is already driven by {first} at {place}, and takes only one driver"))
    }

    /// Whether every bus and memory that was meant to be bound is.
    pub fn has_no_holes(&self, components: &Components) -> bool {
        let matters = |&instance: &usize| {
            let model = &components.instances[instance].model;
            model.memory || model.first_port(Kind::Map).is_some()
        };
        !self.excused.iter().any(matters) && !components.may_have_lost_memory()
    }

    /// Reports the sockets that nothing is bound to. Wires may stay open.
    pub fn check_sockets(&self, components: &Components, errors: &mut Diagnostics) {
        let mut reported = HashSet::new();
        for (instance, owner) in components.instances.iter().enumerate() {
            for (port, description) in owner.model.ports.iter().enumerate() {
                let (end, name) = (End { instance, port, index: 0 }, &description.name);
                let advice = match description.kind {
                    _ if description.optional || self.excused.contains(&instance) => continue,
                    Kind::Initiator if !self.sockets.contains_key(&end) => {
                        format!("add `bind: {{{name}: TARGET}}`")
                    }
                    Kind::Target if !self.callers.contains_key(&end) => {
                        "put it in a bus's `map`, or bind an initiator to it".into()
                    }
                    _ => continue,
                };
                if reported.insert((&owner.declared, port)) {
                    let socket = components.full_name(end);
                    errors.absent(
                        &owner.node.at,
                        format!("the socket {socket} is unbound: {advice}"),
                    );
                }
            }
        }
    }
}
