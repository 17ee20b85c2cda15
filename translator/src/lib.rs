//! Turns an interpreter's loop into a binary translator while it runs: see `docs/translation.md`.
//!
//! `survey` finds the program counter, `trace` specialises the next steps on it, `emit` makes machine
//! code of those, and `traces` chains that code. All that the translator knows of the interpreter is
//! its [`Program`](tweto_protocol::steps::Program).

mod budget;
mod emit;
mod governor;
mod knowledge;
mod machine;
mod overlay;
#[cfg(test)]
mod random_steps;
mod survey;
mod trace;
mod traces;

pub use emit::SPACE;
pub use machine::Bound;

use emit::{Outcome, Space};
use governor::Governor;
use knowledge::{Knowledge, Word};
use machine::{Machine, Stop};
use std::cell::Cell;
use std::sync::Arc;
use survey::Survey;
use trace::Tracer;
use traces::Traces;
use tweto_protocol::Spans;
use tweto_protocol::report::Translation;

/// What the translator needs of the process that it runs in.
///
/// # Safety
/// The answers must be true.
pub unsafe trait Host {
    /// Memory that never changes.
    fn read_only(&self) -> &Spans;
    /// [`SPACE`] zeroed bytes that can be written and run, and are never taken back.
    fn map_code(&mut self) -> Option<u64>;
    /// Names the addresses that `check_readable` is about.
    fn set_checked(&mut self, addresses: &mut dyn Iterator<Item = u64>);
    /// If those can all be read, what it has cost to find that out, in nanoseconds.
    fn check_readable(&mut self) -> Option<u64>;
}

/// What is to happen after [`Translator::run`].
pub enum Next {
    /// The loop runs so many steps itself.
    Interpret(u64),
    Learn(Lesson),
}

pub struct Lesson(Task);

enum Task {
    Survey,
    Trace(u64),
    ChangedSettings,
    StartAgain,
}

const FOR_EVER: u64 = 1 << 56;
const NO_COUNTER: &str = "no word of its state selects what it does, as a program counter would";

/// For one thread's or one object's runs of a loop.
pub struct Translator<H> {
    bound: Arc<Bound>,
    frame: u64,
    host: H,
    /// Translates any loop at once, whatever the profit.
    is_stress_test: bool,
    governor: Governor,
    survey: Survey,
    surveys: u32,
    /// Why the latest survey came to nothing.
    failure: Option<String>,
    knowledge: Option<Knowledge>,
    traces: Option<Traces>,
    machine: Machine<trace::graph::Value>,
    /// The steps that the loop is to run before anything else happens.
    pause: u64,
    spare: Box<Cell<u64>>,
}

impl<H: Host> Translator<H> {
    pub fn new(bound: Arc<Bound>, frame: u64, host: H, is_stress_test: bool) -> Self {
        let (survey, surveys, failure, knowledge, traces, machine, pause, spare) =
            Default::default();
        Translator {
            bound,
            frame,
            host,
            is_stress_test,
            governor: Governor::new(is_stress_test),
            survey,
            surveys,
            failure,
            knowledge,
            traces,
            machine,
            pause,
            spare,
        }
    }

    /// Runs as many steps as there are traces for. It allocates nothing, and needs little stack.
    ///
    /// # Safety
    /// The loop must be between two steps, with its frame up to date.
    pub unsafe fn run(&mut self) -> Next {
        if self.pause > 0 {
            let steps = std::mem::take(&mut self.pause);
            return self.hand_back(steps);
        }
        let (Some(knowledge), Some(traces)) = (&self.knowledge, &mut self.traces) else {
            return Next::Learn(Lesson(Task::Survey));
        };
        let Some(cost) = self.host.check_readable() else {
            return Next::Learn(Lesson(Task::StartAgain));
        };
        self.governor.note_visit(cost);
        // SAFETY: the host has just said that the counter and the settings can be read.
        let read = |word: Word| unsafe { overlay::read(word.address, word.size) };
        let mut counter = read(knowledge.counter);
        let mut entry = traces.entry(counter);
        let holds = || unsafe { knowledge.refresh() };
        if entry.is_some() && !holds() {
            return Next::Learn(Lesson(Task::ChangedSettings));
        }
        let (mut fuel, mut follows_trace) = (budget::FUEL, false);
        while let Some(start) = entry {
            // SAFETY: the settings hold, and no trace changes one.
            let (outcome, steps) = unsafe { traces.space.run(start, fuel) };
            self.governor.note_translated(steps);
            if outcome == Outcome::Due {
                return self.hand_back(1);
            }
            (counter, fuel, follows_trace) = (read(knowledge.counter), fuel - steps, true);
            entry = (outcome == Outcome::Missed).then(|| traces.entry(counter)).flatten();
        }
        let is_hot = traces.warm(counter, follows_trace, self.is_stress_test);
        match is_hot {
            true if !self.governor.may_trace() => self.hand_back(budget::UNTRACED_STEPS),
            true if !holds() => Next::Learn(Lesson(Task::ChangedSettings)),
            true => Next::Learn(Lesson(Task::Trace(counter))),
            false => self.hand_back(1),
        }
    }

    fn hand_back(&mut self, steps: u64) -> Next {
        Next::Interpret(self.governor.hand_back(steps))
    }

    /// Does the slow work that `run` has asked for, and goes on as that does. Returns how many steps the
    /// loop is to run.
    ///
    /// # Safety
    /// Nothing may have happened since that call.
    pub unsafe fn learn(&mut self, mut lesson: Lesson) -> u64 {
        loop {
            self.work_on(lesson.0);
            // SAFETY: by the caller's promise, and because only whole steps have run since.
            match unsafe { self.run() } {
                Next::Interpret(steps) => return steps,
                Next::Learn(next) => lesson = next,
            }
        }
    }

    fn work_on(&mut self, task: Task) {
        match task {
            Task::Survey => self.go_on_surveying(),
            Task::Trace(counter) => self.trace(counter),
            Task::StartAgain => self.fail_survey("its state keeps moving".into()),
            Task::ChangedSettings => {
                let Some(knowledge) = &mut self.knowledge else { return };
                for (word, bits) in knowledge.settings.clone() {
                    // SAFETY: `run` has found them readable.
                    if unsafe { overlay::read(word.address, word.size) } != bits {
                        log::debug!("the setting {word:x?} has changed");
                        knowledge.note_change(word.address);
                    }
                }
                self.drop_traces();
            }
        }
        if let Some(Knowledge { counter, settings, sampled, .. }) = &self.knowledge {
            let words = settings.iter().map(|it| &it.0).chain(sampled).chain([counter]);
            self.host.set_checked(&mut words.flat_map(|it| [it.address, it.span().end.0 - 1]));
        }
    }

    fn go_on_surveying(&mut self) {
        let steps = self.survey.extend(&self.bound, self.frame);
        self.pause = u64::from(steps) + 1;
        if !self.survey.is_complete(if self.is_stress_test { 10 } else { 1 }) {
            return;
        }
        let survey = std::mem::take(&mut self.survey);
        // Any word will do for a counter, even one that the loop knows nothing of.
        let spare = || Knowledge::new(Word { address: self.spare.as_ptr() as u64, size: 8 });
        let Some(knowledge) = survey.conclude().or_else(|| self.is_stress_test.then(spare)) else {
            let stop = survey.last_stop.filter(|_| !survey.could_follow());
            let stop = stop.map(|it| format!("most steps come to {}", self.bound.describe(it)));
            return self.fail_survey(stop.unwrap_or(NO_COUNTER.into()));
        };
        if self.traces.is_none() && is_x86_feature_detected!("sse4.1") {
            // SAFETY: by the host's promise.
            self.traces = self.host.map_code().map(|at| Traces::new(unsafe { Space::new(at) }));
        }
        match self.traces {
            Some(_) => (self.knowledge, self.failure, self.pause) = (Some(knowledge), None, 0),
            None => self.fail_survey("the system gives no memory for machine code".into()),
        }
    }

    fn fail_survey(&mut self, reason: String) {
        log::debug!("{}: {reason}", self.bound.program.name);
        self.drop_traces();
        (self.knowledge, self.failure, self.surveys) = (None, Some(reason), self.surveys + 1);
        let unit = if self.is_stress_test { 1 } else { 1 << 18 };
        self.pause = if self.surveys < budget::SURVEYS { unit << self.surveys } else { FOR_EVER };
    }

    fn trace(&mut self, counter: u64) {
        let (Some(knowledge), Some(traces)) = (&mut self.knowledge, &mut self.traces) else {
            return;
        };
        let (tracer, step) =
            (Tracer::new(knowledge, self.host.read_only()), (&*self.bound, self.frame));
        let trace = tracer.run(&mut self.machine, step, counter, |at, it| traces.ends(at, it));
        self.governor.note_trace(trace.as_ref().map_or(1, |trace| trace.steps));
        log::debug!("{counter:#x}: {:x?}", trace.as_ref().map(|trace| &trace.counters));
        match trace.and_then(|trace| traces.add(trace, knowledge)) {
            Ok(()) if !traces.space.is_full() => {}
            Ok(()) | Err(Stop::Mistaken) => self.drop_traces(),
            Err(stop) => traces.refuse(counter, stop),
        }
    }

    fn drop_traces(&mut self) {
        self.knowledge.iter_mut().for_each(Knowledge::forget_promises);
        self.traces.iter_mut().for_each(Traces::clear);
    }

    pub fn describe(&self) -> Translation {
        let refusal = self.traces.as_ref().and_then(Traces::commonest_refusal);
        let refusal = refusal.map(|it| format!("a step comes to {}", self.bound.describe(it)));
        let refusal = match self.governor.is_saving {
            false => refusal,
            true => Some("the run had not yet repaid more traces".into()),
        };
        Translation {
            function: self.bound.program.name.clone(),
            is_recognised: self.knowledge.is_some(),
            translated_steps: self.governor.translated,
            interpreted_steps: Some(self.governor.interpreted).filter(|_| self.knowledge.is_some()),
            traces: self.traces.as_ref().map_or(0, |traces| traces.count),
            obstacle: self.failure.clone().or(refusal),
        }
    }
}
