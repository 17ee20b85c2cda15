//! Follows a platform's test. It knows only simulated times, so each run takes the same course.

mod transcript;

use super::FAILED;
use super::guest::{Guest, show_time};
use crate::design::test::{Action, Needle, Step, Test};
use crate::diagnostics::{printable, suggest};
use crate::quantity;
use anyhow::{Context, Result, ensure};
use std::rc::Rc;
use transcript::Transcript;

pub const STOP_REASON: &str = "stopped by the test";
/// Before the test ends the run, the guest has this many picoseconds to finish its line.
const GRACE: u64 = 10_000_000_000;
const SHOWN_LINES: usize = 10;
const KEPT_BYTES: usize = 1 << 20;

pub struct Tester {
    test: Test,
    guest: Rc<Guest>,
    /// The console that each step names.
    consoles: Vec<Option<usize>>,
    transcript: Transcript,
    now: u64,
    /// The step in hand.
    next: usize,
    /// The source of the latest match, and where it ends in the transcript.
    latest: Option<(usize, usize)>,
    failure: Option<Failure>,
    /// The run ends when this source ends its line.
    closing: Option<usize>,
}

struct Failure {
    check: Check,
    message: String,
}

#[derive(PartialEq)]
enum Check {
    Step(usize),
    Forbidden(usize),
}

pub struct Case {
    pub name: String,
    pub outcome: Outcome,
}

pub enum Outcome {
    Passed,
    Failed(String),
    NotReached,
}

impl Tester {
    pub fn start(test: Test, guest: Rc<Guest>) -> Result<Tester> {
        let consoles =
            test.steps.iter().map(|step| console_of(step, &guest)).collect::<Result<_>>()?;
        let transcript = Transcript::new(guest.consoles.len() + 1);
        let mut tester = Tester {
            test,
            guest,
            consoles,
            transcript,
            now: 0,
            next: 0,
            latest: None,
            failure: None,
            closing: None,
        };
        if !tester.test.is_empty() {
            tester.advance();
        }
        Ok(tester)
    }

    pub fn printed(&mut self, source: usize, time: u64, byte: u8) {
        if byte == b'\r' {
            return;
        }
        let place = self.transcript.whole.len();
        self.now = time;
        self.transcript.push(source, byte);
        self.inspect(place);
        if byte == b'\n' && self.closing == Some(source) {
            self.stop();
        }
    }

    pub fn alarm(&mut self, time: u64) {
        self.now = time;
        match self.test.steps.get(self.next).map(|step| &step.action) {
            _ if self.closing.is_some() => self.stop(),
            Some(Action::Expect { needle, within: Some(within) }) => {
                let (within, time) = (quantity::show_time(*within), show_time(time));
                self.fail_step(format!("{needle} did not appear within {within}, by {time}"));
                self.stop();
            }
            _ => {
                self.next += 1;
                self.advance();
            }
        }
    }

    /// The run has ended, at a time that is known unless the simulation just exited.
    pub fn conclude(&mut self, time: Option<u64>) {
        self.transcript.is_over = true;
        for place in self.transcript.last_places().collect::<Vec<_>>() {
            self.inspect(place.max(self.matched()));
        }
        if let Some(step) = self.test.steps.get(self.next).filter(|_| self.failure.is_none()) {
            let time = time.map(|time| format!(" at {}", show_time(time))).unwrap_or_default();
            self.fail_step(match &step.action {
                Action::Expect { needle, .. } => {
                    format!("{needle} had not appeared when the run ended{time}")
                }
                action => format!("the run ended{time}, during `{action}`"),
            });
        }
    }

    fn matched(&self) -> usize {
        self.latest.map_or(0, |(_, place)| place)
    }

    /// Looks at the output from `place` on.
    fn inspect(&mut self, place: usize) {
        if self.failure.is_some() {
            return;
        }
        let mut forbidden = self.test.forbidden.iter().enumerate();
        let seen = forbidden.find_map(|(index, needle)| {
            Some((index, needle, self.transcript.find(needle, None, place, true)?))
        });
        if let Some((index, needle, found)) = seen {
            let message =
                format!("the guest printed {needle} at {} (fail_on)", show_time(self.now));
            self.failure = Some(Failure { check: Check::Forbidden(index), message });
            self.close(found.source);
        } else if self.meets_expectation(place) {
            self.next += 1;
            self.advance();
        }
    }

    fn meets_expectation(&mut self, place: usize) -> bool {
        let Some(Action::Expect { needle, .. }) =
            self.test.steps.get(self.next).map(|step| &step.action)
        else {
            return false;
        };
        let found = self.transcript.find(needle, self.consoles[self.next], place, false);
        found
            .inspect(|found| {
                self.transcript.take(*found);
                self.latest = Some((found.source, found.place));
            })
            .is_some()
    }

    /// Takes the steps that need no waiting, and has the simulation say when the next may be done.
    fn advance(&mut self) {
        let mut patience = None;
        while let Some(step) = self.test.steps.get(self.next) {
            match step.action.clone() {
                Action::Send(line) => self.guest.type_on(self.listener(), &line),
                Action::Expect { .. } if self.meets_expectation(self.matched()) => {}
                Action::Expect { within, .. } => {
                    patience = within;
                    break;
                }
                Action::Wait(time) => {
                    patience = Some(time);
                    break;
                }
            }
            self.next += 1;
        }
        if self.next == self.test.steps.len() && self.next > 0 && self.test.stops {
            return self.close(self.latest.map_or(0, |(source, _)| source));
        }
        self.expect_events(patience);
    }

    /// Where the step in hand types: on its own console, or else on the one that last answered.
    fn listener(&self) -> usize {
        let consoles = &self.guest.consoles;
        let latest =
            self.latest.map(|(source, _)| source).filter(|&source| source < consoles.len());
        let first = consoles.iter().position(|console| console.has_input);
        self.consoles[self.next].or(latest).or(first).unwrap_or(0)
    }

    fn expect_events(&self, patience: Option<u64>) {
        if self.transcript.is_over {
            return;
        }
        let awaited = self.test.steps.get(self.next).and_then(|step| match &step.action {
            Action::Expect { needle, .. } => Some(needle),
            _ => None,
        });
        let last_bytes = |needle: &Needle| match needle {
            Needle::Text(text) => text.bytes().last().into_iter().collect(),
            Needle::Pattern(_) => Vec::from_iter(0..=u8::MAX),
        };
        let mut triggers: Vec<_> =
            self.test.forbidden.iter().chain(awaited).flat_map(last_bytes).collect();
        triggers.extend(self.closing.map(|_| b'\n'));
        self.guest.set_triggers(&triggers);
        self.guest.set_alarm(patience.map(|time| self.now.saturating_add(time)));
    }

    /// Ends the run once `source` has finished its line, which may say what went wrong.
    fn close(&mut self, source: usize) {
        if self.transcript.is_within_a_line(source) {
            self.closing = Some(source);
            self.expect_events(Some(GRACE));
        } else {
            self.stop();
        }
    }

    fn stop(&self) {
        if !self.transcript.is_over {
            self.guest.finish(if self.has_failed() { FAILED } else { 0 }, STOP_REASON);
        }
    }

    fn fail_step(&mut self, cause: String) {
        let message = format!("{cause} ({})", self.test.steps[self.next].origin);
        self.failure = Some(Failure { check: Check::Step(self.next), message });
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Empty unless the test has failed. `places` says where the cores were.
    pub fn explain(&self, places: &str) -> String {
        let Some(failure) = &self.failure else { return String::new() };
        let lines = self.transcript.last_lines(SHOWN_LINES);
        let heading =
            if lines.is_empty() { "the guest printed nothing" } else { "the last output was:" };
        let lines: String =
            lines.iter().map(|line| format!("    | {}\n", printable(line))).collect();
        format!("tweto: the test failed: {}\n  {heading}\n{lines}{places}", failure.message)
    }

    pub fn cases(&self, explanation: &str) -> Vec<Case> {
        let case = |check, name, is_reached| {
            let outcome = match &self.failure {
                Some(failure) if failure.check == check => Outcome::Failed(explanation.into()),
                _ if is_reached => Outcome::Passed,
                _ => Outcome::NotReached,
            };
            Case { name, outcome }
        };
        let steps = self.test.steps.iter().enumerate().map(|(index, step)| {
            case(
                Check::Step(index),
                format!("step {}: {}", index + 1, step.action),
                index < self.next,
            )
        });
        let forbidden = self.test.forbidden.iter().enumerate();
        let forbidden = forbidden.map(|(index, needle)| {
            case(Check::Forbidden(index), format!("fail on {needle}"), true)
        });
        steps.chain(forbidden).collect()
    }

    /// Only its end, if it is very long.
    pub fn output(&self) -> String {
        let whole = &self.transcript.whole;
        String::from_utf8_lossy(&whole[whole.len().saturating_sub(KEPT_BYTES)..]).into_owned()
    }
}

fn console_of(step: &Step, guest: &Guest) -> Result<Option<usize>> {
    let (origin, names) = (&step.origin, guest.consoles.iter().map(|console| &console.name));
    let is_deaf = guest.consoles.is_empty() && matches!(step.action, Action::Send(_));
    ensure!(
        !is_deaf,
        "{origin}: there is no console to send to: add a UART, or turn on `semihosting`"
    );
    let find = |name: &String| {
        let is_its = |own: &String| own.split('.').next() == Some(name);
        names.clone().position(is_its).with_context(|| {
            format!("{origin}: {name} has no console{}", suggest(name, names.clone()))
        })
    };
    step.console.as_ref().map(find).transpose()
}
