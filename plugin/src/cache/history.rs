//! How long a program's recent runs took, so that `TWETO=auto` can tell when a compile would cost
//! more than it could save. A run that was not accelerated is timed too, so one long run is enough
//! to start compiling again.

use serde::{Deserialize, Serialize};
use std::hash::Hash;
use tweto_cache::{Bucket, Store};
use xxhash_rust::xxh3::Xxh3;

const FILE: &str = "history";
const KEPT_RUNS: usize = 8;
/// This many short runs speak for a command line that has not been seen.
const CONVINCING_RUNS: usize = 3;
/// Native code is taken to be this much slower than a run that Tweto accelerated.
const ASSUMED_GAIN: f64 = 10.0;

#[derive(Default, Serialize, Deserialize)]
struct Record {
    compile_seconds: f64,
    /// A hash of the arguments, and the time that a native run takes. The last is the latest.
    runs: Vec<(u64, f64)>,
}

/// Kept by the program's path, so it survives a rebuild, which is when it matters.
pub(crate) struct History {
    bucket: Bucket,
    arguments: u64,
}

impl History {
    pub fn of_this_program(store: &Store) -> History {
        let [mut program, mut arguments] = [Xxh3::new(), Xxh3::new()];
        (FILE, std::env::current_exe().ok()).hash(&mut program);
        let command = std::fs::read("/proc/self/cmdline").unwrap_or_default();
        command.split(|&byte| byte == 0).skip(1).for_each(|word| word.hash(&mut arguments));
        History { bucket: store.bucket(program.digest128()), arguments: arguments.digest() }
    }

    fn read(&self) -> Option<Record> {
        Some(serde_json::from_slice(&self.bucket.read_to_extend(FILE)?).unwrap_or_default())
    }

    pub fn runs_are_too_short(&self) -> bool {
        self.read().is_some_and(|record| record.is_too_short(self.arguments))
    }

    /// `compile_seconds` is zero if this run did not compile.
    pub fn add(&self, compile_seconds: f64, run_seconds: f64, was_accelerated: bool) {
        let Some(mut record) = self.read() else { return };
        if compile_seconds > 0.0 {
            record.compile_seconds = compile_seconds;
        }
        record.runs.drain(..record.runs.len().saturating_sub(KEPT_RUNS - 1));
        let gain = if was_accelerated { ASSUMED_GAIN } else { 1.0 };
        record.runs.push((self.arguments, run_seconds * gain));
        // Without a history, the next run compiles.
        let _ = serde_json::to_vec(&record).map(|text| self.bucket.write(FILE, &text));
    }
}

impl Record {
    fn is_too_short(&self, arguments: u64) -> bool {
        let is_short = |&(_, seconds): &(u64, f64)| seconds < self.compile_seconds;
        match self.runs.iter().rfind(|run| run.0 == arguments) {
            Some(same) => is_short(same),
            None => self.runs.len() >= CONVINCING_RUNS && self.runs.iter().all(is_short),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(runs: &[(u64, f64)], arguments: u64, is_too_short: bool) {
        let record = Record { compile_seconds: 1.0, runs: runs.to_vec() };
        assert_eq!(record.is_too_short(arguments), is_too_short, "{runs:?}");
    }

    #[test]
    fn a_smoke_test_does_not_slow_the_long_run_after_it() {
        check(&[], 1, false);
        check(&[(1, 0.1)], 1, true);
        check(&[(1, 0.1)], 2, false);
        check(&[(1, 0.1), (2, 0.1), (3, 0.1)], 4, true);
        check(&[(1, 0.1), (2, 60.0), (3, 0.1)], 4, false);
        check(&[(1, 0.1), (1, 60.0)], 1, false);
    }
}
