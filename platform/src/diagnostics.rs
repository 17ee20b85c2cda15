//! Errors, gathered so that all are reported together.

use super::limits;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::rc::Rc;

/// A platform file, or an option on the command line.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Source {
    pub name: String,
    /// What its paths are relative to.
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
    errors: BTreeSet<(Location, String)>,
    warnings: BTreeSet<(Location, String)>,
    /// Errors, with those that were left out as repeats.
    faults: usize,
    is_incomplete: bool,
    /// The component that is being read, and which of its instances.
    subject: Option<(String, usize)>,
    /// The instance that speaks for each place in a component.
    speakers: BTreeMap<(Location, String), usize>,
}

impl Diagnostics {
    /// Runs `read` for one instance of a component. The instances share their text, so only the first
    /// with a fault at a place reports it.
    pub fn for_instance<T>(
        &mut self,
        component: &str,
        instance: usize,
        read: impl FnOnce(&mut Diagnostics) -> T,
    ) -> T {
        let outer = self.subject.replace((component.to_owned(), instance));
        let result = read(self);
        self.subject = outer;
        result
    }

    /// Whether another instance has reported a fault here, so that there is no need to look again.
    pub fn is_repeat(&self, at: &Location) -> bool {
        let Some((component, instance)) = &self.subject else { return false };
        self.speakers.get(&(at.clone(), component.clone())).is_some_and(|first| first != instance)
    }

    pub fn error(&mut self, at: &Location, message: impl Into<String>) {
        self.faults += 1;
        if self.is_repeat(at) {
            return;
        }
        if let Some((component, instance)) = &self.subject {
            self.speakers.insert((at.clone(), component.clone()), *instance);
        }
        self.errors.insert((at.clone(), message.into()));
    }

    /// Something that may go wrong, but does not keep the platform from running.
    pub fn warn(&mut self, at: &Location, message: String) {
        self.warnings.insert((at.clone(), message));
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

    /// Grows with every error, even one that is not shown again.
    pub fn faults(&self) -> usize {
        self.faults
    }

    pub fn warning_count(&self) -> usize {
        self.warnings.len()
    }

    /// `suggest`, for an error at `at`.
    pub fn hint<S: AsRef<str>>(
        &self,
        at: &Location,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> String {
        // Comparing every name with every other would be slow, and nobody would see the result.
        if self.count() > limits::SHOWN_ERRORS || self.is_repeat(at) {
            return String::new();
        }
        suggest(name, known)
    }
}

/// Ends a message about an unknown `name` with the nearest of `known`, or with all of a few.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const LISTED: usize = 16;
    let known: Vec<S> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    match nearest(name, known.iter().copied()) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if known.is_empty() || known.len() > LISTED => String::new(),
        None => format!("; choose from {}", known.join(", ")),
    }
}

/// What a mistyped `name` was probably meant to be.
pub fn nearest<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> Option<&'k str> {
    const LONGEST_NAME: usize = 64;
    let name = Some(name).filter(|name| name.len() <= LONGEST_NAME)?.to_lowercase();
    let near = known.filter(|known| known.len() <= LONGEST_NAME).filter_map(|known| {
        let distance = strsim::osa_distance(&name, &known.to_lowercase());
        let is_part =
            name.len().min(known.len()) >= 3 && (known.contains(&name) || name.contains(known));
        (distance <= name.len().div_ceil(3) || is_part).then_some((distance, known))
    });
    // Among equals, swapped letters are likelier than a wrong one.
    let strangers = |known: &str| name.chars().filter(|&c| !known.contains(c)).count();
    near.min_by_key(|&(distance, known)| (distance, strangers(known))).map(|(_, known)| known)
}

impl Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (at, message) in self.warnings.iter().take(limits::SHOWN_ERRORS) {
            writeln!(formatter, "{at}: warning: {message}")?;
        }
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
    let start = printable(&text.chars().take(SHOWN).collect::<String>());
    format!("`{start}{}`", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}

/// Text with its control characters spelt out, and any that only look like a space.
pub fn printable(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || c.is_whitespace() && c != ' ';
    let escape = |c: char| if is_hidden(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

/// Such as "1 error" and "2 errors".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
