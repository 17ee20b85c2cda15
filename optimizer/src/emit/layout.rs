//! Describes, without addresses, the memory that the generated code depends on.

use crate::pipeline::LiveWatch;
use crate::world::{ObjectId, Word, World};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use tweto_protocol::manifest::{Binding, Datum, Fact, Layout, Origin, Place, Transfer, Watch};
use tweto_protocol::{Address, Span, Spans};

pub(crate) fn describe(
    world: &World,
    slots: &[(String, Address)],
    watches: Vec<LiveWatch>,
    transfers: &[Transfer<Word>],
) -> Result<Layout> {
    let log = world.log.borrow().clone();
    let constants: BTreeMap<_, _> = log.constants.into_iter().collect();
    let watched = || watches.iter().flat_map(|watch| &watch.words);
    let processes = &world.snapshot.design.processes;

    // Guesses wander into objects that the code never uses, and those may differ in the next run.
    let named = slots.iter().map(|slot| slot.1).chain(watched().map(|(span, _)| span.start));
    let named = named.chain(processes.iter().flat_map(|p| [p.entry, p.receiver]));
    let named = named.map(|address| world.pointer(address)).chain(watched().map(|(_, &word)| word));
    let images = world.snapshot.images.iter().map(|image| world.pointer(image.span.start));
    let fixed = transfers.iter().flat_map(|transfer| &transfer.fixed).map(|fixed| fixed.1);
    let mut pending: Vec<_> = named.chain(images).chain(fixed).collect();
    let (mut needed, mut relied_on) = (BTreeSet::new(), Vec::new());
    while let Some(word) = pending.pop() {
        if let Some(extent) = world.extent(word).filter(|_| needed.insert(word.object)) {
            for (&span, &value) in
                constants.range(Span::new(extent.start, 0)..Span::new(extent.end, 0))
            {
                relied_on.push((span, value));
                pending.push(value);
            }
        }
    }

    let trusted = relied_on.iter().copied().chain(watched().map(|(&span, &word)| (span, word)));
    let trusted = trusted.map(|(span, word)| (span.start, word)).collect();
    let origins = find_origins(world, [trusted, log.pointers.into_iter().collect()]);
    let mut namer = Namer { world, origins, indices: HashMap::new(), objects: Vec::new() };
    let mut layout = Layout::default();
    for (symbol, address) in slots {
        layout.slots.push((symbol.clone(), namer.datum(world.pointer(*address))?));
    }
    for process in processes {
        let [entry, receiver] = [process.entry, process.receiver].map(|a| world.pointer(a));
        layout.processes.push((namer.datum(entry)?, namer.datum(receiver)?));
    }
    let listed: Spans = world.snapshot.design.constants.iter().copied().collect();
    for (span, value) in relied_on {
        layout.listed.extend(Some(layout.constants.len()).filter(|_| listed.covers(span)));
        layout.constants.push(namer.fact(span, value)?);
    }
    for table in log.tables {
        let start = world.pointer(table.start);
        if needed.contains(&start.object) {
            layout.tables.push((namer.place(start)?, table.size()));
        }
    }
    for LiveWatch { function, processes, words } in watches {
        let words = words.into_iter().map(|(span, value)| namer.fact(span, value));
        layout.watches.push(Watch { function, processes, words: words.collect::<Result<_>>()? });
    }
    for transfer in transfers {
        layout.transfers.push(transfer.convert(|word| namer.datum(word))?);
    }
    for (object, span) in log.claims {
        if namer.indices.contains_key(&object) {
            let is_general = log.strayed_into.contains(&object);
            let claims = if is_general { &mut layout.claims } else { &mut layout.watched_claims };
            claims.push((namer.place(world.pointer(span.start))?, span.size()));
        }
    }
    Ok(Layout { objects: namer.objects, ..layout })
}

#[derive(Clone, Copy)]
enum Source {
    Root(usize),
    PointerAt(Address),
}

/// How to reach each object from a root, and the address that this gives. A shorter way through
/// an earlier set of `pointers` is preferred.
fn find_origins(
    world: &World,
    pointers: [Vec<(Address, Word)>; 2],
) -> HashMap<ObjectId, (Source, Word)> {
    let mut origins = HashMap::new();
    for (index, root) in world.snapshot.roots().into_iter().enumerate() {
        let Some(root) = world.known_pointer(root) else { continue };
        root.object.map(|object| origins.entry(object).or_insert((Source::Root(index), root)));
    }
    let mut usable = BTreeMap::new();
    for more in pointers {
        usable.extend(more.into_iter().filter(|(_, target)| target.object.is_some()));
        let mut pending: Vec<_> = origins.values().map(|&(_, word)| word).collect();
        pending.sort();
        let mut pending = VecDeque::from(pending);
        while let Some(extent) = pending.pop_front().and_then(|word| world.extent(word)) {
            for (&at, &target) in usable.range(extent.start..extent.end) {
                if let Some(object) = target.object.filter(|object| !origins.contains_key(object)) {
                    origins.insert(object, (Source::PointerAt(at), target));
                    pending.push_back(target);
                }
            }
        }
    }
    origins
}

struct Namer<'w> {
    world: &'w World<'w>,
    origins: HashMap<ObjectId, (Source, Word)>,
    indices: HashMap<ObjectId, usize>,
    objects: Vec<Binding>,
}

impl Namer<'_> {
    fn fact(&mut self, span: Span, value: Word) -> Result<Fact> {
        let place = self.place(self.world.pointer(span.start))?;
        Ok(Fact(place, span.size() as u8, self.datum(value)?))
    }

    fn datum(&mut self, word: Word) -> Result<Datum> {
        Ok(match word.object {
            Some(_) => Datum::Address(self.place(word)?),
            None => Datum::Number(word.bits),
        })
    }

    fn place(&mut self, word: Word) -> Result<Place> {
        let lost = "the code names an object that cannot be found again";
        let (object, extent) = word.object.zip(self.world.extent(word)).context(lost)?;
        let offset = |word: Word| word.bits.wrapping_sub(extent.start.0) as i64;
        if !self.indices.contains_key(&object) {
            let (source, reached) = *self.origins.get(&object).context(lost)?;
            let origin = match source {
                Source::Root(index) => Origin::Root(index),
                Source::PointerAt(at) => Origin::PointerAt(self.place(self.world.pointer(at))?),
            };
            self.indices.insert(object, self.objects.len());
            self.objects.push(Binding(origin, offset(reached)));
        }
        Ok(Place(self.indices[&object], offset(word)))
    }
}
