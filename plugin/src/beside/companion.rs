//! The work of the companion: a fork that holds memory as elaboration left it.
//!
//! So it gets just the code that a run which waited would, and all that makes such code right for a
//! whole run makes it right from any later moment on.

use super::Work;
use super::mailbox::{Delivery, Findings, Line, Request};
use crate::cache::observations::ENOUGH_WORK;
use crate::compile::supply::Supplier;
use crate::observe::REST;
use crate::simulation::Simulation;
use anyhow::Result;
use std::thread::sleep;
use std::time::Duration;
use tweto_protocol::snapshot::Memory;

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
    let (mut seen, mut running) = (None, Vec::new());
    if work.observes {
        if settings.switch_seed.is_none() {
            sample(work, line)?;
        }
        Findings { observation: seen, running } = line.findings()?;
        seen.iter().for_each(|seen| simulation.learn(seen.clone(), true));
    } else {
        sleep(TIME_TO_OBSERVE);
    }
    let (bucket, known) = (simulation.bucket(), simulation.known().or(seen));
    let (bucket, known) = (bucket.as_ref(), known.as_ref());
    let supplier = Supplier { settings, live, keys, bucket, known, is_background: true };

    if work.delivers {
        let mut warnings = Vec::new();
        let supplied = supplier.obtain(running, &mut warnings);
        let entry = supplied.as_ref().map(|it| it.entry.encode()).unwrap_or_default();
        let can_improve = supplied
            .as_ref()
            .is_ok_and(|it| it.entry.manifest.is_interim && it.source.name.is_some());
        let source = supplied.map(|it| it.source).map_err(|error| format!("{error:#}"));
        if !can_improve {
            line.say_done()?;
        }
        line.deliver(&Delivery { source, warnings }, &entry)?;
        if !can_improve {
            return Ok(());
        }
    }
    // This is for later runs.
    supplier.obtain(Vec::new(), &mut Vec::new())?;
    line.say_done()
}

/// Lets the probes count in short windows, until they have seen enough. The first is open already.
fn sample(work: Work, line: &Line) -> Result<()> {
    for window in 1.. {
        sleep(WINDOW);
        let (_, blocks) = line.ask(Request::Rest)?;
        if window >= LEAST_WINDOWS && blocks >= ENOUGH_WORK {
            break;
        }
        sleep(WINDOW * REST);
        let notes = work.delivers && window >= FIRST_NOTING_WINDOW;
        line.ask(if notes { Request::CountAndNote } else { Request::Count })?;
    }
    Ok(())
}
