//! `tweto schema`: the format and the models as a JSON Schema.
//!
//! Any file may be part of a platform, so nothing is required, and `null` is allowed everywhere.

use serde_json::{Map, Value, json};
use tweto_platform::build::firmware::LEVELS;
use tweto_platform::catalogue::{Catalogue, Kind, Model, Parameter, Type};
use tweto_platform::design::test::LINE_ENDS;
use tweto_platform::document::VERSION;

fn of(definition: &str, description: &str) -> Value {
    json!({"allOf": [{"$ref": format!("#/definitions/{definition}")}], "description": description})
}

fn closed(properties: Value) -> Value {
    json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
}

fn named(values: Value, description: &str) -> Value {
    json!({"type": ["object", "null"], "additionalProperties": values, "description": description})
}

/// Text that matches `pattern`, or that has `$i` or `$( )` in it.
fn scalar(types: &[&str], pattern: &str) -> Value {
    let types = [types, &["string", "null"]].concat();
    json!({"type": types, "pattern": format!("^\\s*({pattern})\\s*$|\\$")})
}

fn definitions() -> Value {
    let decimal = "[-+]?[0-9_.]+([eE][-+]?[0-9]+)? *";
    let window = closed(json!({
        "base": of("integer", "The first address"),
        "size": of("integer", "The default is the target's own size"),
        "offset": of("integer", "The target's address for `base`"),
        "stride": of("integer", "From one instance's base to the next"),
        "to": of("text", "The target, if it is not the window's name"),
    }));
    let levels: Vec<Value> =
        LEVELS.iter().map(|&level| level.into()).chain((0..=3).map(Value::from)).collect();
    let image = closed(json!({
        "file": of("text", "An ELF file or a raw image"),
        "format": {"enum": ["elf", "raw", null]},
        "address": of("integer", "Where a raw image goes, or where sources are linked without a script"),
        "offset": of("integer", "Where a raw image goes within this memory"),
        "sources": of("texts", "C and assembly files to build"),
        "script": of("text", "The linker script"),
        "include_dirs": of("texts", "Folders of headers"),
        "defines": named(json!({"type": ["number", "boolean", "string", "null"]}), "Macros with integer values"),
        "optimize": {"enum": levels},
    }));
    json!({
        "text": {"type": ["string", "null"]},
        "texts": {"type": ["string", "array", "null"], "items": {"type": "string"}},
        "integer": scalar(&["integer"], &format!("[-+]?0[xXbBoO][0-9a-fA-F_]+|{decimal}([kKmMgGtT][iI]?)?[bB]?")),
        "real": scalar(&["number"], decimal),
        "time": scalar(&["integer"], &format!("0|{decimal}([pPnNuUmM\u{b5}\u{3bc}]?[sS]|sec)")),
        "frequency": scalar(&["number"], &format!("{decimal}([kKmMgG]?[hH][zZ])?|[A-Za-z_][-\\w]*")),
        "boolean": scalar(&["boolean", "integer"], "[Tt]rue|[Ff]alse|[Yy]es|[Nn]o|[Oo]n|[Oo]ff|[01]"),
        "window": {"anyOf": [{"$ref": "#/definitions/integer"}, window]},
        "image": {"anyOf": [{"type": "string"}, image]},
    })
}

fn test() -> Value {
    let text = |description| json!({"type": ["string", "number", "boolean", "null"], "description": description});
    let one_or_more = |item: Value| json!({"anyOf": [item, {"type": "array", "items": item}]});
    let pattern = text("A regular expression that a line of output matches");
    let console = of("text", "The component whose console is meant");
    let step = closed(json!({
        "expect": text("A text to wait for"),
        "pattern": pattern,
        "within": of("time", "How long to wait for it"),
        "send": text("A line of input"),
        "wait": of("time", "A pause"),
        "console": console,
    }));
    let forbidden = json!({"anyOf": [text("A text"), closed(json!({"pattern": pattern}))]});
    let line_ends: Vec<_> = LINE_ENDS.iter().map(|&(name, _)| Some(name)).chain([None]).collect();
    closed(json!({
        "steps": one_or_more(step),
        "fail_on": one_or_more(forbidden),
        "within": of("time", "The default for each step"),
        "console": console,
        "line_end": {"enum": line_ends, "description": "What `send` adds"},
        "stop": of("boolean", "Whether the run ends after the last step"),
    }))
}

fn parameter(parameter: &Parameter) -> Value {
    let mut schema = match parameter.kind {
        Type::Integer | Type::Address | Type::Size => of("integer", &parameter.help),
        Type::Time => of("time", &parameter.help),
        Type::Frequency => of("frequency", &parameter.help),
        Type::Real => of("real", &parameter.help),
        Type::Boolean => of("boolean", &parameter.help),
        Type::Path | Type::Folder => of("text", &parameter.help),
        Type::String => {
            json!({"type": ["string", "number", "boolean", "null"], "description": parameter.help})
        }
        Type::Choice => {
            json!({"anyOf": [{"enum": parameter.choices}, {"type": "null"}], "description": parameter.help})
        }
    };
    if let Some(default) = &parameter.default {
        schema["default"] = parameter.show(default).into();
    }
    schema
}

/// What a component may hold once its model is known.
fn model(model: &Model) -> Value {
    let can_load = model.memory || model.first_port(Kind::Initiator).is_some();
    let keys = [
        ("model", true),
        ("instances", true),
        ("bind", true),
        ("image", can_load),
        ("map", model.first_port(Kind::Map).is_some()),
    ];
    let keys =
        keys.into_iter().filter(|&(_, applies)| applies).map(|(key, _)| (key.into(), json!(true)));
    let properties: Map<_, _> =
        keys.chain(model.parameters.iter().map(|p| (p.name.clone(), parameter(p)))).collect();
    json!({
        "if": {"type": "object", "properties": {"model": {"const": model.name}}, "required": ["model"]},
        "then": closed(properties.into()),
    })
}

pub fn describe(catalogue: &Catalogue) -> Value {
    let models = catalogue.models.iter();
    let names =
        models.clone().map(|model| json!({"const": model.name, "description": model.summary}));
    let image = json!({"$ref": "#/definitions/image"});
    let component = json!({
        "type": ["object", "null"],
        "properties": {
            "model": {"anyOf": names.chain([json!({"type": "string"})]).collect::<Vec<_>>()},
            "instances": of("integer", "Makes NAME0, NAME1 and so on, with $i as the number"),
            "bind": named(json!({"$ref": "#/definitions/texts"}), "Each port, and the COMPONENT or COMPONENT.PORT that it is bound to"),
            "map": named(json!({"$ref": "#/definitions/window"}), "Each target, and its base address or its window"),
            "image": {"anyOf": [image, {"type": "array", "items": image}], "description": "What to load before the run"},
        },
        "allOf": models.map(|each| model(each)).collect::<Vec<_>>(),
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Tweto platform",
        "type": "object",
        "properties": {
            "version": {"enum": [VERSION, VERSION.to_string()], "description": "The version of the format"},
            "description": {"type": "string"},
            "include": of("texts", "Platform files that this one overrides"),
            "templates": {"description": "A place for YAML anchors"},
            "sources": of("texts", "C++ files with your own models"),
            "include_dirs": of("texts", "Folders of headers for `sources`"),
            "libraries": of("texts", "Shared libraries with your own models"),
            "quantum": of("time", "How far an initiator may run ahead"),
            "time": of("time", "The limit on simulated time"),
            "clocks": named(json!({"$ref": "#/definitions/frequency"}), "Named frequencies"),
            "components": named(component, "Each component, by name"),
            "test": test(),
        },
        "patternProperties": {"^x-": true},
        "additionalProperties": false,
        "definitions": definitions(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;
    use tweto_platform::build::firmware;
    use tweto_platform::design::{images, test, windows::WINDOW_KEYS};
    use tweto_platform::document::{COMPONENT_KEYS, TOP_KEYS};

    #[test]
    fn the_schema_has_the_keys_that_the_reader_has() {
        let schema = describe(&Catalogue::built_in());
        let check = |pointer: &str, keys: &[&str]| {
            let properties = schema.pointer(pointer).unwrap()["properties"].as_object().unwrap();
            let found: BTreeSet<_> = properties.keys().map(String::as_str).collect();
            assert_eq!(found, keys.iter().copied().collect());
        };
        check("", &TOP_KEYS);
        check("/properties/components/additionalProperties", &COMPONENT_KEYS);
        check("/properties/test", &test::KEYS);
        check("/properties/test/properties/steps/anyOf/0", &test::STEP_KEYS);
        check("/definitions/window/anyOf/1", &WINDOW_KEYS);
        check("/definitions/image/anyOf/1", &[&images::FILE_KEYS[..], &firmware::KEYS].concat());
    }
}
