//! Checks a component's parameters, and puts them in the form that the simulation reads.

use super::Clocks;
use crate::catalogue::{Model, Parameter, Type};
use crate::diagnostics::{Diagnostics, quoted};
use crate::document::{Fields, Node};
use crate::isa::Isa;
use crate::quantity;
use indexmap::IndexMap;
use std::cmp::Ordering;

pub fn read(
    fields: &Fields,
    model: &Model,
    clocks: &Clocks,
    errors: &mut Diagnostics,
) -> IndexMap<String, Option<String>> {
    let mut settings = IndexMap::new();
    for parameter @ Parameter { name, .. } in &model.parameters {
        let key = format!("{}{name}", fields.prefix);
        if let Some(node) = fields.node.get(name) {
            let value = if model.is_rv32() && name == "isa" {
                node.text().and_then(Isa::parse).map(|isa| isa.to_string())
            } else {
                convert(node, parameter, clocks, errors)
                    .and_then(|value| check_limits(value, parameter))
            };
            settings.insert(name.clone(), errors.accept(&node.at, &key, value));
        } else if parameter.required {
            let message = format!("{key} is missing: the model `{}` requires it", model.name);
            errors.absent(&fields.node.at, message);
        }
    }
    settings
}

fn convert(
    node: &Node,
    parameter: &Parameter,
    clocks: &Clocks,
    errors: &Diagnostics,
) -> Result<String, String> {
    if parameter.kind == Type::String && node.is_blank() {
        return Ok(String::new());
    }
    let text = node.text()?;
    Ok(match parameter.kind {
        Type::Integer | Type::Address | Type::Size => quantity::integer(text)?.to_string(),
        Type::Time => quantity::picoseconds(text)?.to_string(),
        Type::Frequency => match clocks.get(text) {
            // A faulty clock has had its own error.
            Some(hertz) => hertz.unwrap_or(1.0).to_string(),
            None if text.starts_with(char::is_alphabetic) => {
                let hint = errors.hint(&node.at, text, clocks.keys());
                return Err(format!(
                    "{} is not a frequency or one of `clocks`{hint}",
                    quoted(text)
                ));
            }
            None => quantity::hertz(text)?.to_string(),
        },
        Type::Real => quantity::real(text)?.to_string(),
        Type::Boolean => quantity::boolean(text)?.to_string(),
        Type::Choice if !parameter.choices.iter().any(|choice| choice == text) => {
            let hint = errors.hint(&node.at, text, &parameter.choices);
            return Err(format!("{} is not one of the choices{hint}", quoted(text)));
        }
        Type::Choice | Type::String => text.to_owned(),
        Type::Path | Type::Folder => {
            let path = if parameter.kind == Type::Folder { node.folder()? } else { node.path()? };
            let path = std::path::absolute(path).map_err(|error| error.to_string())?;
            path.into_os_string().into_string().map_err(|_| "the path is not UTF-8".to_owned())?
        }
    })
}

fn check_limits(value: String, parameter: &Parameter) -> Result<String, String> {
    let compare = |limit: &str| match (value.parse::<i128>(), limit.parse::<i128>()) {
        (Ok(value), Ok(limit)) => Some(value.cmp(&limit)),
        _ => value.parse::<f64>().ok()?.partial_cmp(&limit.parse().ok()?),
    };
    let limits = [
        (&parameter.minimum, Ordering::Less, "below the minimum"),
        (&parameter.maximum, Ordering::Greater, "above the maximum"),
    ];
    for (limit, beyond, words) in limits {
        if let Some(limit) = limit.as_ref().filter(|limit| compare(limit) == Some(beyond)) {
            let (value, limit) = (parameter.show(&value), parameter.show(limit));
            return Err(format!("{value} is {words} of {limit}"));
        }
    }
    Ok(value)
}
