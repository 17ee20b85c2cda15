//! Lets a new build take over what the runs of earlier builds have left in the cache.
//!
//! Under the design's key, each of the latest builds has a file with its observation. Its code is
//! right for another build by the same checks as for another run, since a manifest also describes
//! each function that went into the code. A cache that cannot be written passes nothing on.

use super::entries::Entry;
use super::keys::Keys;
use super::legend::Legend;
use super::{observations, unstable_words};
use crate::snapshot::binding::{Bound, Live};
use crate::snapshot::sources::Change;
use tweto_cache::{Bucket, Store};
use tweto_protocol::observation::Observation;

const EXTENSION: &str = "build";
/// So many builds of a design are remembered.
const BUILDS: usize = 4;
/// Code is taken over even if an edit has cost the observation one part in so many of its work.
const LOST_PART: u64 = 100;

/// Offers this build's `observation`, and the code that it guides, to later builds.
pub(crate) fn register(store: &Store, keys: Keys, observation: &Observation, live: Live) {
    let (builds, name) = (store.bucket(keys.design), format!("{:x}.{EXTENSION}", keys.build));
    let _ = serde_json::to_vec(&Legend::new(observation, live)).map(|it| builds.write(&name, &it));
    builds.names(EXTENSION).iter().flatten().skip(BUILDS).for_each(|old| builds.remove(old));
}

/// What one earlier build can give.
struct Bequest {
    from: Bucket,
    observation: Observation,
    /// Each with whether it is as good as a new compile.
    entries: Vec<(Entry, bool)>,
    /// Whether the observation still covers every function that ran. If not, a compile might take
    /// the missing ones for idle, and with them all that they call.
    is_whole: bool,
}

/// Does nothing once a run of this build has been observed.
pub(crate) fn inherit(store: &Store, keys: Keys, live: Live) {
    let (builds, own) = (store.bucket(keys.design), store.bucket(keys.build));
    let is_own = |name: &String| key_of(name) == Some(keys.build);
    let names = builds.names(EXTENSION).unwrap_or_default();
    if names.is_empty() || names.iter().any(is_own) || !observations::is_empty(&own) {
        return;
    }
    let mut best = None;
    for offer in names.iter().filter_map(|name| bequest(store, &builds, name, live)) {
        if !offer.entries.is_empty() {
            best = Some(offer);
            break;
        }
        best = best.or(offer.is_whole.then_some(offer));
    }
    let Some(Bequest { from, observation, entries, .. }) = best else { return };
    for (mut entry, is_as_good) in entries {
        entry.manifest.guided_by = Some(observation.work());
        let name = own.add_entry(&entry.encode());
        name.iter().filter(|_| !is_as_good).for_each(|name| own.retire(name));
    }
    unstable_words::add(&own, unstable_words::read(&from).unwrap_or_default());
    register(store, keys, &observation, live);
    observations::settle(&own, observation);
}

fn key_of(name: &str) -> Option<u128> {
    u128::from_str_radix(name.split('.').next()?, 16).ok()
}

fn bequest(store: &Store, builds: &Bucket, name: &str, live: Live) -> Option<Bequest> {
    let legend: Legend = serde_json::from_slice(&builds.read(name).ok()?.ok()?).ok()?;
    let (from, observation) = (store.bucket(key_of(name)?), legend.translate(live));
    let work = legend.observation.work();
    let lost = work.saturating_sub(observation.work());
    log::debug!("build {name}: {lost} of {work} observed blocks have changed");
    (lost <= work / LOST_PART).then_some(())?;
    let judge = |name: String| {
        let entry = Entry::decode(from.read(&name).ok()?.ok()?)?;
        (entry.manifest.guided_by == Some(work) && !entry.manifest.is_interim).then_some(())?;
        let bound = Bound::new(&entry.manifest.layout, live);
        let is_as_good = bound.is_valid().then(|| {
            bound.change_of_sources() == Change::None
                && bound.may_watch()
                && bound.differing_words().is_empty()
        })?;
        Some((entry, is_as_good))
    };
    let entries = from.entries().into_iter().flatten().filter_map(judge).collect();
    Some(Bequest { from, observation, entries, is_whole: lost == 0 })
}
