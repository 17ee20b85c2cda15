//! Saves each process's IR, for `tweto run --emit-ir`.

use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::path::Path;

const LONGEST_NAME: usize = 200;

pub(crate) struct Listing<'l> {
    pub process: &'l str,
    pub before: String,
    /// The names of its entry and of the functions that this calls.
    pub functions: Vec<String>,
}

/// `after` has the IR of each function, by name.
pub(crate) fn save(
    folder: &Path,
    listings: &[Listing],
    after: &HashMap<String, String>,
) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut taken = HashSet::new();
    for (index, Listing { process, before, functions }) in listings.iter().enumerate() {
        let mut name = file_name(process);
        if !taken.insert(name.clone()) {
            name = format!("{name}~{index}");
        }
        let after: Vec<_> = functions.iter().filter_map(|name| after.get(name).cloned()).collect();
        for (stage, text) in [("before", before), ("after", &after.join("\n"))] {
            let path = folder.join(format!("{name}.{stage}.ll"));
            std::fs::write(&path, text)
                .with_context(|| format!("cannot save {}", path.display()))?;
        }
    }
    Ok(())
}

/// A model chooses its own names, and none may lead out of the folder or upset a linker.
pub(crate) fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' };
    name.chars().map(safe).take(LONGEST_NAME).collect()
}
