//! `tweto models`.

use super::columns;
use anyhow::{Context, Result};
use std::borrow::Cow;
use tweto_platform::catalogue::{Catalogue, Kind, Model, Parameter, Port, Type};
use tweto_platform::diagnostics::{quoted, suggest};
use tweto_platform::quantity::show_size;

pub fn render(catalogue: &Catalogue, names: &[Cow<str>]) -> Result<String> {
    let find = |name: &Cow<str>| {
        catalogue.find(name).with_context(|| {
            let known = catalogue.models.iter().map(|model| &model.name);
            format!("unknown model {}{}", quoted(name), suggest(name, known))
        })
    };
    let mut models = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    if names.is_empty() {
        models.extend(&catalogue.models);
    }
    Ok(models.iter().map(|model| describe(model)).collect::<Vec<_>>().join("\n"))
}

fn describe(model: &Model) -> String {
    let rows = model.parameters.iter().map(parameter).chain(model.ports.iter().map(port));
    let separator = if model.summary.is_empty() { "" } else { ": " };
    format!(
        "{}{separator}{}\n{}",
        model.name,
        model.summary,
        columns::render(&rows.collect::<Vec<_>>())
    )
}

fn parameter(parameter: &Parameter) -> [String; 4] {
    let kind = match parameter.kind {
        Type::Choice => parameter.choices.join("|"),
        kind => format!("{kind:?}").to_lowercase(),
    };
    let default = match &parameter.default {
        _ if parameter.required => "required".into(),
        value => {
            value.as_ref().map(|value| format!("= {}", parameter.show(value))).unwrap_or_default()
        }
    };
    // The limits of the C++ type are left out.
    let is_notable = |limit: &&String| {
        let of_type = |limit: i128| {
            [7, 8, 15, 16, 31, 32, 63, 64]
                .iter()
                .any(|bits| [(1 << bits) - 1, -(1 << bits)].contains(&limit))
        };
        !limit.parse().is_ok_and(|limit| limit == 0 || of_type(limit))
    };
    let limits = [("at least", &parameter.minimum), ("at most", &parameter.maximum)].map(
        |(words, limit)| {
            limit
                .as_ref()
                .filter(is_notable)
                .map(|limit| format!("{words} {}", parameter.show(limit)))
        },
    );
    let notes =
        [Some(parameter.help.clone()).filter(|help| !help.is_empty())].into_iter().chain(limits);
    [parameter.name.clone(), kind, default, notes.flatten().collect::<Vec<_>>().join("; ")]
}

fn port(port: &Port) -> [String; 4] {
    let show = |reference: &String, number: fn(u128) -> String| {
        reference.parse().map_or(format!("`{reference}`"), number)
    };
    let (kind, extent) = match port.kind {
        Kind::Map => ("address map", None),
        Kind::Initiator => ("initiator socket", None),
        Kind::Target => ("target socket", port.span.as_ref().map(|span| show(span, show_size))),
        Kind::Input | Kind::Output => {
            let kind = if port.kind == Kind::Input { "input wire" } else { "output wire" };
            (kind, port.count.as_ref().map(|count| show(count, |number| number.to_string())))
        }
    };
    let name = format!("{}{}", port.name, if port.count.is_some() { "N" } else { "" });
    let help = if port.optional { format!("{} (optional)", port.help) } else { port.help.clone() };
    [name, kind.into(), extent.unwrap_or_default(), help.trim().into()]
}
