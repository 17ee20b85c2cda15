//! Expands `components` into instances, each with its model and its parameters.

use super::{Clocks, check_name, parameters};
use crate::catalogue::{Catalogue, Model};
use crate::diagnostics::{Diagnostics, quoted};
use crate::document::{COMPONENT_KEYS, Fields, Node, Value, merge, substitute};
use crate::isa::Isa;
use crate::{limits, quantity};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

pub struct Instance {
    pub name: String,
    /// The component's own name, under which its instances share their errors.
    pub declared: String,
    pub model: Rc<Model>,
    pub node: Node,
    /// The parameters that were given, each with its value unless that is faulty.
    pub settings: IndexMap<String, Option<String>>,
}

#[derive(Default)]
pub struct Components {
    pub instances: Vec<Instance>,
    /// The instances that each name stands for: one, or all of a repeated component's.
    pub names: IndexMap<String, Range<usize>>,
    /// Components that have no usable model. To mention one is no further error.
    broken: HashMap<String, Node>,
}

impl Instance {
    /// `reference` is a number, or the name of an integer parameter.
    pub fn number(&self, reference: &str) -> Option<u64> {
        let Some(parameter) = self.model.parameter(reference) else {
            return reference.parse().ok();
        };
        self.value(&parameter.name)?.parse().ok()
    }

    /// A parameter's value or default, unless it is faulty.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.settings.get(name).unwrap_or(&self.model.parameter(name)?.default).as_deref()
    }

    /// Known only for the built-in core.
    pub fn isa(&self) -> Option<Isa> {
        Isa::parse(self.value("isa").filter(|_| self.model.is_rv32())?).ok()
    }
}

impl Components {
    pub fn read(
        root: &Node,
        catalogue: &Catalogue,
        clocks: &Clocks,
        errors: &mut Diagnostics,
    ) -> Components {
        let section = root.get("components");
        let entries = section.map(|all| all.entries("components", errors)).unwrap_or_default();
        if entries.is_empty() {
            errors.absent(&section.unwrap_or(root).at, "the platform has no `components`");
        }
        // An entry without a model may adjust one instance of a repeated component.
        let (declared, adjustments): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(_, node)| node.get("model").is_some());
        let adjustments: IndexMap<&str, &Node> = adjustments.into_iter().collect();

        let mut components = Components::default();
        let (mut values_left, mut instances_left) = (limits::VALUES, limits::INSTANCES);
        for (name, node) in declared {
            errors.accept(&node.at, "components", check_name(name));
            let fields = Fields { node, prefix: format!("{name}.") };
            let model = find_model(&fields, catalogue, errors);
            let count = fields.read("instances", instance_count, errors);
            let copies = count.unwrap_or(1);
            if copies > instances_left || copies * node.weight() > values_left {
                let (instances, values) = (limits::INSTANCES, limits::VALUES);
                let limit = format!("{instances} instances, or {values} values in them");
                errors.gap(
                    &node.at,
                    format!("`{name}` takes the platform past the limit of {limit}"),
                );
                break;
            }
            (instances_left, values_left) =
                (instances_left - copies, values_left - copies * node.weight());
            if count.is_none() && node.get("instances").is_some() {
                components.broken.insert(name.to_owned(), node.clone());
                continue;
            }
            let first = components.instances.len();
            for index in 0..copies {
                let (own_name, mut own) = match count {
                    Some(_) => (
                        format!("{name}{index}"),
                        errors.for_instance(name, first + index, |errors| {
                            substitute(node, index, errors)
                        }),
                    ),
                    None => (name.to_owned(), node.clone()),
                };
                if let Some(&adjustment) = adjustments.get(&*own_name) {
                    if let Some(again) = adjustment.get("instances") {
                        errors.error(&again.at, format!("{own_name} is one instance of `{name}`"));
                    }
                    merge(&mut own, adjustment.clone());
                }
                match &model {
                    Some(model) => errors.for_instance(name, first + index, |errors| {
                        components.add(own_name, name, model, own, clocks, errors)
                    }),
                    None => drop(components.broken.insert(own_name, own)),
                }
            }
            if count.is_some() && model.is_some() {
                components.name(name, first..components.instances.len(), node, errors);
            } else if count.is_some() {
                components.broken.insert(name.to_owned(), Node::map([], node.at.clone()));
            }
        }
        components.check_adjustments(&adjustments, errors);
        components
    }

    fn add(
        &mut self,
        name: String,
        declared: &str,
        model: &Rc<Model>,
        node: Node,
        clocks: &Clocks,
        errors: &mut Diagnostics,
    ) {
        let parameters = model.parameters.iter().map(|parameter| &*parameter.name);
        let known: Vec<&str> = parameters.chain(COMPONENT_KEYS).collect();
        let fields = node.fields(declared, &known, errors);
        let settings = parameters::read(&fields, model, clocks, errors);
        self.name(&name, self.instances.len()..self.instances.len() + 1, &node, errors);
        let (declared, model) = (declared.to_owned(), model.clone());
        self.instances.push(Instance { name, declared, model, node, settings });
    }

    fn name(&mut self, name: &str, instances: Range<usize>, node: &Node, errors: &mut Diagnostics) {
        if let Some(other) = self.names.insert(name.to_owned(), instances) {
            let other = &self.instances[other.start].node.at;
            let message = format!(
                "the name `{name}` is already taken by the component at {other}: rename one, or \
                 leave out `model` to adjust an instance"
            );
            errors.gap(&node.at, message);
        }
    }

    fn check_adjustments(&mut self, adjustments: &IndexMap<&str, &Node>, errors: &mut Diagnostics) {
        for (&name, &node) in adjustments {
            if self.names.contains_key(name) || self.is_broken(name) {
                continue;
            }
            let keys = node.entries(name, errors);
            let misspelt = keys.iter().find(|(key, _)| strsim::osa_distance(key, "model") <= 1);
            let message = match misspelt {
                Some((key, _)) => format!("unknown key `{key}` in {name}; did you mean `model`?"),
                None => format!(
                    "{} has no `model`, and there is no such component to adjust{}",
                    quoted(name),
                    errors.hint(&node.at, name, self.names.keys())
                ),
            };
            errors.absent(&misspelt.map_or(node, |(_, node)| node).at, message);
            self.broken.insert(name.to_owned(), node.clone());
        }
    }

    pub fn is_broken(&self, name: &str) -> bool {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        self.broken.contains_key(name) || self.broken.contains_key(stem)
    }

    /// Whether a broken component looks like a memory or a bus.
    pub fn may_have_lost_memory(&self) -> bool {
        self.broken.values().any(|node| node.get("size").or(node.get("map")).is_some())
    }

    /// The components that broken ones seem to be bound to.
    pub fn named_by_broken(&self) -> HashSet<usize> {
        fn gather<'n>(node: &'n Node, words: &mut Vec<&'n str>) {
            match &node.value {
                Value::Null => {}
                Value::Text(text) => words.push(text),
                Value::List(items) => items.iter().for_each(|item| gather(item, words)),
                Value::Map(entries) => {
                    words.extend(entries.keys().map(String::as_str));
                    entries.values().for_each(|node| gather(node, words));
                }
            }
        }
        let mut words = Vec::new();
        self.broken.values().for_each(|node| gather(node, &mut words));
        let names: HashSet<_> = words.iter().filter_map(|word| word.split('.').next()).collect();
        names.into_iter().filter_map(|name| self.names.get(name)).flat_map(Range::clone).collect()
    }
}

fn find_model(
    fields: &Fields,
    catalogue: &Catalogue,
    errors: &mut Diagnostics,
) -> Option<Rc<Model>> {
    let name = fields.read("model", Ok, errors)?;
    let model = catalogue.find(name).cloned();
    if model.is_none() && !catalogue.is_partial {
        let at = &fields.node.get("model")?.at;
        let hint = errors.hint(at, name, catalogue.models.iter().map(|model| &model.name));
        let hint = if hint.is_empty() { "; `tweto models` lists them".into() } else { hint };
        let message = format!("{}model: unknown model {}{hint}", fields.prefix, quoted(name));
        errors.error(at, message);
    }
    model
}

fn instance_count(text: &str) -> Result<usize, String> {
    let count = usize::try_from(quantity::unsigned(text)?).unwrap_or(usize::MAX);
    let outside = || format!("{count} is not between 1 and the limit of {}", limits::INSTANCES);
    Some(count).filter(|count| (1..=limits::INSTANCES).contains(count)).ok_or_else(outside)
}
