//! Saves each process's IR, for `tweto run --emit-ir`.

use crate::job::reachable;
use crate::llvm::Function;
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::path::Path;

const LONGEST_NAME: usize = 200;

/// Each listing is a process's name, its IR before, and its entry now.
pub(crate) fn save(folder: &Path, listings: &[(&str, String, Function)]) -> Result<()> {
    let mut taken = HashSet::new();
    for (index, (name, before, entry)) in listings.iter().enumerate() {
        let mut name = file_name(name);
        if !taken.insert(name.clone()) {
            name = format!("{name}~{index}");
        }
        let after: Vec<_> = reachable(&[*entry]).into_iter().map(Function::print).collect();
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
