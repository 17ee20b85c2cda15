//! The work of the companion: a fork that holds memory as elaboration left it.
//!
//! So it gets just the code that a run which waited would, and all that makes such code right for a
//! whole run makes it right from any later moment on.

use super::mailbox::{Delivery, Findings, Line, Request};
use super::{Work, review};
use crate::cache::observations::{self, ENOUGH_WORK};
use crate::compile::supply::Supplier;
use crate::install::VERSIONS;
use crate::observe::REST;
use crate::simulation::Simulation;
use anyhow::Result;
use std::thread::sleep;
use std::time::{Duration, Instant};
use tweto_protocol::observation::Observation;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::transfers::RunningThread;

const WINDOW: Duration = Duration::from_millis(3);
const LEAST_WINDOWS: u32 = 12;
/// A third of a second. A shorter run starts no compile.
pub(super) const TIME_TO_OBSERVE: Duration = WINDOW.saturating_mul((1 + REST) * LEAST_WINDOWS);
/// A loop that is seen only before this window may be one that the thread has left.
const FIRST_NOTING_WINDOW: u32 = 4;

pub(super) fn run(
    work: Work,
    simulation: &Simulation,
    memory: &dyn Memory,
    line: &Line,
) -> Result<()> {
    let (settings, live, keys) = (&simulation.settings, simulation.live(memory), simulation.keys);
    let (bucket, mut known) = (simulation.bucket(), None::<Observation>);
    let bucket = bucket.as_ref();
    // A test with an odd seed goes there and back again.
    let most = settings.switch_seed.map_or(VERSIONS as u64, |seed| 1 + seed % 2);
    for switches in 0..most {
        let (Findings { observation: seen, running }, pace) = observe(work, simulation, line)?;
        if let Some(known) = &mut known {
            known.add(seen.unwrap_or_default());
            bucket.iter().for_each(|bucket| observations::settle(bucket, known.clone()));
        } else {
            seen.iter().for_each(|seen| simulation.learn(seen.clone(), true));
            known = simulation.known().or(seen);
        }
        let known = known.as_ref();
        let supplier =
            Supplier { settings, live, keys, bucket, known, is_background: true, switches };
        if !work.delivers {
            return compile_for_later_runs(&supplier, line);
        }
        let started = Instant::now();
        let will_review = known.is_some() && switches + 1 < most;
        if !(deliver(&supplier, running, will_review, line)? && will_review) {
            break;
        }
        if settings.switch_seed.is_none() {
            review::wait_for_a_change(pace, started.elapsed(), line)?;
        }
        line.ask(Request::Withdraw)?;
    }
    Ok(())
}

/// Also returns how many blocks native code runs in a second.
fn observe(work: Work, simulation: &Simulation, line: &Line) -> Result<(Findings, f64)> {
    if !work.observes {
        sleep(TIME_TO_OBSERVE);
        return Ok((Findings { observation: None, running: Vec::new() }, 0.0));
    }
    let pace = if simulation.settings.switch_seed.is_none() { sample(work, line)? } else { 0.0 };
    Ok((line.findings()?, pace))
}

/// Lets the probes count in short windows, until they have seen enough. The first is open already.
fn sample(work: Work, line: &Line) -> Result<f64> {
    let mut window = 1;
    loop {
        sleep(WINDOW);
        let (_, blocks) = line.ask(Request::Rest)?;
        if window >= LEAST_WINDOWS && blocks >= ENOUGH_WORK {
            return Ok(blocks as f64 / (WINDOW * window).as_secs_f64());
        }
        sleep(WINDOW * REST);
        let notes = work.delivers && window >= FIRST_NOTING_WINDOW;
        line.ask(if notes { Request::CountAndNote } else { Request::Count })?;
        window += 1;
    }
}

/// Returns whether there was code to deliver.
fn deliver(
    supplier: &Supplier,
    running: Vec<RunningThread>,
    will_review: bool,
    line: &Line,
) -> Result<bool> {
    let mut warnings = Vec::new();
    let supplied = supplier.obtain(running, &mut warnings);
    let entry = supplied.as_ref().map(|it| it.entry.encode()).unwrap_or_default();
    let can_improve =
        supplied.as_ref().is_ok_and(|it| it.entry.manifest.is_interim && it.source.name.is_some());
    let source = supplied.map(|it| it.source).map_err(|error| format!("{error:#}"));
    if !can_improve {
        line.say_done()?;
    }
    let (has_code, reviewed_by) = (source.is_ok(), supplier.known.filter(|_| will_review).cloned());
    line.deliver(&Delivery { source, warnings, reviewed_by }, &entry)?;
    if can_improve {
        compile_for_later_runs(supplier, line)?;
    }
    Ok(has_code)
}

fn compile_for_later_runs(supplier: &Supplier, line: &Line) -> Result<()> {
    supplier.obtain(Vec::new(), &mut Vec::new())?;
    line.say_done()
}
