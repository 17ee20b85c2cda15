//! Finds, in this run, the objects that a manifest names, and checks what it says of them.

use crate::snapshot::sources::{Change, Directory};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tweto_protocol::manifest::{Binding, Datum, Fact, Layout, ObjectKind, Origin, Place, Root};
use tweto_protocol::snapshot::{Memory, Snapshot};
use tweto_protocol::{Address, Span, Spans};

/// The address of each object of a layout, if it was found and is distinct from the others.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Places(Vec<Option<Address>>);

impl Places {
    pub fn address(&self, Place(object, offset): Place) -> Option<Address> {
        Some((*self.0.get(object)?)?.offset(offset))
    }

    pub fn value(&self, datum: Datum) -> Option<u64> {
        match datum {
            Datum::Number(number) => Some(number),
            Datum::Address(place) => self.address(place).map(|address| address.0),
        }
    }

    pub fn span(&self, &Fact(place, size, _): &Fact) -> Option<Span> {
        self.address(place).map(|address| Span::new(address, size.into()))
    }
}

/// The running program, in which a layout is to be found.
#[derive(Clone, Copy)]
pub(crate) struct Live<'l> {
    pub snapshot: &'l Snapshot,
    pub directory: &'l Directory,
    pub memory: &'l dyn Memory,
}

impl Live<'_> {
    pub fn find(&self, root: Root) -> Option<Address> {
        match root {
            Root::Listed(index, distance) => {
                Some(self.directory.roots.get(index)?.offset(distance))
            }
            Root::Named(name) => self.directory.address(name),
        }
    }
}

impl std::ops::Deref for Bound<'_> {
    type Target = Places;

    fn deref(&self) -> &Places {
        &self.places
    }
}

pub(crate) struct Bound<'b> {
    layout: &'b Layout,
    live: Live<'b>,
    places: Places,
    /// The extents of those objects in this run.
    extents: Vec<Span>,
}

impl<'b> Bound<'b> {
    pub fn new(layout: &'b Layout, live: Live<'b>) -> Self {
        let Live { snapshot, memory, .. } = live;
        let mut extents = FxHashSet::default();
        let mut bound = Bound { layout, live, places: Places::default(), extents: Vec::new() };
        for &Binding(origin, offset, kind) in &layout.objects {
            let pointer = match origin {
                Origin::Fixed(root) => live.find(root),
                Origin::PointerAt(place) => bound.address(place).and_then(|at| memory.pointer(at)),
            };
            let fits =
                |&it: &Span| ObjectKind::of(it, &snapshot.images) == kind && extents.insert(it);
            let extent = pointer.and_then(|at| memory.object(at)).filter(fits);
            bound.extents.extend(extent);
            let start = extent.and(pointer).map(|pointer| pointer.offset(-offset));
            bound.places.0.push(start.filter(|start| start.0.is_multiple_of(kind.alignment())));
        }
        bound
    }

    pub fn holds(&self, fact: &Fact) -> bool {
        let read = |span: Span| self.live.memory.integer(span.start, span.size() as usize);
        let now = self.span(fact).and_then(read);
        now.is_some() && now == self.value(fact.2)
    }

    /// Whether the code is right for this run. Watched words are checked when it runs.
    pub fn is_valid(&self) -> bool {
        let (layout, design) = (self.layout, &self.live.snapshot.design);
        // The design lists far more than most code relies on.
        let relied_on: Spans = layout.constants.iter().filter_map(|fact| self.span(fact)).collect();
        let relevant = design.constants.iter().copied().filter(|&span| relied_on.overlaps(span));
        let listed: Spans = relevant.collect();
        let starts: FxHashSet<_> =
            layout.tables.iter().filter_map(|it| self.address(it.0)).collect();
        let tables = design.tables.iter().copied().filter(|table| starts.contains(&table.start));
        let tables: FxHashSet<_> = tables.collect();
        let is_listed = |&index: &usize| {
            layout.constants.get(index).and_then(|f| self.span(f)).is_some_and(|s| listed.covers(s))
        };
        let is_table = |&(place, size): &(Place, u64)| {
            self.address(place).is_some_and(|start| tables.contains(&Span::new(start, size)))
        };
        let entries = design.processes.iter().map(|process| Some(process.entry.0));
        let is_receiver = |&(index, receiver): &(usize, Datum)| {
            design
                .processes
                .get(index)
                .is_some_and(|it| self.value(receiver) == Some(it.receiver.0))
        };
        let landmarks = design.landmarks().into_iter().map(|address| Some(address.0));
        let lost = self.places.0.iter().position(Option::is_none).map(|it| layout.objects[it]);
        let false_fact = layout.constants.iter().find(|fact| !self.holds(fact));
        let checks = [
            (lost.is_none(), "an object"),
            (self.are_apart(&layout.claims), "the size of an object"),
            (layout.landmarks.iter().map(|&it| self.value(it)).eq(landmarks), "the runtime"),
            (layout.processes.iter().map(|&it| self.value(it)).eq(entries), "a process"),
            (layout.receivers.iter().all(is_receiver), "a receiver"),
            (false_fact.is_none() && layout.listed.iter().all(is_listed), "a constant"),
            (layout.tables.iter().all(is_table), "a table"),
            (self.change_of_sources() != Change::Meaning, "a function or what it names"),
        ];
        let failed = checks.iter().filter(|(holds, _)| !holds);
        failed
            .inspect(|(_, what)| log::debug!("{what} has changed: {lost:?} {false_fact:?}"))
            .count()
            == 0
    }

    pub fn change_of_sources(&self) -> Change {
        let Live { snapshot, directory, memory } = self.live;
        let changes =
            self.layout.sources.iter().map(|it| directory.change(it, self, snapshot, memory));
        changes.max().unwrap_or(Change::None)
    }

    /// Whether watched code is right for this run, whenever its words hold their values.
    pub fn may_watch(&self) -> bool {
        self.are_apart(self.layout.claims.iter().chain(&self.layout.watched_claims))
    }

    /// Whether all objects were found, and no two meet once each has been extended over its `claims`.
    fn are_apart(&self, claims: impl IntoIterator<Item = &'b (Place, u64)>) -> bool {
        if self.places.0.contains(&None) {
            return false;
        }
        let mut territories = self.extents.clone();
        for &(place, size) in claims {
            let Some(start) = self.address(place) else { return false };
            territories[place.0] = territories[place.0].hull(Span::new(start, size));
        }
        territories.sort();
        territories.windows(2).all(|pair| pair[0].end <= pair[1].start)
    }

    /// The watched words that were found and have another value.
    pub fn differing_words(&self) -> Vec<Fact> {
        let words = self.layout.watches.iter().flat_map(|watch| &watch.words);
        words.filter(|fact| self.span(fact).is_some() && !self.holds(fact)).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tweto_protocol::symbols::ProgramSymbols;

    /// Two neighbouring objects, which meet at this address.
    struct Neighbours(u64);

    impl Memory for Neighbours {
        fn read(&self, _: Address, _: &mut [u8]) -> bool {
            false
        }

        fn object(&self, address: Address) -> Option<Span> {
            let [start, end] = if address.0 < self.0 { [0x1000, self.0] } else { [self.0, 0x3000] };
            Some(Span { start: Address(start), end: Address(end) })
        }
    }

    #[test]
    fn code_is_refused_if_another_object_has_taken_a_claimed_range() {
        let mut snapshot = Snapshot::default();
        snapshot.design.constants = [0x1000, 0x2000].map(|at| Span::new(Address(at), 8)).into();
        let layout = Layout {
            objects: [0, 1]
                .map(|root| Binding(Origin::Fixed(Root::Listed(root, 0)), 0, ObjectKind::Other))
                .into(),
            landmarks: vec![Datum::Number(0)],
            claims: vec![(Place(0, 0), 0x800)],
            ..Layout::default()
        };
        let verdicts = |layout: &Layout, border| {
            let memory = Neighbours(border);
            let directory = Directory::new(&snapshot, ProgramSymbols::read(&snapshot, &memory));
            let live = Live { snapshot: &snapshot, directory: &directory, memory: &memory };
            let bound = Bound::new(layout, live);
            (bound.is_valid(), bound.may_watch())
        };
        assert_eq!(verdicts(&layout, 0x1800), (true, true));
        assert_eq!(verdicts(&layout, 0x17f0), (false, false));

        let layout = Layout { claims: Vec::new(), watched_claims: layout.claims, ..layout };
        assert_eq!(verdicts(&layout, 0x1800), (true, true));
        assert_eq!(verdicts(&layout, 0x17f0), (true, false));
    }
}
