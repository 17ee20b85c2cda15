//! The order of the passes over a whole design. `specialise.rs` has their order within one clone.

use crate::layout::LiveWatch;
use crate::llvm::Function;
use crate::outcomes::Entry;
use crate::passes::{calm, nest, retry, ring, rounding, watch};
use crate::reason::Reason;
use crate::specialise::{Context, Specialised, Specialiser};
use crate::values::Set;
use crate::{budget, phases};
use std::collections::{HashMap, HashSet, VecDeque};
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Design, Phase, Process, ProcessKind};

pub(crate) struct Code {
    /// One for each process of the snapshot.
    pub entries: Vec<Entry>,
    pub loops: Vec<(Phase, Function)>,
    pub watches: Vec<LiveWatch>,
}

pub(crate) fn run(specialiser: &mut Specialiser) -> Code {
    let design = &specialiser.shop.world.snapshot.design;
    let mut entries = specialise_processes(specialiser);
    let scheduler = design.scheduler.as_ref();
    let updates = scheduler.and_then(|scheduler| phases::updates(specialiser, scheduler));
    entries.extend(updates.map(Ok));
    trim(specialiser, &mut entries);
    let updates = entries.split_off(design.processes.len());
    let mut loops: Vec<_> = roots(&updates).into_iter().map(|f| (Phase::Updates, f)).collect();
    log::info!("specialised after {:?}", specialiser.started.elapsed());
    let watches = add_watched_code(specialiser, &entries);
    log::info!("watched after {:?}", specialiser.started.elapsed());
    finish_entries(specialiser, &entries);
    if let Some(scheduler) = scheduler {
        let methods = method_entries(design, &entries);
        let code = loops.first().map(|it| reachable(&[roots(&entries), vec![it.1]].concat()));
        loops.extend(phases::methods(specialiser, scheduler, &methods, code.as_deref()));
        let cycle = phases::cycle(specialiser, scheduler, &loops);
        loops.extend(cycle.map(|function| (Phase::Cycle, function)));
    }
    Code { entries, loops, watches }
}

/// One entry for each process of the snapshot.
fn specialise_processes(specialiser: &mut Specialiser) -> Vec<Entry> {
    let world = specialiser.shop.world;
    let processes = &world.snapshot.design.processes;
    let mut receivers = HashMap::<Address, Vec<Address>>::new();
    for process in processes {
        receivers.entry(process.entry).or_default().push(process.receiver);
    }
    let mut specialise = |address, receivers: &[Address]| {
        let set = Set::new(receivers.iter().map(|&receiver| world.pointer(receiver)), true);
        specialiser.share_of(false, Context { address, arguments: vec![(0, set)] })
    };
    let (mut shared, mut separate_size) = (HashMap::new(), 0);
    let entry = |process: &Process| {
        let instances = &receivers[&process.entry];
        let shared = shared.entry(process.entry);
        let shared = shared.or_insert_with(|| specialise(process.entry, instances)).clone()?;
        // Where every call is direct already, a constant `this` saves only a load or two, unless
        // the process is a thread that keeps a channel's state in registers from one wait to the next.
        let most = match process.kind {
            _ if shared.has_guards || world.is_stress_test => budget::SEPARATE_INSTANCES,
            ProcessKind::Thread if ring::has_step(shared.function) => budget::SEPARATE_STREAMS,
            _ => 0,
        };
        if !(2..=most).contains(&instances.len()) {
            return Ok(shared);
        }
        let size: usize = reachable(&[shared.function]).into_iter().map(Function::size).sum();
        // Methods take turns unpredictably, so a few copies among shared ones would gain nothing.
        let fits_all = size * instances.len() <= budget::SEPARATE_CODE;
        if separate_size + size > budget::SEPARATE_CODE
            || process.kind == ProcessKind::Method && !fits_all
        {
            return Ok(shared);
        }
        separate_size += size;
        Ok(specialise(process.entry, &[process.receiver]).unwrap_or(shared))
    };
    processes.iter().map(entry).collect()
}

/// Fits the code to its budget. Entries come first, then their callees, level by level.
fn trim(specialiser: &mut Specialiser, entries: &mut [Entry]) {
    let (mut kept, mut pending, mut size) = (HashSet::new(), VecDeque::new(), 0);
    let mut fits = |function: Function, pending: &mut VecDeque<Function>| {
        if !kept.contains(&function) && size + function.size() <= budget::CODE {
            size += function.size();
            kept.insert(function);
            pending.push_back(function);
        }
        kept.contains(&function)
    };
    for entry in entries {
        if entry.as_ref().is_ok_and(|entry| !fits(entry.function, &mut pending)) {
            *entry = Err(Reason::Budget);
        }
    }
    while let Some(caller) = pending.pop_front() {
        for call in caller.calls() {
            let clone = call.called_function().filter(|callee| !callee.is_declaration());
            if let Some(clone) = clone.filter(|&clone| !fits(clone, &mut pending)) {
                let address = specialiser.origins[&clone].0;
                call.set_callee(specialiser.shop.importer.native(address, clone.ty()));
            }
        }
    }
}

/// `roots` and the clones that they call, callers first.
pub(crate) fn reachable(roots: &[Function]) -> Vec<Function> {
    fn visit(function: Function, seen: &mut HashSet<Function>, order: &mut Vec<Function>) {
        if !function.is_declaration() && seen.insert(function) {
            let callees = function.calls().into_iter().filter_map(|call| call.called_function());
            callees.for_each(|callee| visit(callee, seen, order));
            order.push(function);
        }
    }
    let (mut seen, mut order) = (HashSet::new(), Vec::new());
    roots.iter().for_each(|&root| visit(root, &mut seen, &mut order));
    order.reverse();
    order
}

pub(crate) fn roots(entries: &[Entry]) -> Vec<Function> {
    entries.iter().flatten().map(|entry| entry.function).collect()
}

fn add_watched_code(specialiser: &mut Specialiser, entries: &[Entry]) -> Vec<LiveWatch> {
    let mut functions = Vec::new();
    for function in reachable(&roots(entries)) {
        specialiser.inline_late_helpers(function);
        // The cost model has already decided.
        function.add("noinline");
        functions.push((function, specialiser.origins[&function].1.clone()));
    }
    let watches = watch::run(&mut specialiser.shop, &functions);
    describe_watches(specialiser, entries, watches)
}

/// Runs the passes that come after watching.
fn finish_entries(specialiser: &Specialiser, entries: &[Entry]) {
    let distinct: HashSet<_> = roots(entries).into_iter().collect();
    for function in reachable(&roots(entries)) {
        specialiser.shop.run(function, "tweto-exact");
        ring::run(function);
        rounding::run(function);
        retry::run(function);
        nest::run(&specialiser.shop, function);
    }
    if let Some(word) = specialiser.shop.importer.calm {
        calm::run(word, &distinct.into_iter().map(|root| reachable(&[root])).collect::<Vec<_>>());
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
        let function = specialiser.shop.importer.describe(specialiser.origins[&function].0);
        LiveWatch { function, processes, words }
    };
    watches.into_iter().map(describe).collect()
}
