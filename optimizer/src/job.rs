//! One job from end to end: a snapshot in, a shared object and its manifest out.

use crate::emit::listing::{self, Listing};
use crate::emit::{layout, object, outcomes};
use crate::llvm::{Function, Machine};
use crate::passes::Workshop;
use crate::passes::specialise::entries::{reachable, roots};
use crate::passes::specialise::{Specialised, Specialiser};
use crate::pipeline::{self, Code};
use crate::policy::budget;
use crate::policy::reason::Reason;
use crate::world::World;
use anyhow::{Result, bail};
use tweto_protocol::Spans;
use tweto_protocol::manifest::{Manifest, Transfer};
use tweto_protocol::snapshot::Memory;
use tweto_protocol::wire::Job;

pub(crate) fn run(job: &Job, memory: &dyn Memory) -> Result<(Manifest, Vec<u8>)> {
    let machine = Machine::host(&job.cpu)?;
    let mut retracted = Spans::default();
    for _ in 0..budget::ROUNDS {
        let mut world = World::new(&job.snapshot, memory, machine.new_module(), retracted.clone());
        world.locate_all(&Vec::from_iter(
            job.snapshot.design.processes.iter().map(|it| it.receiver),
        ));
        (world.is_stress_test, world.translates_all) = (job.is_stress_test, job.translates_all);
        let mut specialiser = Specialiser::new(Workshop::new(&world, &machine, &job.guidance));
        let code = pipeline::run(&mut specialiser, &job.running);
        match specialiser.shop.contradicted.take() {
            Some(written) => written.iter().for_each(|span| retracted.insert(span)),
            None => return finish(job, specialiser, code),
        }
    }
    bail!("the model keeps writing fields of its ports and sockets")
}

fn finish(job: &Job, mut specialiser: Specialiser, code: Code) -> Result<(Manifest, Vec<u8>)> {
    let (entries, loops, watches) = (&code.entries, &code.loops, code.watches);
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
    let importer = &mut specialiser.shop.importer;
    manifest.guided_by = importer.observed.as_ref().map(|observed| observed.observation.work());
    let counters = importer.probes.take().map(|probes| probes.finish(world.module));
    manifest.counters = counters.unwrap_or_default();
    manifest.is_interim = !job.running.is_empty();
    let (of_spawned, continued) =
        entries[job.snapshot.design.processes.len()..].split_at(code.spawned.len());
    let mut spawned = Vec::new();
    for (index, (near, entry)) in code.spawned.iter().zip(of_spawned).enumerate() {
        let (Ok(entry), Some(native)) = (entry, near.address(&job.snapshot.roots())) else {
            continue;
        };
        spawned.push((native, export(entry.function, &format!("tweto.spawned.{index}"))));
    }
    for &(phase, function) in loops {
        function.rename(&format!("tweto.scheduler.{phase:?}"));
        function.export();
        manifest.phases.push((phase, function.name()));
    }
    let sites = outcomes::describe(&mut manifest, &mut specialiser, entries, &functions);
    let mut transfers = Vec::new();
    let sites = sites.into_iter().skip(of_spawned.len());
    for ((transfer, entry), sites) in code.transfers.into_iter().zip(continued).zip(sites) {
        let Ok(entry) = entry else { continue };
        let symbol = export(entry.function, &entry.function.name());
        transfers.push(Transfer { symbol, sites, ..transfer });
    }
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
    let is_known = |entry: &Specialised| {
        specialiser.origins[&entry.function].facts.values().any(|set| set.exact)
    };
    let known_receivers =
        (0..design.processes.len()).filter(|&it| entries[it].as_deref().is_ok_and(is_known));
    let known_receivers = known_receivers.collect();
    let mut slots = [world.slots(), specialiser.shop.importer.slots()].concat();
    object::prepare(machine, world.module)?;
    slots.retain(|(symbol, _)| world.module.has_symbol(symbol));
    slots.sort();
    let uses = layout::Uses { slots, watches, transfers, spawned, known_receivers };
    manifest.layout = layout::describe(world, &specialiser.shop.importer.units, uses)?;
    if roots.is_empty() && loops.is_empty() {
        return Ok((manifest, Vec::new()));
    }
    let emitted = object::emit(world.module, job)?;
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

/// Returns its symbol, which is `name` unless it has one already.
fn export(function: Function, name: &str) -> String {
    if function.is_local() {
        function.rename(name);
        function.export();
    }
    function.name()
}
