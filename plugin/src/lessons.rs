//! Words that were watched and turned out to change, within a run or from one run to the next.
//! Later compiles leave them alone.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;
use tweto_cache::Shelf;
use tweto_protocol::Span;
use tweto_protocol::manifest::{Binding, Fact, Origin, Place};
use tweto_protocol::snapshot::{Memory, Snapshot};

const FILE: &str = "lessons";
/// A running simulation does not wait for another's compile.
pub(crate) const BRIEFLY: Duration = Duration::from_millis(50);

/// The way to a word: from a root, add an offset and follow the pointer there, and so on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Lesson {
    root: usize,
    hops: Vec<i64>,
    offset: i64,
    size: u8,
}

impl Lesson {
    pub fn about(&Fact(place, size, _): &Fact, objects: &[Binding]) -> Lesson {
        Lesson::way_to(place, size, objects)
    }

    fn way_to(Place(object, offset): Place, size: u8, objects: &[Binding]) -> Lesson {
        let Binding(origin, into_object) = objects[object];
        let offset = offset - into_object;
        match origin {
            Origin::Root(root) => Lesson { root, hops: Vec::new(), offset, size },
            Origin::PointerAt(place) => {
                let mut way = Lesson::way_to(place, size, objects);
                way.hops.push(way.offset);
                Lesson { offset, ..way }
            }
        }
    }
}

pub(crate) fn read(shelf: &Shelf) -> Option<BTreeSet<Lesson>> {
    Some(serde_json::from_slice(&shelf.read_to_extend(FILE)?).unwrap_or_default())
}

/// A cache that cannot be read or written only means that nothing is learnt.
pub(crate) fn add(shelf: &Shelf, more: impl IntoIterator<Item = Lesson>) {
    let Some(mut lessons) = read(shelf) else { return };
    let before = lessons.len();
    lessons.extend(more);
    if let Some(text) = serde_json::to_vec(&lessons).ok().filter(|_| lessons.len() > before) {
        let _ = shelf.write(FILE, &text);
    }
}

/// Where the words are in this run.
pub(crate) fn locate(
    lessons: &BTreeSet<Lesson>,
    snapshot: &Snapshot,
    memory: &dyn Memory,
) -> Vec<Span> {
    let roots = snapshot.roots();
    let follow = |lesson: &Lesson| {
        let root = *roots.get(lesson.root)?;
        let last = lesson.hops.iter().try_fold(root, |at, &hop| memory.pointer(at.offset(hop)))?;
        Some(Span::new(last.offset(lesson.offset), lesson.size.into()))
    };
    lessons.iter().filter_map(follow).collect()
}
