//! Chooses how a later run is to find each object. The choice affects only how often code is used
//! again, since all that the code relies on is checked.

use crate::import::units::Units;
use crate::world::{ObjectId, Word, World};
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use tweto_protocol::Address;
use tweto_protocol::manifest::{ObjectKind, Root};
use tweto_protocol::observation::Near;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Fixed(Root),
    PointerAt(Address),
}

/// How to reach each object, and the address that this gives.
pub(super) type Origins = HashMap<ObjectId, (Source, Word)>;

/// A shorter way through an earlier set of `pointers` is preferred.
///
/// A piece of an image is the same one in every run, so no pointer that could change leads to it.
/// An edit may remove a symbol that merely starts a piece, so its name is a late choice.
pub(super) fn find(world: &World, units: &Units, pointers: [Vec<(Address, Word)>; 2]) -> Origins {
    let mut finder = Finder { world, origins: Origins::new(), usable: BTreeMap::new() };
    let listed = world.snapshot.roots().into_iter().enumerate();
    finder.add_roots(listed.map(|(index, address)| (Root::Listed(index, 0), address)));

    let mut seen = HashSet::new();
    let named = units.program.named().filter(|&(name, _)| seen.insert(name));
    let symbols = units.taken.values().flat_map(|taken| taken.symbols.iter().flatten());
    let used: HashSet<_> = symbols.map(|it| it.1).chain(units.taken.keys().copied()).collect();
    let (used, others): (Vec<_>, Vec<_>) =
        named.map(|(name, at)| (Root::Named(name), at)).partition(|(_, at)| used.contains(at));
    finder.add_roots(used);
    let is_in_piece = |at| {
        world.known_pointer(at).and_then(|it| world.kind(it)).is_some_and(ObjectKind::is_piece)
    };
    let is_fixed = |&(at, _): &(Address, Word)| world.is_read_only(at) && is_in_piece(at);
    let fixed: Vec<_> = pointers[0].iter().copied().filter(is_fixed).collect();
    // A vtable has a name, and the classes that it leads to have none.
    let object = |at| world.known_pointer(at).and_then(|it| it.object);
    let outward = fixed.iter().filter(|(at, target)| object(*at) != target.object);
    let pointed_to: HashSet<_> = outward.map(|(_, target)| target.object).collect();
    let starts_a_way = |at| !pointed_to.contains(&object(at));
    finder.add_roots(others.iter().copied().filter(|&(_, at)| starts_a_way(at)));
    finder.follow(fixed);
    finder.add_roots(others);
    finder.follow([]);
    finder.add_roots(world.pieces().into_iter().filter_map(|start| {
        let Near(image, distance) = Near::in_image(start, &world.snapshot.images)?;
        Some((Root::Listed(image, distance), start))
    }));

    pointers.into_iter().for_each(|more| finder.follow(more));
    finder.origins
}

struct Finder<'f> {
    world: &'f World<'f>,
    origins: Origins,
    usable: BTreeMap<Address, Word>,
}

impl Finder<'_> {
    fn add_roots(&mut self, roots: impl IntoIterator<Item = (Root, Address)>) {
        for (root, address) in roots {
            let Some(word) = self.world.known_pointer(address) else { continue };
            word.object.map(|it| self.origins.entry(it).or_insert((Source::Fixed(root), word)));
        }
    }

    /// Adds all that can be reached through these `pointers` and the earlier ones.
    fn follow(&mut self, pointers: impl IntoIterator<Item = (Address, Word)>) {
        let Finder { world, origins, usable } = self;
        usable.extend(pointers.into_iter().filter(|(_, target)| target.object.is_some()));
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
}
