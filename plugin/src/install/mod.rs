//! Puts specialised code into the running program, with the checks that it calls.

pub(crate) mod loader;
mod readable;
pub(crate) mod spawned;
mod symbol_file;
pub(crate) mod transfers;
pub(crate) mod translation;
pub(crate) mod watch;

use crate::cache::entries::{self, Entry};
use crate::compile::supply::{MISFIT, Supplied};
use crate::guard::Held;
use crate::simulation::Simulation;
use crate::snapshot::memory::OwnMemory;
use anyhow::{Context, Result};
use readable::Lasting;
use rustc_hash::FxHashMap;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tweto_bridge::Replacements;
use tweto_protocol::manifest::{Manifest, Outcome, Transfer};
use tweto_protocol::probes::COUNTERS_SYMBOL;
use tweto_protocol::snapshot::Image;
use tweto_protocol::steps::TRANSLATE_SYMBOL;
use tweto_protocol::transfers::WITHDRAWN_SYMBOL;
use tweto_protocol::{Address, Span};

/// A run loads code at most this many times.
pub(crate) const VERSIONS: usize = 3;

static WITHDRAWN: [AtomicBool; VERSIONS] = [const { AtomicBool::new(false) }; VERSIONS];

pub(crate) struct Loaded {
    pub replacements: Replacements,
    /// Each continuation, with its code.
    pub transfers: Vec<(Transfer<Address>, Address)>,
    /// If the code has probes: its instructions, and its first counter.
    pub probed: Option<(Span, Address)>,
}

impl Loaded {
    pub fn nothing() -> Loaded {
        spawned::install(Vec::new());
        let (entries, stack_growth, loops, page_listener) = Default::default();
        let spawn_listener = spawned::listen;
        let replacements =
            Replacements { entries, stack_growth, loops, page_listener, spawn_listener };
        Loaded { replacements, transfers: Vec::new(), probed: None }
    }

    /// What a thread needs beyond its own stack to enter a continuation. It may do so from native
    /// code that specialised code has called.
    pub fn spare_stack(&self) -> usize {
        if self.transfers.is_empty() { 0 } else { self.replacements.stack_growth }
    }
}

/// `memory` is that of this moment, and `version` counts the earlier loads of this run.
pub(crate) fn load(
    supplied: &mut Supplied,
    simulation: &Simulation,
    memory: &OwnMemory,
    version: usize,
) -> Result<Loaded> {
    let Supplied { entry: Entry { manifest, object }, source } = supplied;
    let Simulation { settings, elaboration, snapshot, .. } = simulation;
    settings.exclusions.apply(&snapshot.design.processes, manifest);
    if object.is_empty() {
        return Ok(Loaded::nothing());
    }
    let (layout, places) = (&manifest.layout, &source.places);
    let slots = layout.slots.iter().map(|(symbol, datum)| Some((&**symbol, places.value(*datum)?)));
    let mut slots: HashMap<_, _> = slots.collect::<Option<_>>().context(MISFIT)?;
    let place = simulation.bucket().zip(source.name.clone());
    let provide = |(store, (bucket, name)): (_, &(_, String))| {
        symbol_file::provide(store, bucket, name, object).map(Held::new)
    };
    let symbol_file = settings.cache.as_ref().zip(place.as_ref()).and_then(provide);
    let learn = move |changed| {
        if let Some((bucket, name)) = &place {
            entries::retire(bucket, name, changed);
        }
    };
    slots.insert("_Unwind_Resume", elaboration.unwinder().0);
    slots.insert(WITHDRAWN_SYMBOL, WITHDRAWN[version].as_ptr() as u64);
    let options = watch::Options {
        version,
        is_stress_test: settings.is_stress_test,
        may_watch: source.may_watch,
        hears_of_pages: elaboration.sees_all_protection(),
    };
    let checks = watch::install(layout, places, &memory.mappings, options, Box::new(learn));
    slots.extend(checks.context(MISFIT)?);
    // The program may unload any other image, or protect any page unheard.
    let is_permanent = |it: &&Image| memory.mappings.permanent.contains(&it.span);
    let read_only = snapshot.images.iter().filter(is_permanent).flat_map(|it| &it.read_only);
    let lasting = elaboration.sees_all_protection().then(|| Lasting::of(&memory.mappings));
    let process = translation::Process {
        read_only: read_only.copied().collect(),
        lasting: lasting.unwrap_or_default(),
        is_stress_test: settings.translates_all,
    };
    slots.insert(TRANSLATE_SYMBOL, translation::install(process));

    let code = loader::load(object, &slots, elaboration)?;
    symbol_file.iter().try_for_each(|file| symbol_file::remap(&code, object, file))?;
    let (mut entries, mut found) = (Vec::new(), FxHashMap::default());
    for (index, outcome) in manifest.processes.iter().enumerate() {
        if let Outcome::Specialised { symbol, .. } = outcome {
            let entry = found.get(symbol).map_or_else(|| code.entry(symbol), |&entry| Ok(entry))?;
            found.insert(symbol, entry);
            entries.push((index, entry));
        }
    }
    let loops = manifest.phases.iter().map(|(phase, symbol)| Ok((*phase, code.entry(symbol)?)));
    let loops = loops.collect::<Result<_>>()?;
    let mut transfers = Vec::new();
    for transfer in &layout.transfers {
        let located = transfer.convert(|datum| places.value(datum).map(Address).context(MISFIT))?;
        transfers.push((located, code.entry(&transfer.symbol)?));
    }
    let probed = match manifest.counters.is_empty() {
        true => None,
        false => Some((symbol_file::instructions(&code, object)?, code.entry(COUNTERS_SYMBOL)?)),
    };
    let mut pairs = Vec::new();
    for (entry, symbol) in &layout.spawned {
        pairs.push((places.value(*entry).map(Address).context(MISFIT)?, code.entry(symbol)?));
    }
    // The scheduler may be listening already, so nothing after this can fail.
    spawned::install(pairs);
    let replacements = Replacements {
        entries,
        stack_growth: stack_growth(manifest),
        loops,
        page_listener: Some(watch::pages_at_risk),
        spawn_listener: spawned::listen,
    };
    Ok(Loaded { replacements, transfers, probed })
}

/// Sends the run back to native code. A thread follows at the next round of its loop.
pub(crate) fn withdraw(simulation: &Simulation, version: usize) {
    transfers::close_all();
    spawned::withdraw();
    simulation.elaboration.withdraw();
    WITHDRAWN[version].store(true, Relaxed);
}

pub(crate) fn stack_growth(manifest: &Manifest) -> usize {
    (manifest.stack_growth + watch::STACK) as usize
}
