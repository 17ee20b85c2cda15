//! Keeps what the translator costs in proportion to the run.
//!
//! It counts and reads no clock, so a run does the same each time. The figures are rough nanoseconds.

const INTERPRETED_STEP: u64 = 6;
/// What a step gains by being translated.
const GAIN: u64 = 3;
const VISIT: u64 = 30;
const TRACE: u64 = 10_000;
const TRACED_STEP: u64 = 5000;
/// Visits may cost one part in so many of the time in the loop, beyond what they gain.
const VISITS_PART: u64 = 40;
/// The same for tracing: until it has cost `STAKE`, and from then on.
const EARLY_TRACING_PART: u64 = 1;
const LATE_TRACING_PART: u64 = 50;
const STAKE: u64 = 400_000_000;
/// What each may cost from the start.
const ADVANCE: u64 = 3_000_000;
/// Traces that are made together share their overheads, and follow on from one another.
const BATCH: u64 = 2_000_000;
/// In steps.
const REST: u64 = 1 << 19;

#[derive(Default)]
pub(crate) struct Governor {
    pub interpreted: u64,
    pub translated: u64,
    /// What visits have cost that has not been earned back.
    debt: u64,
    tracing: u64,
    advance: u64,
    /// Whether a trace is due that cannot be afforded yet.
    pub is_saving: bool,
}

impl Governor {
    pub fn new(is_stress_test: bool) -> Governor {
        Governor { advance: if is_stress_test { STAKE } else { ADVANCE }, ..Governor::default() }
    }

    pub fn note_visit(&mut self, extra_cost: u64) {
        self.debt += VISIT + extra_cost;
    }

    pub fn note_translated(&mut self, steps: u64) {
        self.translated += steps;
        self.debt = self.debt.saturating_sub(steps * GAIN);
    }

    pub fn note_trace(&mut self, steps: u32) {
        self.tracing += TRACE + TRACED_STEP * u64::from(steps);
    }

    pub fn may_trace(&mut self) -> bool {
        let time = self.interpreted * INTERPRETED_STEP;
        let allowed = (time / EARLY_TRACING_PART).min(STAKE) + time / LATE_TRACING_PART;
        let reserve = if self.is_saving { BATCH } else { 0 };
        self.is_saving =
            self.tracing + reserve > self.advance + allowed + self.translated * GAIN / 2;
        !self.is_saving
    }

    /// How many steps the loop is to run itself, if it must run at `least` so many.
    pub fn hand_back(&mut self, least: u64) -> u64 {
        let steps = if self.debt > self.advance { least.max(REST) } else { least };
        self.interpreted += steps;
        self.debt = self.debt.saturating_sub(steps * INTERPRETED_STEP / VISITS_PART);
        steps
    }
}
