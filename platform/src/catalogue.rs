//! The models that a platform may use, as `models/include/tweto/model_type.h` describes them.

use super::document::COMPONENT_KEYS;
use super::quantity;
use serde::Deserialize;
use std::rc::Rc;

#[derive(Deserialize)]
pub struct Catalogue {
    /// The version of the kernel's headers that the models were compiled against.
    #[serde(default)]
    pub systemc: String,
    pub models: Vec<Rc<Model>>,
    /// Whether some of the user's code failed to build or load.
    #[serde(skip)]
    pub is_partial: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Model {
    pub name: String,
    pub summary: String,
    /// A processor's instruction set.
    pub machine: Option<String>,
    /// The parameter that holds a processor's first address.
    pub entry: Option<String>,
    /// Whether images can be loaded into it.
    pub memory: bool,
    pub parameters: Vec<Parameter>,
    pub ports: Vec<Port>,
}

/// Its values are in the form that travels to the simulation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    pub help: String,
    pub default: Option<String>,
    pub minimum: Option<String>,
    pub maximum: Option<String>,
    pub required: bool,
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Integer,
    Address,
    Size,
    Time,
    Frequency,
    Real,
    Boolean,
    Choice,
    Path,
    Folder,
    #[default]
    String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Port {
    pub name: String,
    pub kind: Kind,
    pub help: String,
    /// The bytes that a target answers to: a number, or a parameter's name.
    pub span: Option<String>,
    /// The length of a vector of wires, likewise.
    pub count: Option<String>,
    /// The number of the vector's first wire.
    pub first: u64,
    pub vector: bool,
    pub multiple: bool,
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Initiator,
    #[default]
    Target,
    /// The socket through which a bus reaches the targets in its map.
    Map,
    Input,
    Output,
}

impl Catalogue {
    /// A test keeps this file equal to what the C++ registers, so checking needs no compiler.
    pub fn built_in() -> Catalogue {
        serde_yaml::from_str(include_str!("../../models/catalogue.yaml"))
            .expect("the built-in catalogue is valid")
    }

    pub fn find(&self, name: &str) -> Option<&Rc<Model>> {
        self.models.iter().find(|model| model.name == name)
    }

    /// Adds a user's model, unless its registration is at fault.
    pub fn add(&mut self, model: Rc<Model>) -> Result<(), String> {
        let name = &model.name;
        if self.find(name).is_some() {
            return Err(format!("there is already a model named `{name}`: rename one of them"));
        }
        model.validate().map_err(|fault| format!("the model `{name}` {fault}"))?;
        self.models.push(model);
        Ok(())
    }
}

impl Model {
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub fn first_port(&self, kind: Kind) -> Option<usize> {
        self.ports.iter().position(|port| port.kind == kind)
    }

    /// Whether it is the built-in core, whose instruction set `tweto` knows.
    pub fn is_rv32(&self) -> bool {
        self.name == "rv32"
    }

    fn validate(&self) -> Result<(), String> {
        for (index, Parameter { name, .. }) in self.parameters.iter().enumerate() {
            if COMPONENT_KEYS.contains(&&**name) {
                return Err(format!(
                    "has a parameter `{name}`, which is a reserved key: rename it"
                ));
            }
            if self.parameters[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("has two parameters named `{name}`"));
            }
        }
        for (index, Port { name, vector, count, .. }) in self.ports.iter().enumerate() {
            if *vector != count.is_some() {
                return Err(format!(
                    "must give `{name}` a `.count()` exactly if it is an sc_vector"
                ));
            }
            if self.ports[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("has two ports named `{name}`"));
            }
        }
        let is_integer =
            |p: &Parameter| matches!(p.kind, Type::Integer | Type::Address | Type::Size);
        let references = self.ports.iter().flat_map(|port| [&port.span, &port.count]);
        for name in references.chain([&self.entry]).flatten() {
            if name.parse::<u64>().is_err() && !self.parameter(name).is_some_and(is_integer) {
                return Err(format!("refers to `{name}`, which is not an integer parameter of it"));
            }
        }
        Ok(())
    }
}

impl Parameter {
    /// One of its values, as it could be typed.
    pub fn show(&self, value: &str) -> String {
        let shown = match self.kind {
            Type::Address => value.parse().map(quantity::show_address).ok(),
            Type::Size => value.parse().map(quantity::show_size).ok(),
            Type::Time => value.parse().map(quantity::show_time).ok(),
            Type::Frequency => value.parse().map(quantity::show_frequency).ok(),
            Type::Real => value.parse().map(|real: f64| real.to_string()).ok(),
            _ => None,
        };
        shown.unwrap_or_else(|| value.to_owned())
    }
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Initiator | Kind::Map => "an initiator socket",
            Kind::Target => "a target socket",
            Kind::Input => "an input wire",
            Kind::Output => "an output wire",
        }
    }

    /// What it can be bound to.
    pub fn opposite(self) -> Kind {
        match self {
            Kind::Initiator | Kind::Map => Kind::Target,
            Kind::Target => Kind::Initiator,
            Kind::Input => Kind::Output,
            Kind::Output => Kind::Input,
        }
    }
}
