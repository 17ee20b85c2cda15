//! Compiled code in the cache.

use crate::cache::unstable_words::{self, WordPath};
use crate::guard::Held;
use crate::snapshot::binding::{Bound, Live};
use std::collections::BTreeSet;
use std::ffi::CStr;
use tweto_cache::{Bucket, Fault};
use tweto_protocol::manifest::Manifest;

pub(crate) struct Entry {
    pub manifest: Manifest,
    /// The shared object. Empty if nothing was specialised.
    pub object: Vec<u8>,
}

impl Entry {
    pub fn encode(&self) -> Vec<u8> {
        let manifest = serde_json::to_vec(&self.manifest).unwrap_or_default();
        [&manifest, &b"\0"[..], &self.object].concat()
    }

    pub fn decode(mut bytes: Vec<u8>) -> Option<Entry> {
        let end = CStr::from_bytes_until_nul(&bytes).ok()?.count_bytes();
        let manifest = serde_json::from_slice(&bytes[..end]).ok()?;
        bytes.drain(..=end);
        Some(Entry { manifest, object: bytes })
    }
}

#[derive(Default)]
pub(crate) struct Search {
    /// With its name in the bucket.
    pub found: Option<(String, Entry)>,
    /// Words that kept an entry from being used.
    pub differing: BTreeSet<WordPath>,
    /// Why an entry that might have served was passed over.
    pub refusal: Option<String>,
}

/// Looks for code that is `guided_by` so much work, and that `is_interim` or not.
pub(crate) fn search(
    bucket: &Bucket,
    live: Live,
    guided_by: Option<u64>,
    is_interim: bool,
) -> Search {
    let mut search = Search::default();
    let unreadable = |name: &str, error| {
        Some(format!("cannot read {} in the cache: {error}", bucket.path(name).display()))
    };
    let names = bucket.entries().unwrap_or_else(|error| {
        search.refusal = unreadable("", error);
        Vec::new()
    });
    for name in names {
        // Only an entry that is known to be damaged is removed. Others may serve other users.
        let entry = match bucket.read(&name) {
            Ok(Ok(bytes)) => Entry::decode(bytes),
            Ok(Err(Fault::Unusable)) => None,
            Ok(Err(Fault::Untrusted(path))) => {
                let path = path.display();
                search.refusal =
                    Some(format!("refused a cache entry: another user could write {path}"));
                continue;
            }
            Err(error) => {
                search.refusal = unreadable(&name, error);
                continue;
            }
        };
        let Some(entry) = entry else {
            bucket.remove(&name);
            continue;
        };
        let layout = &entry.manifest.layout;
        let bound = Bound::new(layout, live);
        let differing = bound.differing_words();
        let is_current =
            entry.manifest.guided_by == guided_by && entry.manifest.is_interim == is_interim;
        if is_current && differing.is_empty() && bound.is_valid() && bound.may_watch() {
            bucket.touch(&name);
            return Search { found: Some((name, entry)), ..search };
        }
        log::debug!("cache entry {name} does not fit; {} watched words differ", differing.len());
        search
            .differing
            .extend(differing.iter().map(|fact| WordPath::about(fact, &layout.objects)));
    }
    search
}

/// An entry that is right for this run, though a compile would do better: some of its checks of
/// watched words will fail, or it was made by less of an observation, or it is interim.
pub(crate) fn stand_in(bucket: &Bucket, live: Live) -> Option<Entry> {
    let names = bucket.entries().into_iter().chain(bucket.retired()).flatten();
    let entries = names.filter_map(|name| Entry::decode(bucket.read(&name).ok()?.ok()?));
    let rate = |entry: Entry| {
        let bound = Bound::new(&entry.manifest.layout, live);
        let differing = bound.is_valid().then(|| bound.differing_words().len())?;
        let guided_by = std::cmp::Reverse(entry.manifest.guided_by);
        Some(((!bound.may_watch(), differing, guided_by, entry.manifest.is_interim), entry))
    };
    entries.filter_map(rate).min_by_key(|(misfit, _)| *misfit).map(|(_, entry)| entry)
}

/// Retires an entry because these of its words changed while it ran.
pub(crate) fn retire(bucket: &Bucket, name: &str, changed: Vec<WordPath>) {
    let _lock = bucket.lock(unstable_words::BRIEFLY).map(Held::new);
    unstable_words::add(bucket, changed);
    bucket.retire(name);
}
