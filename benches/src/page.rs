//! Puts the results into the documentation.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const PAGE: &str = "performance.md";
const CHART: &str = "performance.svg";
const OPEN: &str = "<!-- table -->";
const CLOSE: &str = "<!-- /table -->";

/// Fails unless the page in `folder` has a place for the table.
pub(crate) fn check(folder: &Path) -> Result<()> {
    with_table(&folder.join(PAGE), "").map(drop)
}

pub(crate) fn publish(folder: &Path, table: &str, chart: &str) -> Result<()> {
    let page = with_table(&folder.join(PAGE), table)?;
    for (name, text) in [(PAGE, page.as_str()), (CHART, chart)] {
        let path = folder.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn with_table(path: &Path, table: &str) -> Result<String> {
    let page =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    splice(&page, table).with_context(|| {
        let path = path.display();
        format!("{path} has no place for the table: add a line `{OPEN}`, then a line `{CLOSE}`")
    })
}

fn splice(page: &str, table: &str) -> Option<String> {
    let lines: Vec<&str> = page.split_inclusive('\n').collect();
    let start = 1 + lines.iter().position(|line| line.trim() == OPEN)?;
    let end = start + lines[start..].iter().position(|line| line.trim() == CLOSE)?;
    // Some renderers join a table to a comment that touches it.
    Some(format!("{}\n{table}\n{}", lines[..start].concat(), lines[end..].concat()))
}

#[cfg(test)]
mod tests {
    use super::splice;

    #[test]
    fn replaces_only_what_lies_between_the_markers() {
        let page = "See `<!-- table -->`.\n<!-- table -->\nold\n<!-- /table -->\nafter";
        let expected = "See `<!-- table -->`.\n<!-- table -->\n\nnew\n\n<!-- /table -->\nafter";
        assert_eq!(splice(page, "new\n").as_deref(), Some(expected));
        assert_eq!(splice(expected, "new\n").as_deref(), Some(expected));
    }

    #[test]
    fn needs_both_markers_in_order() {
        for page in ["", "<!-- table -->", "<!-- /table -->", "<!-- /table -->\n<!-- table -->\n"] {
            assert_eq!(splice(page, "new\n"), None, "{page:?}");
        }
    }
}
