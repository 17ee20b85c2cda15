//! One job from end to end: a snapshot in, a shared object and its manifest out.

use crate::layout::{self, LiveWatch};
use crate::listing::Listing;
use crate::llvm::{Function, Machine};
use crate::outcomes::{self, Entry};
use crate::passes::{Workshop, calm, nest, retry, ring, rounding, watch};
use crate::reason::Reason;
use crate::specialise::{Context, Specialised, Specialiser};
use crate::values::Set;
use crate::world::World;
use crate::{budget, emit, listing, phases};
use anyhow::{Result, bail};
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;
use tweto_protocol::Address;
use tweto_protocol::Spans;
use tweto_protocol::manifest::Manifest;
use tweto_protocol::snapshot::{Memory, Phase, Process, ProcessKind};
use tweto_protocol::wire::Job;

pub(crate) fn run(job: &Job, memory: &dyn Memory) -> Result<(Manifest, Vec<u8>)> {
    let (machine, started) = (Machine::host()?, Instant::now());
    let mut retracted = Spans::default();
    for _ in 0..budget::ROUNDS {
        let world = World::new(&job.snapshot, memory, machine.new_module(), retracted.clone());
        let mut specialiser = Specialiser::new(Workshop::new(&world, &machine), started);
        let mut entries = specialise_processes(&mut specialiser);
        let scheduler = job.snapshot.design.scheduler.as_ref();
        let updates = scheduler.and_then(|scheduler| phases::updates(&mut specialiser, scheduler));
        entries.extend(updates.map(Ok));
        trim(&mut specialiser, &mut entries);
        let updates = entries.split_off(job.snapshot.design.processes.len());
        let mut loops: Vec<_> = roots(&updates).into_iter().map(|f| (Phase::Updates, f)).collect();
        log::info!("specialised after {:?}", started.elapsed());
        let watches = add_watched_code(&mut specialiser, &entries);
        log::info!("watched after {:?}", started.elapsed());
        finish_entries(&specialiser, &entries);
        let methods = method_entries(job, &entries);
        if let Some(scheduler) = scheduler {
            let code = loops.first().map(|it| reachable(&[roots(&entries), vec![it.1]].concat()));
            loops.extend(phases::methods(&mut specialiser, scheduler, &methods, code.as_deref()));
            let cycle = phases::cycle(&mut specialiser, scheduler, &loops);
            loops.extend(cycle.map(|function| (Phase::Cycle, function)));
        }
        match specialiser.shop.contradicted.take() {
            Some(written) => written.iter().for_each(|span| retracted.insert(span)),
            None => return finish(job, specialiser, &entries, &loops, watches),
        }
    }
    bail!("the model keeps writing fields of its ports and sockets")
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
            _ if shared.has_guards => budget::SEPARATE_INSTANCES,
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

fn roots(entries: &[Entry]) -> Vec<Function> {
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
        ring::run(function);
        rounding::run(function);
        retry::run(function);
        nest::run(&specialiser.shop, function);
    }
    if let Some(word) = specialiser.shop.importer.calm {
        calm::run(word, &distinct.into_iter().map(|root| reachable(&[root])).collect::<Vec<_>>());
    }
}

fn method_entries(job: &Job, entries: &[Entry]) -> Vec<Function> {
    let pairs = job.snapshot.design.processes.iter().zip(entries);
    let methods = pairs.filter(|(process, _)| process.kind == ProcessKind::Method);
    methods.filter_map(|(_, entry)| Some(entry.as_ref().ok()?.function)).collect()
}

fn finish(
    job: &Job,
    mut specialiser: Specialiser,
    entries: &[Entry],
    loops: &[(Phase, Function)],
    watches: Vec<LiveWatch>,
) -> Result<(Manifest, Vec<u8>)> {
    let (world, machine, roots) =
        (specialiser.shop.world, specialiser.shop.machine, roots(entries));
    let functions = reachable(&roots);
    for (index, process) in job.snapshot.design.processes.iter().enumerate() {
        if let Some(entry) = entries[index].as_ref().ok().filter(|entry| entry.function.is_local())
        {
            entry.function.rename(&format!("tweto.{index}.{}", listing::file_name(&process.name)));
            entry.function.export();
        }
    }

    let mut manifest = Manifest::default();
    for &(phase, function) in loops {
        function.rename(&format!("tweto.scheduler.{phase:?}"));
        function.export();
        manifest.phases.push((phase, function.name()));
    }
    outcomes::describe(&mut manifest, &mut specialiser, entries, &functions);
    manifest.warnings = std::mem::take(&mut specialiser.shop.importer.units.warnings);
    let design = &job.snapshot.design;
    let of_model = design.processes.iter().zip(entries);
    let mut of_model = of_model
        .filter(|(p, _)| design.helpers.iter().all(|helper| helper.body != p.entry))
        .peekable();
    if of_model.peek().is_some() && of_model.all(|(_, e)| matches!(e, Err(Reason::NoBitcode(_)))) {
        manifest.warnings.push(
            "no process has bitcode, so all run natively; compile the model with tweto-cxx, and \
             without a sanitizer or coverage"
                .into(),
        );
    }

    let mut originals = Vec::new();
    for (process, entry) in job.snapshot.design.processes.iter().zip(entries) {
        if let (Some(_), Ok(entry)) = (&job.emit_ir, entry) {
            let before = specialiser.templates.get(&mut specialiser.shop, process.entry);
            originals.push((process, before.map(Function::print).unwrap_or_default(), entry));
        }
    }
    let mut slots = [world.slots(), specialiser.shop.importer.slots()].concat();
    emit::prepare(machine, world.module)?;
    slots.retain(|(symbol, _)| world.module.has_symbol(symbol));
    slots.sort();
    manifest.layout = layout::describe(world, &slots, watches)?;
    if roots.is_empty() && loops.is_empty() {
        return Ok((manifest, Vec::new()));
    }
    let emitted = emit::emit(world.module, job.emit_ir.is_some())?;
    if let Some(folder) = &job.emit_ir {
        let listings = originals.into_iter().map(|(process, before, entry)| {
            let functions = reachable(&[entry.function]).into_iter().map(Function::name).collect();
            Listing { process: &process.name, before, functions }
        });
        let saved = listing::save(folder, &listings.collect::<Vec<_>>(), &emitted.listings);
        manifest.warnings.extend(saved.err().map(|error| format!("{error:#}")));
    }
    Ok((Manifest { stack_growth: emitted.stack, ..manifest }, emitted.shared_object))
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
