//! A YAML value that knows where it was written. A scalar stays text until its type is known, so
//! quotes make no difference.

use crate::diagnostics::{Diagnostics, Location, quoted};
use crate::limits;
use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// For the value of a key, this is where the key is.
    pub at: Location,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// Written as `null` or `~`, to take back what an included file set.
    Null,
    /// Empty if nothing follows the key.
    Text(String),
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
}

impl Node {
    pub fn map(entries: impl IntoIterator<Item = (String, Node)>, at: Location) -> Node {
        Node { value: Value::Map(entries.into_iter().collect()), at }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_blank(&self) -> bool {
        matches!(&self.value, Value::Text(text) if text.is_empty())
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else { return None };
        entries.get(key).filter(|node| !node.is_null())
    }

    pub fn text(&self) -> Result<&str, String> {
        match &self.value {
            Value::Text(text) if !text.is_empty() => Ok(text),
            Value::Text(_) | Value::Null => Err("the value is missing".into()),
            Value::List(_) => Err("expected one value, not a list".into()),
            Value::Map(_) => Err("expected one value, not a mapping".into()),
        }
    }

    /// The value as a path, relative to the file that holds it.
    pub fn path(&self) -> Result<PathBuf, String> {
        Ok(self.at.source.folder.join(self.text()?).components().collect())
    }

    /// The same, made absolute, for a file that exists.
    pub fn file(&self) -> Result<PathBuf, String> {
        let path = self.path()?;
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(format!("{} is not a file", path.display()));
        }
        std::path::absolute(&path).map_err(unreadable)
    }

    /// The same, for a folder.
    pub fn folder(&self) -> Result<PathBuf, String> {
        let path = self.path()?;
        let folder = std::path::absolute(&path).ok().filter(|folder| folder.is_dir());
        folder.ok_or_else(|| format!("there is no folder {}", path.display()))
    }

    /// The items of a list. One value stands for a list of itself.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ if self.is_null() || self.is_blank() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The entries of a mapping, apart from null ones. `key` names this node in errors.
    pub fn entries(&self, key: &str, errors: &mut Diagnostics) -> Vec<(&str, &Node)> {
        let entries = self.all_entries(key, errors);
        entries.filter(|(_, node)| !node.is_null()).map(|(key, node)| (&**key, node)).collect()
    }

    fn all_entries<'n>(
        &'n self,
        key: &str,
        errors: &mut Diagnostics,
    ) -> impl Iterator<Item = (&'n String, &'n Node)> + use<'n> {
        let found = match &self.value {
            Value::Map(entries) => return Some(entries).into_iter().flatten(),
            Value::List(_) => Some("a list".into()),
            Value::Text(text) if !text.is_empty() => Some(quoted(text)),
            _ => None,
        };
        if let Some(found) = found {
            errors.error(&self.at, format!("{key}: expected `key: value` pairs, not {found}"));
        }
        None.into_iter().flatten()
    }

    /// A mapping that may hold only the `known` keys.
    pub fn fields(&self, key: &str, known: &[&str], errors: &mut Diagnostics) -> Fields<'_> {
        for (name, node) in self.all_entries(key, errors) {
            if !known.contains(&&**name) {
                let hint = errors.hint(&node.at, name, known);
                errors.error(&node.at, format!("unknown key {} in {key}{hint}", quoted(name)));
            }
        }
        Fields { node: self, prefix: format!("{key}.") }
    }

    /// What a copy counts towards `limits::VALUES`.
    pub fn weight(&self) -> usize {
        let of_text = |text: &str| 1 + text.len() / limits::BYTES_PER_VALUE;
        match &self.value {
            Value::Null => 1,
            Value::Text(text) => of_text(text),
            Value::List(items) => 1 + items.iter().map(Node::weight).sum::<usize>(),
            Value::Map(entries) => {
                1 + entries.iter().map(|(key, node)| of_text(key) + node.weight()).sum::<usize>()
            }
        }
    }

    /// How many lists and mappings lie inside one another, this one included.
    pub fn height(&self) -> usize {
        match &self.value {
            Value::List(items) => 1 + items.iter().map(Node::height).max().unwrap_or(0),
            Value::Map(entries) => 1 + entries.values().map(Node::height).max().unwrap_or(0),
            _ => 0,
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null => serializer.serialize_none(),
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items),
            Value::Map(entries) => {
                serializer.collect_map(entries.iter().filter(|(_, node)| !node.is_null()))
            }
        }
    }
}

/// Reads the keys of a mapping, and reports their faults under their full names.
pub struct Fields<'n> {
    pub node: &'n Node,
    pub prefix: String,
}

impl<'n> Fields<'n> {
    pub fn read<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&'n str) -> Result<T, String>,
        errors: &mut Diagnostics,
    ) -> Option<T> {
        self.read_node(key, |node| node.text().and_then(parse), errors)
    }

    pub fn read_node<T>(
        &self,
        key: &str,
        parse: impl FnOnce(&'n Node) -> Result<T, String>,
        errors: &mut Diagnostics,
    ) -> Option<T> {
        let node = self.node.get(key)?;
        errors.accept(&node.at, &format!("{}{key}", self.prefix), parse(node))
    }

    /// The items that could be read, each with its place.
    pub fn read_list<T>(
        &self,
        key: &str,
        parse: impl Fn(&'n Node) -> Result<T, String>,
        errors: &mut Diagnostics,
    ) -> Vec<(T, Location)> {
        let name = format!("{}{key}", self.prefix);
        let items = self.node.get(key).map_or(&[][..], Node::items).iter();
        let read =
            |item: &'n Node| Some((errors.accept(&item.at, &name, parse(item))?, item.at.clone()));
        items.filter_map(read).collect()
    }
}
