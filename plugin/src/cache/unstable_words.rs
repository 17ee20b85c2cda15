//! Words that were watched and turned out to change, within a run or from one run to the next.
//! Later compiles leave them alone.

use crate::snapshot::binding::Live;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;
use tweto_cache::Bucket;
use tweto_protocol::Span;
use tweto_protocol::manifest::{Binding, Fact, Origin, Place, Root};

const FILE: &str = "unstable-words";
/// A running simulation does not wait for another's compile.
pub(crate) const BRIEFLY: Duration = Duration::from_millis(50);

/// The way to a word: from a root, add an offset and follow the pointer there, and so on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct WordPath {
    root: Root,
    hops: Vec<i64>,
    offset: i64,
    size: u8,
}

#[cfg(test)]
impl Default for WordPath {
    fn default() -> WordPath {
        WordPath { root: Root::Listed(0, 0), hops: Vec::new(), offset: 0, size: 0 }
    }
}

impl WordPath {
    pub fn about(&Fact(place, size, _): &Fact, objects: &[Binding]) -> WordPath {
        WordPath::way_to(place, size, objects)
    }

    fn way_to(Place(object, offset): Place, size: u8, objects: &[Binding]) -> WordPath {
        let Binding(origin, into_object, _) = objects[object];
        let offset = offset - into_object;
        match origin {
            Origin::Fixed(root) => WordPath { root, hops: Vec::new(), offset, size },
            Origin::PointerAt(place) => {
                let mut way = WordPath::way_to(place, size, objects);
                way.hops.push(way.offset);
                WordPath { offset, ..way }
            }
        }
    }
}

pub(crate) fn read(bucket: &Bucket) -> Option<BTreeSet<WordPath>> {
    Some(serde_json::from_slice(&bucket.read_to_extend(FILE)?).unwrap_or_default())
}

/// A cache that cannot be read or written only means that nothing is learnt.
pub(crate) fn add(bucket: &Bucket, more: impl IntoIterator<Item = WordPath>) {
    let Some(mut words) = read(bucket) else { return };
    let before = words.len();
    words.extend(more);
    if let Some(text) = serde_json::to_vec(&words).ok().filter(|_| words.len() > before) {
        let _ = bucket.write(FILE, &text);
    }
}

/// Where the words are in this run.
pub(crate) fn locate(words: &BTreeSet<WordPath>, live: Live) -> Vec<Span> {
    let memory = live.memory;
    let follow = |word: &WordPath| {
        let root = live.find(word.root)?;
        let last = word.hops.iter().try_fold(root, |at, &hop| memory.pointer(at.offset(hop)))?;
        Some(Span::new(last.offset(word.offset), word.size.into()))
    };
    words.iter().filter_map(follow).collect()
}
