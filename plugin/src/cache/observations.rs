//! What the runs of one build were seen to do, and when that is enough to compile by.
//!
//! Runs add to the observation until it has enough work, and it is then *settled*. Later runs count
//! only the native blocks that were rare. If those do much work, the observation is unsettled, and
//! the next run is observed again. All of this counts blocks, and so does not depend on how busy the
//! machine was. Each round adds work, which makes another less likely.

use crate::cache::unstable_words::BRIEFLY;
use crate::guard::Held;
use serde::{Deserialize, Serialize};
use tweto_cache::Bucket;
use tweto_protocol::observation::Observation;

const FILE: &str = "observation";
/// In blocks. Native code runs as many in about a hundredth of a second.
pub(crate) const ENOUGH_WORK: u64 = 5_000_000;

/// A block is rare if it did less than one part in so many of the work.
pub(crate) const RARE_PART: u64 = 10_000;
/// Rare blocks that have run before must do one part in so many of the known work to matter.
const TELLING_PART: u64 = 8;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    observation: Observation,
    is_settled: bool,
}

fn read(bucket: &Bucket) -> Option<Record> {
    Some(serde_json::from_slice(&bucket.read_to_extend(FILE)?).unwrap_or_default())
}

pub(crate) fn settled(bucket: &Bucket) -> Option<Observation> {
    read(bucket).filter(|record| record.is_settled).map(|record| record.observation)
}

/// Whether no run of this build has been observed.
pub(crate) fn is_empty(bucket: &Bucket) -> bool {
    read(bucket).is_some_and(|record| record.observation.units.is_empty())
}

/// Starts a build off with an earlier one's observation.
pub(crate) fn settle(bucket: &Bucket, observation: Observation) {
    write(bucket, &Record { observation, is_settled: true });
}

fn write(bucket: &Bucket, record: &Record) {
    let _ = serde_json::to_vec(record).map(|text| bucket.write(FILE, &text));
}

/// Adds what a run saw: everything if it `is_complete`, and otherwise only the rare blocks.
/// A cache that cannot be read or written only means that nothing is learnt.
pub(crate) fn add(bucket: &Bucket, seen: Observation, is_complete: bool, enough_work: u64) {
    if seen.work() < if is_complete { 1 } else { ENOUGH_WORK } {
        return;
    }
    let _lock = bucket.lock(BRIEFLY).map(Held::new);
    // Another run may have settled it meanwhile, and code may have been compiled by that.
    let record = read(bucket).filter(|record| !(is_complete && record.is_settled));
    let Some(mut record) = record else { return };
    if !is_complete && !contradicts(&seen, &record.observation) {
        return;
    }
    record.observation.add(seen);
    record.is_settled = is_complete && record.observation.work() >= enough_work;
    write(bucket, &record);
}

fn contradicts(seen: &Observation, known: &Observation) -> bool {
    let counts = seen.units.iter().flat_map(|(&unit, counts)| {
        counts.blocks.iter().filter(move |&(&index, _)| known.count(unit, index) == 0)
    });
    counts.map(|(_, &count)| count).sum::<u64>() >= ENOUGH_WORK
        || seen.work() >= known.work() / TELLING_PART
}
