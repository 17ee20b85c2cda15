//! The order of the passes over a whole design. `Specialiser::improve` has their order within one
//! clone.

use crate::llvm::Function;
use crate::passes::idioms::{blocks, digits, proxies, ring, rounding, widths};
use crate::passes::scheduler::{nest, phases, retry, wait_horizon};
use crate::passes::specialise::entries::{self, Entry, reachable, roots};
use crate::passes::specialise::{Specialised, Specialiser, continuations};
use crate::passes::{translate, watch};
use crate::world::Word;
use std::collections::{HashMap, HashSet};
use std::time::Instant;
use tweto_protocol::manifest::Transfer;
use tweto_protocol::observation::Near;
use tweto_protocol::snapshot::{Design, Phase, ProcessKind};
use tweto_protocol::transfers::RunningThread;

/// A watch of the manifest whose words still have addresses.
pub(crate) struct LiveWatch {
    pub function: String,
    pub processes: Vec<usize>,
    pub words: watch::Words,
}

pub(crate) struct Code {
    /// One for each process of the snapshot, and then for each of `spawned` and of `transfers`.
    pub entries: Vec<Entry>,
    pub spawned: Vec<Near>,
    pub transfers: Vec<Transfer<Word>>,
    pub loops: Vec<(Phase, Function)>,
    pub watches: Vec<LiveWatch>,
}

pub(crate) fn run(specialiser: &mut Specialiser, running: &[RunningThread]) -> Code {
    let design = &specialiser.shop.world.snapshot.design;
    let started = Instant::now();
    let (transfers, continued): (Vec<_>, Vec<_>) =
        continuations::specialise(specialiser, running).into_iter().unzip();
    let (mut entries, spawned) = entries::specialise(specialiser, running.len());
    entries.extend(continued);
    let scheduler = design.scheduler.as_ref();
    let updates = scheduler.and_then(|scheduler| phases::updates(specialiser, scheduler));
    entries.extend(updates.map(Ok));
    entries::trim(specialiser, &mut entries);
    let updates = entries.split_off(design.processes.len() + spawned.len() + transfers.len());
    let mut loops: Vec<_> = roots(&updates).into_iter().map(|f| (Phase::Updates, f)).collect();
    log::info!("specialised after {:?}", started.elapsed());
    let watches = add_watched_code(specialiser, &entries);
    log::info!("watched after {:?}", started.elapsed());
    finish_entries(specialiser, &entries);
    if let Some(scheduler) = scheduler {
        let methods = method_entries(design, &entries);
        let code = loops.first().map(|it| reachable(&[roots(&entries), vec![it.1]].concat()));
        loops.extend(phases::methods(specialiser, scheduler, &methods, code.as_deref()));
        let cycle = phases::cycle(specialiser, scheduler, &loops);
        loops.extend(cycle.map(|function| (Phase::Cycle, function)));
    }
    Code { entries, spawned, transfers, loops, watches }
}

fn add_watched_code(specialiser: &mut Specialiser, entries: &[Entry]) -> Vec<LiveWatch> {
    let mut functions = Vec::new();
    for function in reachable(&roots(entries)) {
        specialiser.shop.importer.probes.iter_mut().for_each(|it| it.record_sites(function));
        digits::finish(function);
        proxies::finish(function);
        widths::finish(function);
        blocks::run(specialiser, function);
        specialiser.inline_late_helpers(function);
        // The cost model has already decided.
        function.add("noinline");
        functions.push((function, specialiser.origins[&function].facts.clone()));
    }
    translate::run(specialiser, &Vec::from_iter(functions.iter().map(|it| it.0)));
    let watches = watch::run(&mut specialiser.shop, &functions);
    let elaborated = specialiser.shop.world.snapshot.design.processes.len();
    describe_watches(specialiser, &entries[..elaborated], watches)
}

/// Runs the passes that come after watching.
fn finish_entries(specialiser: &Specialiser, entries: &[Entry]) {
    let distinct: HashSet<_> = roots(entries).into_iter().collect();
    for function in reachable(&roots(entries)) {
        specialiser.shop.run(function, "tweto-exact");
        ring::run(function, specialiser.shop.trusts_heat());
        rounding::run(function);
        retry::run(function);
        nest::run(&specialiser.shop, function);
    }
    if let Some(word) = specialiser.shop.importer.wait_horizon {
        wait_horizon::run(
            word,
            &distinct.into_iter().map(|root| reachable(&[root])).collect::<Vec<_>>(),
        );
    }
}

fn method_entries(design: &Design, entries: &[Entry]) -> Vec<Function> {
    let pairs = design.processes.iter().zip(entries);
    let methods = pairs.filter(|(process, _)| process.kind == ProcessKind::Method);
    methods.filter_map(|(_, entry)| Some(entry.as_ref().ok()?.function)).collect()
}

fn describe_watches(
    specialiser: &mut Specialiser,
    entries: &[Entry],
    watches: Vec<(Function, watch::Words)>,
) -> Vec<LiveWatch> {
    let mut trees = HashMap::new();
    let describe = |(function, words)| {
        let mut runs_it = |entry: &Specialised| {
            let tree = trees.entry(entry.function).or_insert_with(|| reachable(&[entry.function]));
            tree.contains(&function)
        };
        let processes =
            (0..entries.len()).filter(|&i| entries[i].as_deref().is_ok_and(&mut runs_it));
        let processes = processes.collect();
        let function = specialiser.shop.importer.describe(specialiser.origins[&function].address);
        LiveWatch { function, processes, words }
    };
    watches.into_iter().map(describe).collect()
}
