//! Errors, gathered so that all are reported together.

use super::limits;
use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::rc::Rc;

/// A platform file, or an option on the command line.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub name: String,
    /// What its paths are relative to.
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub source: Rc<Source>,
    /// The line and the column, from 1.
    pub position: Option<(usize, usize)>,
}

impl Location {
    pub fn whole(name: String, folder: PathBuf) -> Location {
        Location { source: Rc::new(Source { name, folder }), position: None }
    }
}

impl Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.source.name)?;
        self.position.map_or(Ok(()), |(line, column)| write!(formatter, ":{line}:{column}"))
    }
}

#[derive(Debug, Default)]
pub struct Diagnostics {
    /// A set, because each instance of a component repeats its errors.
    errors: BTreeSet<(Location, String)>,
    is_incomplete: bool,
}

impl Diagnostics {
    pub fn error(&mut self, at: &Location, message: impl Into<String>) {
        self.errors.insert((at.clone(), message.into()));
    }

    /// An error that leaves part of the platform unknown.
    pub fn gap(&mut self, at: &Location, message: impl Into<String>) {
        self.is_incomplete = true;
        self.error(at, message);
    }

    /// An error about something that is absent, unless it may have been lost in a gap.
    pub fn absent(&mut self, at: &Location, message: impl Into<String>) {
        if !self.is_incomplete {
            self.error(at, message);
        }
    }

    /// Records a failure to read the value of `key`.
    pub fn accept<T>(&mut self, at: &Location, key: &str, result: Result<T, String>) -> Option<T> {
        result.map_err(|cause| self.error(at, format!("{key}: {cause}"))).ok()
    }

    pub fn count(&self) -> usize {
        self.errors.len()
    }

    /// Ends a message about an unknown `name` with the nearest of `known`, or with all of a few.
    pub fn hint<S: AsRef<str>>(&self, name: &str, known: impl IntoIterator<Item = S>) -> String {
        const LISTED: usize = 16;
        const LONGEST_NAME: usize = 64;
        // Comparing every name with every other would be slow, and nobody would see the result.
        if self.count() > limits::SHOWN_ERRORS || name.len() > LONGEST_NAME {
            return String::new();
        }
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let name = name.to_lowercase();
        let near = known.iter().filter(|known| known.len() <= LONGEST_NAME).filter_map(|&known| {
            let distance = strsim::osa_distance(&name, &known.to_lowercase());
            let is_part =
                name.len().min(known.len()) >= 3 && (known.contains(&name) || name.contains(known));
            (distance <= name.len().div_ceil(3) || is_part).then_some((distance, known))
        });
        // Among equals, swapped letters are likelier than a wrong one.
        let strangers = |known: &str| name.chars().filter(|&c| !known.contains(c)).count();
        match near.min_by_key(|&(distance, known)| (distance, strangers(known))) {
            Some((_, nearest)) => format!("; did you mean `{nearest}`?"),
            None if known.is_empty() || known.len() > LISTED => String::new(),
            None => format!("; choose from {}", known.join(", ")),
        }
    }
}

impl Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (at, message) in self.errors.iter().take(limits::SHOWN_ERRORS) {
            writeln!(formatter, "{at}: error: {message}")?;
        }
        match self.count().saturating_sub(limits::SHOWN_ERRORS) {
            0 => Ok(()),
            hidden => writeln!(formatter, "... and {hidden} more"),
        }
    }
}

/// The user's text, made short and safe for a terminal.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    let start: String = text.chars().take(SHOWN).map(escape).collect();
    format!("`{start}{}`", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}

/// Such as "1 error" and "2 errors".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
