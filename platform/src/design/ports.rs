//! Finds the socket or wire that a name such as `plic.source10` stands for.

use super::components::{Components, Instance};
use crate::catalogue::{Kind, Port};
use crate::diagnostics::{Diagnostics, Location, quoted};
use std::ops::Range;

/// One socket or one wire of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct End {
    pub instance: usize,
    pub port: usize,
    /// Within a vector of wires, from 0.
    pub index: u64,
}

/// Where a name was written, for the errors about it.
pub struct Mention<'m> {
    pub at: &'m Location,
    pub key: &'m str,
}

impl Instance {
    /// How many wires `port` has. If the parameter that says so is faulty, any number will do.
    pub fn width(&self, port: &Port) -> u64 {
        port.count.as_ref().map_or(1, |count| self.number(count).unwrap_or(u64::MAX))
    }

    fn describe(&self, port: &Port) -> String {
        let Port { name, first, .. } = port;
        match self.width(port) {
            _ if port.count.is_none() => name.clone(),
            1 | u64::MAX => format!("{name}{first}"),
            width => format!("{name}{first} to {name}{}", (first + width).saturating_sub(1)),
        }
    }
}

impl Components {
    pub fn port(&self, end: End) -> &Port {
        &self.instances[end.instance].model.ports[end.port]
    }

    pub fn port_name(&self, end: End) -> String {
        let port = self.port(end);
        match port.count {
            Some(_) => format!("{}{}", port.name, port.first + end.index),
            None => port.name.clone(),
        }
    }

    pub fn full_name(&self, end: End) -> String {
        format!("{}.{}", self.instances[end.instance].name, self.port_name(end))
    }

    /// The instance's name alone, if that already means this socket.
    pub fn short_name(&self, end: End) -> String {
        let instance = &self.instances[end.instance];
        let is_default = instance.model.first_port(self.port(end).kind) == Some(end.port);
        if is_default { instance.name.clone() } else { self.full_name(end) }
    }

    /// The port of `instance` that is called `name`.
    pub fn find_port(
        &self,
        instance: usize,
        name: &str,
        mention: &Mention,
        errors: &mut Diagnostics,
    ) -> Option<End> {
        let owner = &self.instances[instance];
        let name = without_brackets(name);
        let ports = || owner.model.ports.iter().enumerate().filter(|(_, p)| p.kind != Kind::Map);
        let mut fault = None;
        for (port, description) in ports() {
            let Some(suffix) = name.strip_prefix(&description.name) else { continue };
            let width = owner.width(description);
            let index = match suffix.parse::<u64>() {
                _ if suffix.is_empty() => (width == 1).then_some(0),
                Ok(number) if description.count.is_some() => number.checked_sub(description.first),
                _ => continue,
            };
            match index.filter(|&index| index < width) {
                Some(index) => return Some(End { instance, port, index }),
                None => fault = Some(format!("; it has {}", owner.describe(description))),
            }
        }
        let hint = fault.unwrap_or_else(|| {
            errors.hint(
                mention.at,
                &name,
                ports().map(|(_, description)| owner.describe(description)),
            )
        });
        let message =
            format!("{}: {} has no port {}{hint}", mention.key, owner.declared, quoted(&name));
        errors.error(mention.at, message);
        None
    }

    /// The ports of the `kind` that `reference` names: one for each instance of the component.
    pub fn find_ends(
        &self,
        reference: &str,
        kind: Kind,
        mention: &Mention,
        errors: &mut Diagnostics,
    ) -> Option<Vec<End>> {
        let (component, port) = match reference.split_once('.') {
            Some((component, port)) => (component, Some(port)),
            None => (reference, None),
        };
        let instances = self.find_instances(&without_brackets(component), mention, errors)?;
        let find = |instance| {
            let end = match port {
                Some(name) => self.find_port(instance, name, mention, errors)?,
                None => self.default_port(instance, kind, mention, errors)?,
            };
            let found = self.port(end).kind;
            if found != kind {
                let name = self.full_name(end);
                let (key, found, wanted) = (mention.key, found.noun(), kind.noun());
                errors.error(
                    mention.at,
                    format!("{key}: {name} is {found}, but this needs {wanted}"),
                );
            }
            (found == kind).then_some(end)
        };
        instances.map(find).collect()
    }

    pub fn find_instances(
        &self,
        name: &str,
        mention: &Mention,
        errors: &mut Diagnostics,
    ) -> Option<Range<usize>> {
        let found = self.names.get(name).cloned();
        if found.is_none() && !self.is_broken(name) {
            let hint = errors.hint(mention.at, name, self.names.keys());
            let message = format!("{}: there is no component {}{hint}", mention.key, quoted(name));
            errors.absent(mention.at, message);
        }
        found
    }

    /// A component alone means its first socket of the kind, or its only wire of it.
    fn default_port(
        &self,
        instance: usize,
        kind: Kind,
        mention: &Mention,
        errors: &mut Diagnostics,
    ) -> Option<End> {
        let owner = &self.instances[instance];
        let candidates: Vec<_> =
            owner.model.ports.iter().filter(|port| port.kind == kind).collect();
        let is_socket = matches!(kind, Kind::Initiator | Kind::Target);
        let is_clear = is_socket || matches!(candidates[..], [only] if owner.width(only) == 1);
        let (key, name) = (mention.key, &owner.declared);
        let message = match owner.model.first_port(kind) {
            Some(port) if is_clear => return Some(End { instance, port, index: 0 }),
            Some(_) => {
                let names: Vec<_> = candidates.iter().map(|port| owner.describe(port)).collect();
                format!("{key}: write {name}.PORT, where the port is one of {}", names.join(", "))
            }
            None => format!("{key}: this needs {}, and {name} has none", kind.noun()),
        };
        errors.error(mention.at, message);
        None
    }
}

/// `source[10]` is another way to write `source10`.
fn without_brackets(name: &str) -> String {
    name.trim().replace(['[', ']'], "")
}
