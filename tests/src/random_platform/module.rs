//! The text of a generated `sc_module` class.

use std::fmt;

/// Where a child module lives.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    Member,
    Heap,
}

pub(super) struct Module {
    name: String,
    members: Vec<String>,
    statements: Vec<String>,
}

impl Module {
    pub(super) fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), members: Vec::new(), statements: Vec::new() }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn add_socket(&mut self, class: &str, name: &str) {
        self.members.push(format!("{class} {name}{{\"{name}\"}};"));
    }

    /// Adds a child module and returns its name with the operator that reaches its members.
    pub(super) fn add_child(&mut self, class: &str, arguments: &[u32], storage: Storage) -> String {
        let template = class.split('<').next().unwrap_or(class);
        let name = format!("{}_{}", template.to_lowercase(), self.members.len());
        let arguments: String = arguments.iter().map(|value| format!(", {value}")).collect();
        let (member, access) = match storage {
            Storage::Member => (format!("{class} {name}{{\"{name}\"{arguments}}};"), "."),
            Storage::Heap => (
                format!("std::unique_ptr<{class}> {name}{{new {class}(\"{name}\"{arguments})}};"),
                "->",
            ),
        };
        self.members.push(member);
        name + access
    }

    /// Appends to the constructor.
    pub(super) fn add_statement(&mut self, statement: String) {
        self.statements.push(statement);
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "struct {} : sc_module {{", self.name)?;
        for member in &self.members {
            writeln!(f, "    {member}")?;
        }
        writeln!(f, "    explicit {}(sc_module_name) {{", self.name)?;
        for statement in &self.statements {
            writeln!(f, "        {statement};")?;
        }
        writeln!(f, "    }}\n}};\n")
    }
}
