//! Specialises the scheduler's two loops over the model: the one that runs a batch of methods, and
//! the one that updates channels. Each keeps its indirect call for whatever it was not told of.

use crate::budget;
use crate::llvm::{Builder, Function};
use crate::passes::{LIKELY, inline};
use crate::specialise::{Context, Specialised, Specialiser};
use crate::templates::warm_calls;
use crate::values::Set;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Memory, Scheduler};

pub(crate) fn updates(
    specialiser: &mut Specialiser,
    scheduler: &Scheduler,
) -> Option<Rc<Specialised>> {
    let world = specialiser.shop.world;
    let channels = of_commonest_classes(&scheduler.channels, world.memory);
    let guess = Set::new(channels.into_iter().map(|channel| world.pointer(channel)), false);
    (!guess.words.is_empty()).then_some(())?;
    let context = Context { address: scheduler.update_channels, arguments: vec![(0, guess)] };
    specialiser.share_of(true, context).ok().filter(|clone| clone.has_guards)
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

/// Inlines the short entries that many methods share, each behind a comparison with its address.
/// `entries` has one for each method.
pub(crate) fn methods(
    specialiser: &mut Specialiser,
    scheduler: &Scheduler,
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
        count > 1
            && count * budget::INLINED_METHOD_SHARE >= entries.len()
            && entry.size() <= budget::INLINED_METHOD
    });
    counts.sort_by_key(|&(_, count)| Reverse(count));
    (!entries.is_empty()).then_some(())?;
    let context = Context { address: scheduler.run_methods, arguments: vec![] };
    let function = specialiser.share_of(true, context).ok()?.function;
    let call = warm_calls(function).into_iter().find(|call| !call.calls_intrinsic(""))?;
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
