//! Compiled code in the cache.

use crate::cache::unstable_words::{self, WordPath};
use crate::guard::Held;
use crate::snapshot::binding::Bound;
use crate::snapshot::cpu;
use std::collections::BTreeSet;
use std::hash::Hash;
use tweto_cache::{Bucket, Fault};
use tweto_protocol::manifest::Manifest;
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::{Address, Span};
use xxhash_rust::xxh3::Xxh3;

/// Set by `wrapper/build.rs` to a hash of Tweto's sources.
const BUILD: Option<&str> = option_env!("TWETO_BUILD");
/// Hashed a piece at a time, to keep memory use flat.
const PIECE: u64 = 1 << 16;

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
        let end = bytes.iter().position(|&byte| byte == 0)?;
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
    snapshot: &Snapshot,
    memory: &dyn Memory,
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
        let bound = Bound::new(layout, snapshot, memory);
        let differing = bound.differing_words();
        let is_current =
            entry.manifest.guided_by == guided_by && entry.manifest.is_interim == is_interim;
        if is_current && differing.is_empty() && bound.is_valid(snapshot) && bound.may_watch() {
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
pub(crate) fn stand_in(bucket: &Bucket, snapshot: &Snapshot, memory: &dyn Memory) -> Option<Entry> {
    let names = bucket.entries().into_iter().chain(bucket.retired()).flatten();
    let entries = names.filter_map(|name| Entry::decode(bucket.read(&name).ok()?.ok()?));
    let rate = |entry: Entry| {
        let bound = Bound::new(&entry.manifest.layout, snapshot, memory);
        let differing = bound.is_valid(snapshot).then(|| bound.differing_words().len())?;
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

/// Covers Tweto and its mode, the CPU, the program's code with its helpers, and the design's shape.
pub(crate) fn key(snapshot: &Snapshot, memory: &dyn Memory, is_stress_test: bool) -> u128 {
    let mut hasher = Xxh3::new();
    (BUILD, tweto_protocol::VERSION, is_stress_test, cpu::model(), cpu::absent_features())
        .hash(&mut hasher);
    let mut by_address: Vec<_> =
        snapshot.images.iter().map(|image| image.span).zip(0usize..).collect();
    by_address.sort();
    let relative = |address: Address| {
        let found = by_address.get(by_address.partition_point(|(span, _)| span.end <= address));
        match found.filter(|(span, _)| span.contains(address)) {
            Some(&(span, index)) => (Some(index), address.0 - span.start.0),
            None => (None, address.0),
        }
    };
    let pieces = |span: Span| {
        let starts = (span.start.0..span.end.0).step_by(PIECE as usize);
        let piece =
            move |start| Span { start: Address(start), end: span.end.min(Address(start + PIECE)) };
        starts.filter_map(move |start| memory.bytes(piece(start)))
    };
    // The host's kernel supplies the vDSO, and it is only ever called.
    for image in snapshot.images.iter().filter(|image| !image.path.starts_with("linux-vdso")) {
        image.build_id.hash(&mut hasher);
        for &code in image.code.iter().filter(|_| image.build_id.is_empty()) {
            pieces(code).for_each(|bytes| bytes.hash(&mut hasher));
        }
    }
    // These say how each symbol was resolved, which interposition can change.
    for unit in &snapshot.units {
        (unit.hash, unit.bitcode.size()).hash(&mut hasher);
        for bytes in pieces(unit.symbols).chain(pieces(unit.definitions)) {
            let addresses =
                bytes.as_chunks().0.iter().map(|&word| Address(u64::from_le_bytes(word)));
            addresses.for_each(|address| relative(address).hash(&mut hasher));
        }
    }
    let design = &snapshot.design;
    (design.extension_count, design.helpers.len(), design.tables.len()).hash(&mut hasher);
    design.constants.iter().for_each(|span| span.size().hash(&mut hasher));
    design.processes.iter().for_each(|p| (&p.name, relative(p.entry)).hash(&mut hasher));
    hasher.digest128()
}
