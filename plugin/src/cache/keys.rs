//! The keys under which a run's files are in the cache.

use crate::snapshot::cpu;
use std::hash::Hash;
use std::path::Path;
use tweto_protocol::snapshot::{Image, Memory, Snapshot};
use tweto_protocol::symbols::ProgramSymbols;
use tweto_protocol::{Address, Span};
use xxhash_rust::xxh3::Xxh3;

/// Set by `wrapper/build.rs` to a hash of Tweto's sources.
const BUILD: Option<&str> = option_env!("TWETO_BUILD");
/// Hashed a chunk at a time, to keep memory use flat.
const CHUNK: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) struct Keys {
    /// Covers all that code depends on and its manifest does not describe: Tweto and its mode, the
    /// CPU, the images that have no bitcode, and the design's shape. Most edits leave it as it is.
    pub design: u128,
    /// Also covers the images that have bitcode.
    pub build: u128,
}

impl Keys {
    pub fn of(
        snapshot: &Snapshot,
        symbols: &ProgramSymbols,
        memory: &dyn Memory,
        stress: [bool; 2],
    ) -> Keys {
        let mut hasher = Xxh3::new();
        (BUILD, tweto_protocol::VERSION, stress, cpu::model(), cpu::absent_features())
            .hash(&mut hasher);
        add_design(snapshot, &mut hasher);
        let images = snapshot.images.iter().enumerate();
        let (rebuilt, others): (Vec<_>, Vec<_>) = images.partition(|it| snapshot.has_bitcode(it.0));
        others.iter().for_each(|(_, image)| add_image(image, memory, &mut hasher));
        // A library's functions are known by its name. The first image is the program.
        for (_, library) in rebuilt.iter().filter(|(index, _)| *index > 0) {
            Path::new(&library.path).file_name().hash(&mut hasher);
        }
        let design = hasher.digest128();
        rebuilt.iter().for_each(|(_, image)| add_image(image, memory, &mut hasher));
        add_units(snapshot, symbols, &mut hasher);
        Keys { design, build: hasher.digest128() }
    }
}

fn add_design(Snapshot { design, units, .. }: &Snapshot, hasher: &mut Xxh3) {
    (design.extension_count, design.tables.len(), design.scheduler.is_some()).hash(hasher);
    units.iter().map(|unit| unit.image).collect::<Vec<_>>().hash(hasher);
    design.helpers.iter().for_each(|helper| helper.role.hash(hasher));
    design.constants.iter().for_each(|span| span.size().hash(hasher));
    design.processes.iter().for_each(|process| (&process.name, process.kind).hash(hasher));
}

fn add_image(image: &Image, memory: &dyn Memory, hasher: &mut Xxh3) {
    // The host's kernel supplies the vDSO, and it is only ever called.
    if image.path.starts_with("linux-vdso") {
        return;
    }
    image.build_id.hash(hasher);
    for code in image.code.iter().filter(|_| image.build_id.is_empty()) {
        for start in (code.start.0..code.end.0).step_by(CHUNK as usize).map(Address) {
            memory.bytes(Span { start, end: code.end.min(start + CHUNK) }).hash(hasher);
        }
    }
}

/// With how each symbol was resolved, which interposition can change.
fn add_units(snapshot: &Snapshot, symbols: &ProgramSymbols, hasher: &mut Xxh3) {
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
    for (unit, own) in snapshot.units.iter().zip(&symbols.0) {
        (unit.hash, unit.bitcode.size()).hash(hasher);
        own.addresses.iter().for_each(|&address| relative(address).hash(hasher));
        own.bodies.iter().for_each(|&(body, index)| (relative(body), index).hash(hasher));
    }
    snapshot.design.processes.iter().for_each(|process| relative(process.entry).hash(hasher));
}
