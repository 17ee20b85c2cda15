//! Reads `test`: what the guest must print, what it must not, and what is typed to it.

use super::components::Components;
use super::ports::Mention;
use crate::diagnostics::{Diagnostics, printable, quoted};
use crate::document::{Fields, Node, Value};
use crate::quantity;
use regex_lite::{Regex, RegexBuilder};
use std::fmt::{self, Display};

pub const KEYS: [&str; 6] = ["steps", "fail_on", "within", "console", "line_end", "stop"];
/// A step has one of the first four.
pub const STEP_KEYS: [&str; 6] = ["expect", "pattern", "send", "wait", "within", "console"];
pub const LINE_ENDS: [(&str, &str); 4] =
    [("lf", "\n"), ("cr", "\r"), ("crlf", "\r\n"), ("none", "")];

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub steps: Vec<Step>,
    pub forbidden: Vec<Needle>,
    /// Whether the run ends after the last step.
    pub stops: bool,
    /// The defaults for each step.
    within: Option<u64>,
    console: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub console: Option<String>,
    /// Where it was written.
    pub origin: String,
}

/// Times are in picoseconds.
#[derive(Clone, Debug)]
pub enum Action {
    Expect { needle: Needle, within: Option<u64> },
    Send(String),
    Wait(u64),
}

/// What is looked for in the output.
#[derive(Clone, Debug)]
pub enum Needle {
    Text(String),
    Pattern(Regex),
}

impl Test {
    pub fn read(root: &Node, components: &Components, errors: &mut Diagnostics) -> Test {
        let Some(node) = root.get("test") else { return Test::default() };
        if matches!(node.value, Value::List(_)) {
            errors.error(&node.at, "test: the list of steps goes under `steps`");
            return Test::default();
        }
        let fields = node.fields("test", &KEYS, errors);
        let mut test = Test {
            steps: Vec::new(),
            forbidden: items(node, "fail_on")
                .iter()
                .filter_map(|it| forbidden(it, errors))
                .collect(),
            stops: fields.read("stop", quantity::boolean, errors).unwrap_or(false),
            within: fields.read("within", duration, errors),
            console: console(&fields, components, errors),
        };
        let line_end = fields.read("line_end", line_end, errors).unwrap_or("\n");
        for item in items(node, "steps") {
            test.steps.extend(test.step(item, line_end, components, errors));
        }
        test
    }

    fn step(
        &self,
        node: &Node,
        line_end: &str,
        components: &Components,
        errors: &mut Diagnostics,
    ) -> Option<Step> {
        let faults = errors.faults();
        let fields = node.fields("test.steps", &STEP_KEYS, errors);
        let given: Vec<_> = STEP_KEYS[..4].iter().filter(|key| node.get(key).is_some()).collect();
        let [&key] = given[..] else {
            if errors.faults() == faults {
                let rule = "a step has exactly one of `expect`, `pattern`, `send` and `wait`";
                errors.error(&node.at, format!("test.steps: {rule}"));
            }
            return None;
        };
        let within = fields.read("within", duration, errors).or(self.within);
        let console = console(&fields, components, errors).or(self.console.clone());
        if let Some(limit) = node.get("within").filter(|_| ["send", "wait"].contains(&key)) {
            errors.error(&limit.at, "test.steps.within: this is for `expect` and `pattern`");
        }
        let action = match key {
            "expect" => Action::Expect {
                needle: Needle::Text(fields.read(key, awaited_text, errors)?),
                within,
            },
            "pattern" => Action::Expect { needle: fields.read(key, pattern, errors)?, within },
            "send" => {
                let line = fields.read_node(
                    key,
                    |it| if it.is_blank() { Ok("") } else { it.text() },
                    errors,
                )?;
                Action::Send(format!("{line}{line_end}"))
            }
            _ => Action::Wait(fields.read(key, duration, errors)?),
        };
        Some(Step { action, console, origin: node.at.to_string() })
    }

    /// Those of the command line, which follow the file's steps.
    pub fn add_expectations(&mut self, texts: &[String]) {
        self.steps.extend(texts.iter().map(|text| Step {
            action: Action::Expect { needle: Needle::Text(text.clone()), within: self.within },
            console: self.console.clone(),
            origin: "--expect".into(),
        }));
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.forbidden.is_empty()
    }

    pub fn sends(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Send(_)))
    }
}

impl Display for Needle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Needle::Text(text) => write!(formatter, "`{}`", printable(text)),
            Needle::Pattern(pattern) => {
                write!(formatter, "the pattern `{}`", printable(pattern.as_str()))
            }
        }
    }
}

impl Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Action::Expect { needle, .. } => write!(formatter, "expect {needle}"),
            Action::Send(line) => write!(formatter, "send `{}`", printable(line)),
            Action::Wait(time) => write!(formatter, "wait {}", quantity::show_time(*time)),
        }
    }
}

/// Carriage returns are left out, as they are of the output.
pub fn awaited_text(text: &str) -> Result<String, String> {
    let text = Some(text.replace('\r', "")).filter(|text| !text.is_empty());
    text.ok_or_else(|| "the text is empty".into())
}

fn items<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).map_or(&[], Node::items)
}

fn pattern(text: &str) -> Result<Needle, String> {
    let pattern = RegexBuilder::new(text).multi_line(true).build();
    pattern
        .map(Needle::Pattern)
        .map_err(|cause| format!("{} is not a regular expression: {cause}", quoted(text)))
}

fn forbidden(node: &Node, errors: &mut Diagnostics) -> Option<Needle> {
    let key = "test.fail_on";
    if node.get("pattern").is_some() {
        return node.fields(key, &["pattern"], errors).read("pattern", pattern, errors);
    }
    let text = match node.value {
        Value::Map(_) => Err("expected a text or `pattern:`; quote a text that has a colon".into()),
        _ => node.text().and_then(awaited_text),
    };
    errors.accept(&node.at, key, text).map(Needle::Text)
}

fn duration(text: &str) -> Result<u64, String> {
    Some(quantity::picoseconds(text)?)
        .filter(|&time| time > 0)
        .ok_or("the time must be above zero".into())
}

fn line_end(text: &str) -> Result<&'static str, String> {
    let found = LINE_ENDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found
        .map(|(_, end)| *end)
        .ok_or_else(|| format!("{} is not lf, cr, crlf or none", quoted(text)))
}

fn console(fields: &Fields, components: &Components, errors: &mut Diagnostics) -> Option<String> {
    let name = fields.read("console", Ok, errors)?;
    let (at, key) = (&fields.node.get("console")?.at, &format!("{}console", fields.prefix));
    match &components.instances[components.find_instances(name, &Mention { at, key }, errors)?] {
        [only] => Some(only.name.clone()),
        _ => errors.accept(at, key, Err(format!("name one instance, such as {name}0"))),
    }
}
