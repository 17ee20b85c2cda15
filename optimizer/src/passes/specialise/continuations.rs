//! Specialises the rest of a function for threads that are already running in one of its loops.
//!
//! The steady pointers that a thread was seen to have become constants. Sound because the plugin
//! compares them before it lets a thread in, and with them each vptr that `receivers.rs` would.

use super::entries::Entry;
use super::{Context, Specialiser, receivers};
use crate::analysis::values::Set;
use crate::llvm::Type;
use crate::policy::budget;
use crate::world::{Word, World};
use std::collections::{BTreeMap, BTreeSet};
use tweto_protocol::manifest::Transfer;
use tweto_protocol::transfers::{MOST_STEADY, RunningThread, Sighting};
use tweto_protocol::{Address, Span};

/// How far into a thread's module to look for the pointer to an object.
const SEARCHED_BYTES: u64 = 1 << 16;

/// The index of a steady word, its value, and the vptr that must be there.
type Fixed = Vec<(usize, Word, Option<Word>)>;

pub(crate) fn specialise(
    specialiser: &mut Specialiser,
    threads: &[RunningThread],
) -> Vec<(Transfer<Word>, Entry)> {
    let world = specialiser.shop.world;
    let mut points = BTreeMap::<Address, BTreeSet<Fixed>>::new();
    let roots = if threads.is_empty() {
        BTreeSet::new()
    } else {
        BTreeSet::from_iter(world.snapshot.roots())
    };
    for thread in threads {
        if let Some(point) = thread.loops.iter().find(|point| is_suitable(specialiser, point)) {
            points.entry(point.flag).or_default().insert(fix(world, &roots, thread, point));
        }
    }
    let mut points: Vec<_> = points.into_iter().collect();
    let mut work = |flag| specialiser.shop.importer.tally(flag).map_or(0, |it| it.work as u64);
    points.sort_by_cached_key(|&(flag, _)| std::cmp::Reverse(work(flag)));

    let mut made = Vec::new();
    for (address, variants) in points {
        let mut add = |fixed: Fixed, arguments, share| {
            let entry = specialiser.within_allowance(false, Context { address, arguments }, share);
            let (symbol, sites) = Default::default();
            made.push((Transfer { flag: world.pointer(address), fixed, symbol, sites }, entry));
        };
        if variants.len() > budget::SEPARATE_INSTANCES {
            add(Vec::new(), guesses(&variants), 1.0);
            continue;
        }
        // The plugin takes the first that fits, so the most particular come first.
        let mut variants = Vec::from_iter(variants);
        variants.sort_by_key(|fixed| std::cmp::Reverse(fixed.len()));
        for fixed in &variants {
            let arguments = fixed.iter().map(|&(at, word, _)| (1 + at, Set::of(word))).collect();
            add(fixed.clone(), arguments, 1.0 / variants.len() as f64);
        }
    }
    made
}

fn is_suitable(specialiser: &mut Specialiser, point: &Sighting) -> bool {
    let shop = &mut specialiser.shop;
    shop.importer.units.define_continuation(point).is_some() && {
        let work = shop.importer.tally(point.flag).map(|tally| tally.work);
        !shop.importer.is_idle(work) && specialiser.templates.get(shop, point.flag).is_ok()
    }
}

fn fix(
    world: &World,
    roots: &BTreeSet<Address>,
    thread: &RunningThread,
    point: &Sighting,
) -> Fixed {
    let processes = &world.snapshot.design.processes;
    let is_elaborated = processes.iter().any(|process| process.receiver == thread.receiver);
    let fix = |(index, &address): (usize, &Address)| {
        let word = world.pointer(address);
        // The host of a spawned thread has no constant vptr, and may leave its place to another.
        if is_elaborated && address == thread.receiver && world.is_constant(Span::new(address, 8)) {
            return Some((index, word, None));
        }
        let extent = world.extent(word)?;
        let can_be_found = roots.range(extent.start..extent.end).next().is_some()
            || is_elaborated && points_into(world, thread.receiver, extent);
        let class = receivers::class(world, word).filter(|_| can_be_found)?;
        Some((index, world.doubted_everywhere(word), class))
    };
    point.steady.iter().enumerate().filter_map(fix).collect()
}

/// Reading the pointer also tells `emit/layout.rs` the way to the object.
fn points_into(world: &World, module: Address, object: Span) -> bool {
    let end = world.extent(world.pointer(module)).map_or(module, |extent| extent.end);
    let mut fields = (module.0..end.0.min(module.0 + SEARCHED_BYTES)).step_by(8).map(Address);
    let field = fields.find(|&it| world.memory.pointer(it).is_some_and(|to| object.contains(to)));
    field.and_then(|field| world.read(Span::new(field, 8), Type::pointer())).is_some()
}

/// For one copy that all the threads share.
fn guesses(variants: &BTreeSet<Fixed>) -> Vec<(usize, Set)> {
    let of_word = |index: usize| {
        let seen = variants.iter().flatten().filter(|fixed| fixed.0 == index);
        (1 + index, Set::new(seen.map(|fixed| fixed.1), false))
    };
    (0..MOST_STEADY).map(of_word).filter(|(_, set)| !set.words.is_empty()).collect()
}
