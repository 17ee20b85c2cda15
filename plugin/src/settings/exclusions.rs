//! `TWETO_EXCLUDE`: processes that keep their native code.
//!
//! They are compiled all the same, so that one cache entry serves every choice of them.

use std::collections::HashSet;
use tweto_protocol::manifest::{Manifest, Outcome};
use tweto_protocol::snapshot::Process;

#[derive(Default)]
pub(crate) struct Exclusions {
    words: Vec<String>,
}

impl Exclusions {
    pub fn new(list: &str) -> Exclusions {
        Exclusions { words: list.split_whitespace().map(str::to_owned).collect() }
    }

    pub fn apply(&self, processes: &[Process], manifest: &mut Manifest) {
        if self.words.is_empty() {
            return;
        }
        // Their names are not known yet, and any might be among those that are meant.
        manifest.layout.spawned.clear();
        // A continuation serves whichever thread comes by.
        manifest.layout.transfers.clear();
        let mut excluded = HashSet::new();
        let mut select = |pattern: &str| {
            let found = (0..processes.len()).filter(|&i| selects(pattern, &processes[i].name));
            found.inspect(|&index| _ = excluded.insert(index)).count() > 0
        };
        for word in &self.words {
            // A name may hold a comma, though never a space.
            if select(word) {
                continue;
            }
            for pattern in word.split(',').filter(|part| !part.is_empty() && !select(part)) {
                manifest.warnings.push(format!("TWETO_EXCLUDE: no process is named {pattern}"));
            }
        }
        let mut unused = HashSet::new();
        for (index, outcome) in manifest.processes.iter_mut().enumerate() {
            if let (true, Outcome::Specialised { sites, .. }) =
                (excluded.contains(&index), &*outcome)
            {
                unused.extend(sites);
                *outcome = Outcome::Native { reason: "TWETO_EXCLUDE names it".into() };
            }
        }
        for watch in &mut manifest.layout.watches {
            watch.processes.retain(|index| !excluded.contains(index));
        }
        drop_sites(manifest, unused);
    }
}

/// Drops those of `unused` that no specialised process has.
fn drop_sites(manifest: &mut Manifest, mut unused: HashSet<usize>) {
    let lists = manifest.processes.iter_mut().filter_map(|outcome| match outcome {
        Outcome::Specialised { sites, .. } => Some(sites),
        Outcome::Native { .. } => None,
    });
    let used: Vec<_> = lists.flatten().inspect(|site| _ = unused.remove(site)).collect();
    let kept: Vec<_> = (0..manifest.sites.len()).filter(|site| !unused.contains(site)).collect();
    used.into_iter().for_each(|site| *site = kept.partition_point(|other| other < site));
    manifest.sites = kept.iter().map(|&site| manifest.sites[site].clone()).collect();
}

/// Whether `pattern` matches the process or a module around it.
fn selects(pattern: &str, process: &str) -> bool {
    let modules = process.match_indices('.').map(|(end, _)| &process[..end]);
    modules.chain([process]).any(|name| matches(pattern, name))
}

/// `*` stands for any text. Brackets and the like are common in names, so they mean themselves.
fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = name.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let rest = parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use super::selects;

    #[test]
    fn a_pattern_selects_a_process_or_a_module_around_it() {
        for pattern in ["top.cpu[1].run", "top.cpu[1]", "top", "*", "*.run", "top.c*[*].r*n"] {
            assert!(selects(pattern, "top.cpu[1].run"), "{pattern}");
        }
        for pattern in ["", "to", "run", "top.cpu1", "*.ru", "top.cpu[1].run*n", "*u*u*u*"] {
            assert!(!selects(pattern, "top.cpu[1].run"), "{pattern}");
        }
    }
}
