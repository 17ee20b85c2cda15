//! Turns `--set KEY=VALUE` into a layer.

use super::tree::Node;
use super::yaml;
use crate::diagnostics::{Diagnostics, Location};
use crate::limits;
use saphyr_parser::ScalarStyle;
use std::path::PathBuf;

pub fn parse(
    setting: &str,
    root: &Node,
    values_left: &mut usize,
    errors: &mut Diagnostics,
) -> Option<Node> {
    let at = Location::whole(format!("--set {setting}"), PathBuf::new());
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    let (key, value) = (key.trim().replace(['[', ']'], ""), value.trim());
    let mut path: Vec<&str> = key.split('.').collect();
    if value.is_empty() || path.contains(&"") || path.len() > limits::NESTING {
        errors.error(&at, "expected KEY=VALUE, such as ram.size=1MiB");
        return None;
    }
    if ["version", "include"].contains(&&*key) {
        errors.error(&at, format!("`{key}` can only be given in a file"));
        return None;
    }
    let is_component = root.get("components").is_some_and(|all| all.get(path[0]).is_some());
    let is_top_key = super::TOP_KEYS.contains(&path[0]);
    if if path.len() == 1 { is_component && !is_top_key } else { is_component || !is_top_key } {
        path.insert(0, "components");
    }
    // Anything else is taken as it stands, so a path may hold `#` or `: `.
    let value = if value.starts_with(['[', '{', '"', '\'']) {
        yaml::parse(value, &at, false, values_left, errors)?
    } else {
        Node { value: yaml::scalar(value, ScalarStyle::Plain), at: at.clone() }
    };
    Some(path.iter().rfold(value, |inner, &key| Node::map([(key.into(), inner)], at.clone())))
}
