//! Specialises the scheduler's loops over the model: the two that run a batch of methods, and
//! the one that updates channels. Each keeps its indirect call for whatever it was not told of.

use super::fanout;
use crate::analysis::effects;
use crate::analysis::values::Set;
use crate::llvm::{Builder, Function};
use crate::passes::LIKELY;
use crate::passes::specialise::templates::{matches, warm_calls};
use crate::passes::specialise::{Context, Specialised, Specialiser, inline};
use crate::policy::budget;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Memory, Phase, Scheduler};

pub(crate) fn updates(
    specialiser: &mut Specialiser,
    scheduler: &Scheduler,
) -> Option<Rc<Specialised>> {
    let world = specialiser.shop.world;
    let channels = of_commonest_classes(&scheduler.channels, world.memory);
    let guess = Set::new(channels.into_iter().map(|channel| world.pointer(channel)), false);
    (!guess.words.is_empty()).then_some(())?;
    let context = Context { address: scheduler.update_channels, arguments: vec![(0, guess)] };
    specialiser.within_allowance(true, context, 1.0).ok().filter(|clone| clone.has_guards)
}

/// The cycle gains the addresses of the kernel's parts, which it otherwise loads again after every
/// store, and direct calls to `loops`. It drops the scheduler's wake lists by itself.
pub(crate) fn cycle(
    specialiser: &mut Specialiser,
    scheduler: &Scheduler,
    loops: &[(Phase, Function)],
) -> Option<Function> {
    let context = Context { address: scheduler.cycle, arguments: vec![] };
    let cycle = specialiser.within_allowance(true, context, 1.0).ok()?.function;
    for call in cycle.calls() {
        let target = specialiser.shop.importer.native_target(call);
        let entered = loops.iter().find(|it| Some(scheduler.entrances[it.0 as usize]) == target);
        if let Some(&(_, function)) = entered.filter(|it| matches(call, it.1)) {
            call.set_callee(function);
            if function.size() <= budget::INLINED_LOOP {
                inline::force(call, function);
            }
        }
    }
    Some(cycle)
}

fn of_commonest_classes(channels: &[Address], memory: &dyn Memory) -> Vec<Address> {
    let mut classes = BTreeMap::<_, Vec<Address>>::new();
    for &channel in channels {
        classes.entry(memory.pointer(channel)).or_default().push(channel);
    }
    let mut classes: Vec<_> = classes.into_values().collect();
    classes.sort_by_key(|members| Reverse(members.len()));
    let share = budget::SET / budget::FUNCTION_TARGETS;
    let commonest = classes.into_iter().take(budget::FUNCTION_TARGETS);
    commonest.flat_map(|members| members.into_iter().take(share)).collect()
}

/// Specialises the loops that run methods, once all else is finished. `entries` has one for each
/// method. `code` is every function so far, or nothing if channels are updated by native code,
/// which would not drop the scheduler's wake lists.
pub(crate) fn methods(
    specialiser: &mut Specialiser,
    scheduler: &Scheduler,
    entries: &[Function],
    code: Option<&[Function]>,
) -> Vec<(Phase, Function)> {
    let mut loops = vec![(Phase::Methods, scheduler.run_methods)];
    let enough =
        if specialiser.shop.world.is_stress_test { 1 } else { budget::METHODS_FOR_WAKE_LISTS };
    if let Some(code) = code.filter(|_| entries.len() >= enough) {
        fanout::run(&mut specialiser.shop, &scheduler.fanout, code);
        loops.push((Phase::Agenda, scheduler.fanout.run_agenda));
    }
    let specialise = |(phase, address)| Some((phase, method_loop(specialiser, address, entries)?));
    loops.into_iter().filter_map(specialise).collect()
}

/// Inlines the short entries that many methods share, each behind a comparison with its address.
fn method_loop(
    specialiser: &mut Specialiser,
    address: Address,
    entries: &[Function],
) -> Option<Function> {
    let mut counts: Vec<(Function, usize)> = Vec::new();
    for &entry in entries {
        match counts.iter_mut().find(|(known, _)| *known == entry) {
            Some((_, count)) => *count += 1,
            None => counts.push((entry, 1)),
        }
    }
    counts.retain(|&(entry, count)| {
        let is_common = count > 1 && count * budget::INLINED_METHOD_SHARE >= entries.len();
        (is_common || specialiser.shop.world.is_stress_test)
            && entry.size() <= budget::INLINED_METHOD
    });
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.truncate(budget::INLINED_METHOD_SHARE);
    (!entries.is_empty()).then_some(())?;
    let context = Context { address, arguments: vec![] };
    let function = specialiser.within_allowance(true, context, 1.0).ok()?.function;
    let call = warm_calls(function).into_iter().find(|&call| effects::is_real_call(call))?;
    let [pointer, receiver] = call.arguments()[..] else { return None };
    for (entry, _) in counts {
        let is_entry = Builder::before(call).equal(pointer, entry.value().constant_address_bits());
        let (general, branch) = call.version(is_entry);
        branch.set_weights(LIKELY, LIKELY / 2);
        let direct = Builder::before(general).call(entry, &[receiver]);
        general.erase();
        inline::force(direct, entry);
    }
    let general = specialiser.shop.importer.native_target(call)?;
    inline::force(call, specialiser.templates.get(&mut specialiser.shop, general).ok()?);
    Some(function)
}
