//! Puts specialised code into the running program, with the checks that it calls.

pub(crate) mod loader;
pub(crate) mod spawned;
mod symbol_file;
pub(crate) mod watch;

use crate::cache::entries::{self, Entry};
use crate::guard::Held;
use crate::settings::Settings;
use crate::snapshot::binding::Bound;
use crate::snapshot::memory::OwnMemory;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use tweto_bridge::{Elaboration, Switch};
use tweto_cache::Bucket;
use tweto_protocol::manifest::Outcome;
use tweto_protocol::probes::COUNTERS_SYMBOL;
use tweto_protocol::snapshot::Snapshot;
use tweto_protocol::{Address, Span};

const MISFIT: &str = "the specialised code does not match the design";

pub(crate) struct Loaded<'k> {
    pub switch: Switch<'k>,
    /// If the code has probes: its instructions, and its first counter.
    pub probed: Option<(Span, Address)>,
}

/// `place` is where the entry is in the cache.
pub(crate) fn load<'k>(
    Entry { manifest, object }: &mut Entry,
    place: Option<(Bucket, String)>,
    settings: &Settings,
    elaboration: &Elaboration<'k>,
    snapshot: &Snapshot,
    memory: &OwnMemory,
) -> Result<Loaded<'k>> {
    if object.is_empty() {
        spawned::install(Vec::new());
        let switch = elaboration.prepare_switch(&[], 0, Vec::new(), None, spawned::listen);
        return Ok(Loaded { switch, probed: None });
    }
    let layout = &manifest.layout;
    let bound = Bound::new(layout, snapshot, memory);
    ensure!(bound.is_valid(snapshot) && manifest.processes.len() == layout.processes.len(), MISFIT);
    let slots = layout.slots.iter().map(|(symbol, datum)| Some((&**symbol, bound.value(*datum)?)));
    let mut slots: HashMap<_, _> = slots.collect::<Option<_>>().context(MISFIT)?;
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
    let options = watch::Options {
        is_stress_test: settings.is_stress_test,
        hears_of_pages: elaboration.sees_all_protection(),
    };
    let checks = watch::install(layout, &bound, memory, options, Box::new(learn));
    slots.extend(checks.context(MISFIT)?);

    let code = loader::load(object, &slots, elaboration)?;
    symbol_file.iter().try_for_each(|file| symbol_file::remap(&code, object, file))?;
    let mut entries = Vec::new();
    for (index, outcome) in manifest.processes.iter().enumerate() {
        if let Outcome::Specialised { symbol, .. } = outcome {
            entries.push((index, code.entry(symbol)?));
        }
    }
    let (roots, mut pairs) = (snapshot.roots(), Vec::new());
    for (entry, symbol) in &manifest.spawned {
        pairs.push((entry.address(&roots).context(MISFIT)?, code.entry(symbol)?));
    }
    spawned::install(pairs);
    let loops = manifest.phases.iter().map(|(phase, symbol)| Ok((*phase, code.entry(symbol)?)));
    let loops = loops.collect::<Result<_>>()?;
    let growth = (manifest.stack_growth + watch::STACK) as usize;
    let pages = Some(watch::pages_at_risk as _);
    let switch = elaboration.prepare_switch(&entries, growth, loops, pages, spawned::listen);
    let probed = match manifest.counters.is_empty() {
        true => None,
        false => Some((symbol_file::instructions(&code, object)?, code.entry(COUNTERS_SYMBOL)?)),
    };
    Ok(Loaded { switch, probed })
}
