//! The entries of processes: which instances share one, and how much code they may reach.

use super::{Context, Specialised, Specialiser};
use crate::analysis::values::Set;
use crate::llvm::Function;
use crate::policy::budget;
use crate::policy::reason::Reason;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};
use std::rc::Rc;
use tweto_protocol::Address;
use tweto_protocol::observation::Near;
use tweto_protocol::snapshot::ProcessKind;

pub(crate) type Entry = Result<Rc<Specialised>, Reason>;

/// The processes that have one entry.
struct Group {
    address: Address,
    /// Their indices in the snapshot. There are none if they are yet to be spawned.
    members: Vec<usize>,
    receivers: Set,
    work: Option<f64>,
}

/// One entry for each process of the snapshot, and then one for each of the `spawned`. If there
/// are threads that are `running`, no thread will need one.
pub(crate) fn specialise(specialiser: &mut Specialiser, running: usize) -> (Vec<Entry>, Vec<Near>) {
    let world = specialiser.shop.world;
    let processes = &world.snapshot.design.processes;
    let mut members = HashMap::<Address, Vec<usize>>::new();
    for (index, process) in processes.iter().enumerate() {
        members.entry(process.entry).or_default().push(index);
    }
    let mut groups = BTreeMap::new();
    for (address, members) in members {
        let receivers = members.iter().map(|&index| world.pointer(processes[index].receiver));
        let receivers = Set::new(receivers, true);
        groups.insert(members[0], Group { address, members, receivers, work: None });
    }
    let mut spawned = Vec::new();
    for observed in specialiser.shop.importer.observed.iter() {
        for kind in &observed.observation.spawned {
            let find = |near: Option<Near>| near.and_then(|near| near.address(&observed.roots));
            let Some(address) = find(Some(kind.entry)) else { continue };
            let functors =
                kind.functors.iter().map(|words| words.map(|w| find(w).unwrap_or_default()));
            let receivers = Set::new(functors.map(|words| world.imagine(&words)), false);
            let group = Group { address, members: Vec::new(), receivers, work: None };
            groups.insert(processes.len() + spawned.len(), group);
            spawned.push(kind.entry);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    for (_, group) in &mut groups {
        group.work = specialiser.shop.importer.tally(group.address).map(|tally| tally.work);
    }
    groups.sort_by_key(|(_, group)| Reverse(rank(group.work)));

    let mut entries = vec![Err(Reason::Idle); processes.len() + spawned.len()];
    // Where the code is known to be hot, more of it is worth a copy.
    let mut room = if specialiser.shop.importer.observed.is_some() {
        budget::CODE
    } else {
        budget::SEPARATE_CODE
    };
    for (first, group) in groups {
        if specialiser.shop.importer.is_idle(group.work) {
            continue;
        }
        let starts = specialiser.shop.importer.tally(group.address).map_or(0.0, |it| it.entries);
        let has_started = match group.members.first() {
            Some(_) => group.members.iter().all(|&it| processes[it].kind != ProcessKind::Method),
            None => starts <= running as f64,
        };
        if running > 0 && has_started {
            group.members.iter().for_each(|&index| entries[index] = Err(Reason::Running));
            continue;
        }
        let context =
            Context { address: group.address, arguments: vec![(0, group.receivers.clone())] };
        let shared = specialiser.within_allowance(false, context, 1.0);
        group.members.iter().chain([&first]).for_each(|&index| entries[index] = shared.clone());
        shared
            .iter()
            .for_each(|shared| separate(specialiser, &group, shared, &mut room, &mut entries));
    }
    (entries, spawned)
}

/// Code that was not observed comes first. It is Tweto's own, or else all code is like it.
fn rank(work: Option<f64>) -> u64 {
    work.map_or(u64::MAX, |work| work as u64)
}

/// Gives instances a copy of their own, in place of the `shared` one, while there is `room`.
fn separate(
    specialiser: &mut Specialiser,
    group: &Group,
    shared: &Specialised,
    room: &mut usize,
    entries: &mut [Entry],
) {
    let (world, count) = (specialiser.shop.world, group.members.len());
    let processes = &world.snapshot.design.processes;
    let Some(kind) = group.members.get(1).map(|&index| processes[index].kind) else { return };
    let size: usize = reachable(&[shared.function]).into_iter().map(Function::size).sum();
    let fits_all = size * count <= budget::SEPARATE_CODE;
    // Where every call is direct already, a constant `this` saves only a load or two, unless the
    // process is a hot thread, which can then keep state in registers from one wait to the next.
    let has_guards =
        (shared.has_guards || world.is_stress_test) && count <= budget::SEPARATE_INSTANCES;
    let pays = match kind {
        // Methods take turns unpredictably, so a few copies among shared ones would gain nothing.
        ProcessKind::Method => has_guards && fits_all,
        ProcessKind::Thread => has_guards || group.work.is_some() && fits_all,
        ProcessKind::CThread => has_guards,
    };
    for &index in group.members.iter().filter(|_| pays) {
        let Some(left) = room.checked_sub(size) else { return };
        *room = left;
        let arguments = vec![(0, Set::of(world.pointer(processes[index].receiver)))];
        let context = Context { address: group.address, arguments };
        if let Ok(own) = specialiser.within_allowance(false, context, 1.0 / count as f64) {
            entries[index] = Ok(own);
        }
    }
}

/// Fits the code to its budget, the hottest first. Without counts, entries come first and then their
/// callees, level by level.
pub(crate) fn trim(specialiser: &mut Specialiser, entries: &mut [Entry]) {
    let is_clone = |callee: &Function| !callee.is_declaration();
    let rank = |function: Function| rank(specialiser.origins[&function].work);
    let mut met = roots(entries);
    let mut pending: BinaryHeap<_> = (0..met.len()).map(|i| (rank(met[i]), Reverse(i))).collect();
    let (mut kept, mut size) = (HashSet::new(), 0);
    while let Some((_, Reverse(index))) = pending.pop() {
        let function = met[index];
        if !kept.contains(&function)
            && size + function.size() <= specialiser.shop.scaled(budget::CODE)
        {
            size += function.size();
            kept.insert(function);
            for callee in
                function.calls().iter().filter_map(|c| c.called_function()).filter(is_clone)
            {
                pending.push((rank(callee), Reverse(met.len())));
                met.push(callee);
            }
        }
    }
    for entry in entries {
        if entry.as_ref().is_ok_and(|entry| !kept.contains(&entry.function)) {
            *entry = Err(Reason::Budget("code size"));
        }
    }
    let mut seen = HashSet::new();
    let callers =
        met.into_iter().filter(|&function| kept.contains(&function) && seen.insert(function));
    for call in callers.flat_map(Function::calls) {
        if let Some(clone) = call.called_function().filter(|f| is_clone(f) && !kept.contains(f)) {
            let address = specialiser.origins[&clone].address;
            call.set_callee(specialiser.shop.importer.native(address, clone.ty()));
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
