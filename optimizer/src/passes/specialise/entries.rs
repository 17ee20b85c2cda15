//! The entries of processes: which instances share one, and how much code they may reach.

use super::{Context, Specialised, Specialiser};
use crate::analysis::values::Set;
use crate::llvm::Function;
use crate::passes::idioms::ring;
use crate::policy::budget;
use crate::policy::reason::Reason;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Process, ProcessKind};

pub(crate) type Entry = Result<Rc<Specialised>, Reason>;

/// One entry for each process of the snapshot.
pub(crate) fn specialise(specialiser: &mut Specialiser) -> Vec<Entry> {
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
pub(crate) fn trim(specialiser: &mut Specialiser, entries: &mut [Entry]) {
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
