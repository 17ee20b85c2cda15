//! Parses YAML from its events, because only they have positions, show duplicate keys, and let the
//! limits apply before anything is expanded.

use super::tree::{Node, Value};
use crate::diagnostics::{Diagnostics, Location, quoted};
use crate::limits;
use indexmap::IndexMap;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};
use std::collections::HashMap;

/// What stops a file from being read any further.
type Fatal = (Location, String);

struct Builder<'t, 'd> {
    events: Parser<'t, StrInput<'t>>,
    text: &'t str,
    whole: &'d Location,
    /// Whether places within the text are worth naming.
    has_lines: bool,
    anchors: HashMap<usize, Node>,
    values_left: &'d mut usize,
    errors: &'d mut Diagnostics,
}

pub fn parse(
    text: &str,
    whole: &Location,
    has_lines: bool,
    values_left: &mut usize,
    errors: &mut Diagnostics,
) -> Option<Node> {
    let (events, anchors) = (Parser::new_from_str(text), HashMap::new());
    let result = match text.find('\0') {
        Some(_) => Err((whole.clone(), "this is not a text file".into())),
        None => Builder { events, text, whole, has_lines, anchors, values_left, errors }.document(),
    };
    result.map_err(|(at, message)| errors.gap(&at, message)).ok()
}

impl<'t> Builder<'t, '_> {
    fn locate(&self, marker: Marker) -> Location {
        let position = self.has_lines.then_some((marker.line(), marker.col() + 1));
        Location { position, ..self.whole.clone() }
    }

    fn next(&mut self) -> Result<(Event<'t>, Span), Fatal> {
        let event = self.events.next_event().unwrap_or(Ok((Event::StreamEnd, Span::default())));
        event.map_err(|error| {
            let message = match error.info() {
                "recursion limit exceeded" => too_deep(),
                cause => {
                    format!("invalid YAML: {cause}{}", likely_cause(self.text, error.marker()))
                }
            };
            (self.locate(*error.marker()), message)
        })
    }

    fn document(&mut self) -> Result<Node, Fatal> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (Event::StreamEnd, _) => break,
                event => match self.node(event, 0)? {
                    node if node.is_blank() => {}
                    node if root.is_none() => root = Some(node),
                    node => return Err((node.at, "a file may hold only one YAML document".into())),
                },
            }
        }
        root.ok_or_else(|| (self.whole.clone(), "the file is empty".into()))
    }

    fn spend(&mut self, values: usize, at: &Location) -> Result<(), Fatal> {
        let left = self.values_left.checked_sub(values);
        *self.values_left = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| {
            let limit = limits::VALUES;
            (
                at.clone(),
                format!("with its aliases expanded, this passes the limit of {limit} values"),
            )
        })
    }

    fn node(&mut self, (event, span): (Event, Span), depth: usize) -> Result<Node, Fatal> {
        let at = self.locate(span.start);
        let (value, anchor, tag) = match event {
            Event::Alias(anchor) => return self.alias(anchor, at, depth),
            Event::Scalar(text, style, anchor, tag) => {
                if text.contains('\0') {
                    return Err((at, "a value may not hold the character \\0".into()));
                }
                self.spend(text.len() / limits::BYTES_PER_VALUE, &at)?;
                (scalar(&text, style), anchor, tag)
            }
            _ if depth >= limits::NESTING => return Err((at, too_deep())),
            Event::SequenceStart(anchor, tag) => (self.list(depth + 1)?, anchor, tag),
            Event::MappingStart(anchor, tag) => (self.mapping(depth + 1)?, anchor, tag),
            _ => return Err((at, "invalid YAML: expected a value".into())),
        };
        if let Some(tag) = tag.filter(|tag| !tag.is_yaml_core_schema()) {
            self.errors
                .error(&at, format!("the tag {} is not supported", quoted(&tag.to_string())));
        }
        let node = Node { value, at };
        self.spend(1, &node.at)?;
        if anchor != 0 {
            self.spend(node.weight(), &node.at)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, at: Location, depth: usize) -> Result<Node, Fatal> {
        let Some(node) = self.anchors.get(&anchor) else {
            return Err((at, "this alias is inside the value that it names".into()));
        };
        if depth + node.height() > limits::NESTING {
            return Err((at, too_deep()));
        }
        self.spend(node.weight(), &at)?;
        Ok(Node { value: self.anchors[&anchor].value.clone(), at })
    }

    fn list(&mut self, depth: usize) -> Result<Value, Fatal> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::List(items)),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Fatal> {
        let mut entries = IndexMap::<String, Node>::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                event => self.node(event, depth)?,
            };
            let event = self.next()?;
            let value = self.node(event, depth)?.value;
            let Ok(name) = key.text() else {
                self.errors.error(&key.at, "a key must be a name");
                continue;
            };
            if let Some(first) = entries.get(name) {
                let message = format!("duplicate key {}, first at {}", quoted(name), first.at);
                self.errors.error(&key.at, message);
            } else {
                entries.insert(name.to_owned(), Node { value, at: key.at.clone() });
            }
        }
        let Some((position, _, merged)) = entries.shift_remove_full("<<") else {
            return Ok(Value::Map(entries));
        };
        // Merged keys take the place of `<<`, and yield to the mapping's own and to earlier ones.
        let later = entries.split_off(position);
        for source in merged.items() {
            let Value::Map(inherited) = &source.value else {
                self.errors.error(&source.at, "`<<` takes a mapping, or a list of mappings");
                continue;
            };
            for (key, node) in inherited {
                entries.entry(key.clone()).or_insert_with(|| node.clone());
            }
        }
        entries.extend(later);
        Ok(Value::Map(entries))
    }
}

pub fn scalar(text: &str, style: ScalarStyle) -> Value {
    let is_null = style == ScalarStyle::Plain && ["null", "Null", "NULL", "~"].contains(&text);
    if is_null { Value::Null } else { Value::Text(text.to_owned()) }
}

fn too_deep() -> String {
    format!("this passes the limit of {} levels of nesting", limits::NESTING)
}

/// Explains the mistakes that the parser's message does not make plain.
fn likely_cause(text: &str, marker: &Marker) -> String {
    let mut lines = text.lines().take(marker.line());
    let culprit = lines.clone().last().and_then(|line| line.chars().nth(marker.col()));
    match lines.position(|line| line.contains('\u{a0}')) {
        Some(index) => format!("; line {} has a no-break space", index + 1),
        None if culprit == Some('[') => "; inside `{ }`, quote a value that has `[`".into(),
        None => String::new(),
    }
}
