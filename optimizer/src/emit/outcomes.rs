//! Tells the manifest what became of each process and call, and how the calls lead to one another.

use crate::llvm::Function;
use crate::passes::specialise::Specialiser;
use crate::passes::specialise::entries::Entry;
use crate::remarks::obstacles;
use crate::remarks::sites::{self, Link, Record, SiteId};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use tweto_protocol::Address;
use tweto_protocol::manifest::{Call, CallGraph, Manifest, Outcome};

/// `functions` are those that the `entries` reach. Returns the sites of each entry that follows
/// those of the snapshot's processes.
pub(crate) fn describe(
    manifest: &mut Manifest,
    specialiser: &mut Specialiser,
    entries: &[Entry],
    functions: &[Function],
) -> Vec<Vec<usize>> {
    let mut of_others = Vec::new();
    let mut remaining: HashSet<_> = functions.iter().flat_map(|&f| sites::remaining(f)).collect();
    remaining.extend(&specialiser.left_native);
    let (shop, mut numbers) = (&mut specialiser.shop, BTreeMap::new());
    let processes = &shop.world.snapshot.design.processes;
    for (index, entry) in entries.iter().enumerate() {
        let (mut sites, mut native_calls) = (Vec::new(), Vec::new());
        for &id in entry.iter().flat_map(|entry| &entry.sites) {
            let Some(record) = shop.sites.reportable(id, &remaining) else { continue };
            let (all, own) = match record.is_plain {
                true => (&mut manifest.native_calls, &mut native_calls),
                false => (&mut manifest.sites, &mut sites),
            };
            own.push(*numbers.entry(id).or_insert_with(|| {
                all.push(record.site.clone());
                all.len() - 1
            }));
        }
        // The sites of a spawned process are listed too, but the process itself is not.
        let Some(process) = processes.get(index) else {
            of_others.push(sites);
            continue;
        };
        manifest.native_calls_of.push(native_calls);
        manifest.processes.push(match entry {
            Ok(entry) => Outcome::Specialised { symbol: entry.function.name(), sites },
            Err(reason) => {
                let found =
                    obstacles::of_function(shop.world, &mut shop.importer, process.entry, reason);
                manifest.remedies.extend(found.remedy.map(|it| (found.reason.clone(), it)));
                Outcome::Native { reason: found.reason }
            }
        });
    }
    manifest.call_graph = call_graph(specialiser, &entries[..processes.len()], numbers.into_keys());
    of_others
}

fn call_graph(
    specialiser: &Specialiser,
    entries: &[Entry],
    reported: impl Iterator<Item = SiteId>,
) -> CallGraph {
    let (sites, design) = (&specialiser.shop.sites, &specialiser.shop.world.snapshot.design);
    let constants = design.constants.iter().enumerate().rev();
    let constants = constants.map(|(index, span)| (span.start, index)).collect();
    let mut builder = GraphBuilder { constants, ..GraphBuilder::default() };
    for entry in entries {
        let start = entry.as_ref().ok().map(|entry| builder.clone_of(entry.function));
        builder.graph.entries.push(start);
    }
    for Record { site, holder, receivers, .. } in reported.map(|id| sites.record(id)) {
        builder.add(*holder, Some(site.mark), receivers.iter(), None);
    }
    for Link { caller, site, receivers, callee } in &specialiser.links {
        // A site that was inlined, and then resolved in its caller, is still where it was written.
        let record = site.map(|id| sites.record(id));
        let (holder, mark) = record.map_or((*caller, None), |it| (it.holder, Some(it.site.mark)));
        let of_site = record.filter(|_| receivers.is_empty()).map(|record| &record.receivers);
        let receivers = receivers.iter().chain(of_site.into_iter().flatten());
        builder.add(holder, mark, receivers, Some(*callee));
    }
    builder.graph
}

#[derive(Default)]
struct GraphBuilder {
    graph: CallGraph,
    /// The index of each of the design's constants, by its address.
    constants: HashMap<Address, usize>,
    clones: HashMap<Function, usize>,
    sets: HashMap<BTreeSet<usize>, usize>,
}

impl GraphBuilder {
    fn clone_of(&mut self, function: Function) -> usize {
        *self.clones.entry(function).or_insert_with(|| {
            self.graph.clones.push(Vec::new());
            self.graph.clones.len() - 1
        })
    }

    fn add<'a>(
        &mut self,
        holder: Function,
        mark: Option<u32>,
        receivers: impl Iterator<Item = &'a Address>,
        callee: Option<Function>,
    ) {
        let set = receivers.filter_map(|address| self.constants.get(address).copied()).collect();
        let receivers = *self.sets.entry(set).or_insert_with_key(|set| {
            self.graph.receivers.push(set.iter().copied().collect());
            self.graph.receivers.len() - 1
        });
        let call = Call { mark, receivers, callee: callee.map(|callee| self.clone_of(callee)) };
        let holder = self.clone_of(holder);
        if !self.graph.clones[holder].contains(&call) {
            self.graph.clones[holder].push(call);
        }
    }
}
