//! Describes, without addresses, the memory that the generated code depends on.

use super::origins::{self, Origins, Source};
use crate::import::units::{Taken, Units};
use crate::pipeline::LiveWatch;
use crate::world::{ObjectId, Word, World};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use tweto_protocol::manifest::{
    Binding, Datum, Fact, Layout, ObjectKind, Origin, Place, Reliance, SourceFunction, Transfer,
    Watch,
};
use tweto_protocol::{Address, Span, Spans};

/// The addresses that the code and its manifest name.
pub(crate) struct Uses {
    pub slots: Vec<(String, Word)>,
    pub watches: Vec<LiveWatch>,
    pub transfers: Vec<Transfer<Word>>,
    /// The native entry of each kind of spawned process, and the symbol of its code.
    pub spawned: Vec<(Address, String)>,
    /// The processes whose receivers were known, and not merely guessed.
    pub known_receivers: Vec<usize>,
}

pub(crate) fn describe(world: &World, units: &Units, uses: Uses) -> Result<Layout> {
    let Uses { slots, watches, transfers, spawned, known_receivers } = uses;
    let landmarks = world.snapshot.design.landmarks();
    let log = world.log.borrow().clone();
    let constants: BTreeMap<_, _> = log.constants.into_iter().collect();
    let watched = || watches.iter().flat_map(|watch| &watch.words);
    let processes = &world.snapshot.design.processes;

    // Guesses wander into objects that the code never uses, and those may differ in the next run.
    let symbols = units.taken.values().flat_map(|it| it.symbols.iter().flatten()).map(|it| it.1);
    let named = units.taken.keys().copied().chain(symbols).chain(landmarks.iter().copied());
    let named = named.chain(watched().map(|(span, _)| span.start));
    let named = named.chain(processes.iter().map(|process| process.entry));
    let named = named.chain(known_receivers.iter().map(|&index| processes[index].receiver));
    let named = named.map(|address| world.pointer(address)).chain(watched().map(|(_, &word)| word));
    let named = named.chain(slots.iter().map(|slot| slot.1));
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
    let origins = origins::find(world, units, [trusted, log.pointers.into_iter().collect()]);
    let mut namer = Namer { world, origins, indices: HashMap::new(), objects: Vec::new() };
    let mut layout = Layout::default();
    for (symbol, word) in slots {
        layout.slots.push((symbol, namer.datum(word)?));
    }
    for (entry, symbol) in spawned {
        layout.spawned.push((namer.datum(world.pointer(entry))?, symbol));
    }
    for address in landmarks {
        layout.landmarks.push(namer.datum(world.pointer(address))?);
    }
    for (&address, taken) in &units.taken {
        layout.sources.push(namer.source(address, taken)?);
    }
    for process in processes {
        layout.processes.push(namer.datum(world.pointer(process.entry))?);
    }
    for index in known_receivers {
        layout.receivers.push((index, namer.datum(world.pointer(processes[index].receiver))?));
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
            let is_code = world.kind(world.pointer(span.start)) == Some(ObjectKind::Code);
            let is_general = is_code || log.strayed_into.contains(&object);
            let claims = if is_general { &mut layout.claims } else { &mut layout.watched_claims };
            claims.push((namer.place(world.pointer(span.start))?, span.size()));
        }
    }
    Ok(Layout { objects: namer.objects, ..layout })
}

struct Namer<'w> {
    world: &'w World<'w>,
    origins: Origins,
    indices: HashMap<ObjectId, usize>,
    objects: Vec<Binding>,
}

impl Namer<'_> {
    fn source(&mut self, address: Address, taken: &Taken) -> Result<SourceFunction> {
        let (world, print) = (self.world, &taken.fingerprint);
        let reliance = match &taken.symbols {
            None => Reliance::Signature(print.signature),
            Some(symbols) => {
                let symbols = symbols.iter().map(|it| Ok((it.0, self.datum(world.pointer(it.1))?)));
                let symbols = symbols.collect::<Result<_>>()?;
                Reliance::Body { body: print.body, lines: print.lines, symbols }
            }
        };
        Ok(SourceFunction { place: self.place(world.pointer(address))?, reliance })
    }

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
        let kind = self.world.kind(word).context(lost)?;
        let offset = |word: Word| word.bits.wrapping_sub(kind.base(extent).0) as i64;
        if !self.indices.contains_key(&object) {
            let (source, reached) = *self.origins.get(&object).context(lost)?;
            let origin = match source {
                Source::Fixed(root) => Origin::Fixed(root),
                Source::PointerAt(at) => Origin::PointerAt(self.place(self.world.pointer(at))?),
            };
            self.indices.insert(object, self.objects.len());
            self.objects.push(Binding(origin, offset(reached), kind));
        }
        Ok(Place(self.indices[&object], offset(word)))
    }
}
