//! The runs of one build that have gone without their best code, and any compile that has failed.
//!
//! No compile outlives its run, so a build whose runs are all short would never get code. Once they
//! have taken long enough in all, one of them waits for it.

use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};
use tweto_cache::Bucket;

const FILE: &str = "backlog";
/// The runs must add up to this many seconds, and to this many times the longest of them.
const LEAST_SECONDS: f64 = 3.0;
const LEAST_RUNS: f64 = 4.0;
/// The cause may pass, as a lack of memory does.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Failure {
    reason: String,
    time_limit: Duration,
    when: SystemTime,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Backlog {
    seconds: f64,
    longest: f64,
    failure: Option<Failure>,
}

impl Backlog {
    pub fn of(bucket: &Bucket) -> Option<Backlog> {
        Some(serde_json::from_slice(&bucket.read_to_extend(FILE)?).unwrap_or_default())
    }

    pub fn is_overdue(&self) -> bool {
        self.seconds >= LEAST_SECONDS.max(LEAST_RUNS * self.longest)
    }

    /// Whether there have been runs, and each took less than this.
    pub fn were_all_within(&self, time: Duration) -> bool {
        self.longest > 0.0 && self.longest < time.as_secs_f64()
    }

    /// Why a compile with this limit is not worth another try yet.
    pub fn recent_failure(&self, time_limit: Duration) -> Option<&str> {
        let is_recent =
            |it: &&Failure| it.when.elapsed().is_ok_and(|age| age < PAUSE_AFTER_FAILURE);
        let failure = self.failure.as_ref().filter(is_recent)?;
        (time_limit <= failure.time_limit).then_some(&failure.reason)
    }
}

/// A cache that cannot be read or written only means that nothing is learnt.
fn change(bucket: &Bucket, edit: impl FnOnce(&mut Backlog)) {
    let Some(mut backlog) = Backlog::of(bucket) else { return };
    edit(&mut backlog);
    let _ = serde_json::to_vec(&backlog).map(|text| bucket.write(FILE, &text));
}

pub(crate) fn add_run(bucket: &Bucket, seconds: f64) {
    change(bucket, |it| (it.seconds, it.longest) = (it.seconds + seconds, it.longest.max(seconds)));
}

pub(crate) fn add_failure(bucket: &Bucket, reason: String, time_limit: Duration) {
    let failure = Some(Failure { reason, time_limit, when: SystemTime::now() });
    change(bucket, |backlog| *backlog = Backlog { failure, ..Backlog::default() });
}

pub(crate) fn clear(bucket: &Bucket) {
    bucket.remove(FILE);
}
