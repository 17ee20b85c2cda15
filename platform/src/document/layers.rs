//! Lays a file over those that it includes.

use super::tree::{Node, Value};
use super::{VERSION, overrides, yaml};
use crate::diagnostics::{Diagnostics, Location, quoted};
use crate::{limits, quantity};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Lists at the top of a file that add to those of its includes.
const CUMULATIVE: [&str; 3] = ["sources", "include_dirs", "libraries"];

pub struct Reader<'d> {
    /// The files that are being read, outermost first: each one's real path and its name.
    open: Vec<(PathBuf, String)>,
    files_read: usize,
    values_left: usize,
    errors: &'d mut Diagnostics,
}

impl Reader<'_> {
    /// Each of `settings` is a `KEY=VALUE` from the command line.
    pub fn read(path: &Path, settings: &[String], errors: &mut Diagnostics) -> Option<Node> {
        let mut reader =
            Reader { open: Vec::new(), files_read: 0, values_left: limits::VALUES, errors };
        let mut root = reader.file(path, &Location::whole("tweto".into(), PathBuf::new()))?;
        for setting in settings {
            if let Some(layer) =
                overrides::parse(setting, &root, &mut reader.values_left, reader.errors)
            {
                lay_over(&mut root, with_long_forms(layer));
            }
        }
        Some(root)
    }

    fn file(&mut self, path: &Path, named_at: &Location) -> Option<Node> {
        let name = path.display().to_string();
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if let Some(first) = self.open.iter().position(|(open, _)| *open == real) {
            let chain: Vec<_> = self.open[first..].iter().map(|(_, name)| &**name).collect();
            self.errors.error(named_at, format!("include cycle: {} -> {name}", chain.join(" -> ")));
            return None;
        }
        self.files_read += 1;
        if self.files_read > limits::INCLUDES {
            if self.files_read == limits::INCLUDES + 1 {
                let limit = limits::INCLUDES;
                self.errors.gap(named_at, format!("this passes the limit of {limit} includes"));
            }
            return None;
        }
        let text = read_text(path)
            .map_err(|error| self.errors.gap(named_at, format!("cannot read {name}: {error}")))
            .ok()?;
        // A link's paths are those of the file that it leads to.
        let folder = if path.is_symlink() && real.is_file() { &real } else { path }.parent();
        let whole = Location::whole(name.clone(), folder.unwrap_or(path).into());
        let own = yaml::parse(&text, &whole, true, &mut self.values_left, self.errors)?;
        self.check_outline(&own)?;

        self.open.push((real, name));
        let mut result = Node::map([], own.at.clone());
        for include in own.get("include").map_or(&[][..], Node::items) {
            let path = self.errors.accept(&include.at, "include", include.path());
            if let Some(layer) = path.and_then(|path| self.file(&path, &include.at)) {
                lay_over(&mut result, layer);
            }
        }
        self.open.pop();
        lay_over(&mut result, with_long_forms(own));
        Some(result)
    }

    /// Nothing else that a file of another version says can be trusted to mean the same.
    fn check_outline(&mut self, file: &Node) -> Option<()> {
        if !matches!(file.value, Value::Map(_)) {
            let message = "a platform file is a mapping, with `version: 1` and `components:`";
            self.errors.gap(&file.at, message);
            return None;
        }
        let Some(version) = file.get("version") else { return Some(()) };
        let text = version.text().unwrap_or_default();
        if quantity::unsigned(text) != Ok(VERSION) {
            let message =
                format!("this Tweto reads version {VERSION} of the format, not {}", quoted(text));
            self.errors.gap(&version.at, message);
            return None;
        }
        Some(())
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::FILE_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::FILE_SIZE {
        let limit = quantity::show_size(limits::FILE_SIZE.into());
        return Err(io::Error::other(format!("it is larger than the limit of {limit}")));
    }
    // This obeys a byte order mark, and removes it.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)) {
        Some(index) if is_malformed => {
            Err(io::Error::other(format!("line {} is not UTF-8: save it as that", index + 1)))
        }
        _ => Ok(text.into_owned()),
    }
}

/// Spells out `TARGET: BASE` and `image: FILE`, so that an override can change one part of either.
fn with_long_forms(mut layer: Node) -> Node {
    fn child<'n>(node: &'n mut Node, key: &str) -> Option<&'n mut Node> {
        if let Value::Map(entries) = &mut node.value { entries.get_mut(key) } else { None }
    }
    fn children(node: Option<&mut Node>) -> Vec<&mut Node> {
        match node.map(|node| &mut node.value) {
            Some(Value::Map(entries)) => entries.values_mut().collect(),
            _ => Vec::new(),
        }
    }
    let spell_out = |node: &mut Node, key: &str| {
        if matches!(node.value, Value::Text(_)) {
            *node = Node::map([(key.to_owned(), node.clone())], node.at.clone());
        }
    };
    for component in children(child(&mut layer, "components")) {
        children(child(component, "map")).into_iter().for_each(|window| spell_out(window, "base"));
        match child(component, "image") {
            Some(Node { value: Value::List(images), .. }) => {
                images.iter_mut().for_each(|image| spell_out(image, "file"));
            }
            Some(image) => spell_out(image, "file"),
            None => {}
        }
    }
    layer
}

fn lay_over(base: &mut Node, mut layer: Node) {
    if let Value::Map(entries) = &mut layer.value {
        entries.shift_remove("include");
        for key in CUMULATIVE {
            if let Some((earlier, later)) = base.get(key).zip(entries.get_mut(key))
                && !later.is_null()
            {
                later.value = Value::List([earlier.items(), later.items()].concat());
            }
        }
    }
    merge(base, layer);
}

/// Mappings merge key by key, and anything else is replaced.
pub fn merge(base: &mut Node, layer: Node) {
    match (&mut base.value, layer.value) {
        (Value::Map(_), Value::Text(text)) if text.is_empty() => {}
        (Value::Map(entries), Value::Map(changes)) => {
            for (key, change) in changes {
                match entries.get_mut(&key) {
                    Some(old) if key == "image" && is_other_image(old, &change) => *old = change,
                    Some(old) => {
                        // An image's or a window's errors belong where it was last changed.
                        if key == "image" || old.get("base").is_some() && old.get("model").is_none()
                        {
                            old.at = change.at.clone();
                        }
                        merge(old, change);
                    }
                    None => drop(entries.insert(key, change)),
                }
            }
        }
        (_, value) => *base = Node { value, at: layer.at },
    }
}

/// A file shares no settings with the sources that it replaces, nor they with a file.
fn is_other_image(old: &Node, new: &Node) -> bool {
    let is_swap = |from, to| old.get(from).is_some() && new.get(to).is_some();
    is_swap("sources", "file") || is_swap("file", "sources")
}
