//! Chooses the functions that an indirect call gets a branch for: from the guesses at memory, and
//! from what the call was seen to reach. Each is tested when the call is made.

use crate::analysis::values::Set;
use crate::import::marks;
use crate::import::observed::Seen;
use crate::llvm::Value;
use crate::passes::Workshop;
use crate::policy::budget;
use crate::world::Word;
use std::collections::BTreeMap;
use tweto_protocol::Address;

/// The share of calls that is spread over all objects, since a sample of a site misses the rare ones.
const UNSAMPLED: f64 = 1.0 / 64.0;

pub(super) struct Target {
    pub function: Word,
    /// Of the calls that are made here.
    pub share: f64,
    /// The objects that it was seen to be called on, with their shares of its calls.
    receivers: Vec<(Address, f64)>,
    has_missed: bool,
}

impl Target {
    /// Its receivers, if the guesses at memory have missed them.
    pub fn missed_receivers(&self) -> &[(Address, f64)] {
        if self.has_missed { &self.receivers } else { &[] }
    }

    /// Divides its share among `objects`, as its calls were seen to be divided. The sockets on a bus
    /// are often of one class, and most of them idle.
    pub fn shares_of(&self, objects: &[Option<Address>]) -> Vec<f64> {
        let weight = |object: &Option<Address>| {
            let seen = self.receivers.iter().filter(|(receiver, _)| Some(*receiver) == *object);
            seen.map(|(_, share)| share).sum::<f64>() + UNSAMPLED / objects.len() as f64
        };
        let total: f64 = objects.iter().map(weight).sum();
        objects.iter().map(|object| self.share * weight(object) / total).collect()
    }
}

/// The likeliest comes first.
pub(super) fn likely(shop: &mut Workshop, call: Value, guessed: &Set) -> Vec<Target> {
    let functions = guessed.words.iter().copied().filter(|word| shop.world.is_code(word.address()));
    let functions: Vec<_> = functions.collect();
    let site = shop.importer.observed.as_ref().zip(marks::site(call));
    let seen = site.map(|(observed, site)| observed.seen(site)).unwrap_or_default();
    match marks::count(call).filter(|_| !seen.is_empty()) {
        Some(count) => {
            // The site's record covers every context. If the guesses can account for this one's
            // calls, the other targets belong to other contexts.
            let is_guessed = |it: &&Seen| functions.iter().any(|f| f.address() == it.target);
            let accounted: f64 = seen.iter().filter(is_guessed).map(|it| it.count).sum();
            let has_missed = !guessed.exact && 2.0 * accounted < count;
            let relevant = seen.iter().filter(|it| has_missed || is_guessed(it)).copied();
            observed(shop, relevant.collect(), count, has_missed)
        }
        None => unobserved(shop, functions),
    }
}

fn observed(shop: &mut Workshop, seen: Vec<Seen>, count: f64, has_missed: bool) -> Vec<Target> {
    let total: f64 = seen.iter().map(|it| it.count).sum();
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    seen.into_iter().for_each(|it| by_target.entry(it.target).or_default().push(it));
    let mut targets = Vec::new();
    for (address, seen) in by_target {
        let calls: f64 = seen.iter().map(|it| it.count).sum();
        let work = shop.importer.work_of_calls(address, count * calls / total);
        if !shop.importer.is_idle(work) && shop.world.is_code(address) {
            let receivers = seen.iter().filter_map(|it| Some((it.receiver?, it.count / calls)));
            let (function, receivers) = (shop.world.pointer(address), receivers.collect());
            targets.push(Target { function, share: calls / total, receivers, has_missed });
        }
    }
    targets.sort_by(|a, b| b.share.total_cmp(&a.share));
    targets.truncate(budget::FUNCTION_TARGETS);
    targets
}

/// The call has no probe, as in Tweto's own scheduler, though its targets may have.
fn unobserved(shop: &mut Workshop, mut functions: Vec<Word>) -> Vec<Target> {
    functions.retain(|function| {
        let work = shop.importer.tally(function.address()).map(|tally| tally.work);
        !shop.importer.is_idle(work)
    });
    let share = 1.0 / functions.len() as f64;
    functions
        .into_iter()
        .map(|function| Target { function, share, receivers: Vec::new(), has_missed: false })
        .collect()
}
