//! Compiles beside a running simulation, and switches over.
//!
//! A companion process does all that takes time. This is the simulation's side, which only serves
//! its requests, at moments that `bridge/runtime/scheduler/attention.h` chooses.

mod companion;
mod fork;
mod mailbox;
mod review;
mod switch;

use crate::cache::backlog::Backlog;
use crate::complain;
use crate::guard::{self, Held};
use crate::install::{transfers, watch};
use crate::observe::{Observing, loops};
use crate::run::{self, Run};
use crate::simulation::Simulation;
use crate::snapshot::memory::OwnMemory;
use anyhow::{Context, Result};
use fork::Fork;
use mailbox::{Findings, Line, MAILBOX, Request};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use tweto_protocol::report::Report;
use tweto_protocol::{Address, Span};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) const NOT_READY: &str = "no code was ready for this run";

/// Stacks are made before the size of the code's frames is known, so each gets this much to spare.
/// Pages that are never used cost nothing.
const SPARE_STACK: usize = 512 << 10;
/// A request may be served on a thread's stack.
const STACK_TO_SERVE: usize = 32 << 10;
/// After a fork, the first write to each page copies it. That takes about 50 ms for this much heap.
const COSTLY_HEAP: u64 = 64 << 20;
/// A test's first switch comes within this many delta cycles and loop iterations.
const LATEST_FORCED_SWITCH: u64 = 48;

/// What a companion does before it puts the best code into the cache.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub observes: bool,
    /// The run has no code yet, and is to switch over.
    pub delivers: bool,
}

impl Work {
    /// Whether a companion would only delay a run that has code already, and end before it got far.
    pub fn is_in_vain(self, simulation: &Simulation, memory: &OwnMemory) -> bool {
        let backlog = || Backlog::of(&simulation.bucket()?);
        !self.delivers
            && memory.mappings.heap.is_some_and(|heap| heap.size() > COSTLY_HEAP)
            && backlog().is_some_and(|runs| runs.were_all_within(companion::TIME_TO_OBSERVE))
    }
}

/// Whether a companion has put the best code into the cache.
pub(crate) fn is_done() -> bool {
    MAILBOX.is_done.load(SeqCst) != 0
}

pub(crate) struct Beside {
    pub work: Work,
    pub spare_stack: usize,
    companion: Fork,
    history: switch::History,
    /// What the mailbox points to.
    buffer: Vec<u8>,
    /// In a test: how many more times to let the run go on before it waits for the next switch.
    countdown: Option<u64>,
    attention: Address,
}

impl Beside {
    /// `flags` are those of all transfer points.
    pub fn start(
        work: Work,
        simulation: &Simulation,
        memory: &mut OwnMemory,
        flags: Vec<Span>,
    ) -> Result<Beside> {
        const FAULT: &str = "cannot compile beside the run, as TWETO=eager does before it";
        let live = File::options().read(true).write(true).open("/proc/self/mem").context(FAULT)?;
        let attention = simulation.elaboration.attention();
        let line = Held::new(Line { memory: live, attention, flags });
        let companion = Fork::start(&[line.memory.as_raw_fd(), memory.descriptor()], || {
            memory.follow_fork(line.memory.try_clone()?)?;
            companion::run(work, simulation, memory, &line)
        });
        let seed = simulation.settings.switch_seed;
        let mut beside = Beside {
            work,
            spare_stack: if work.delivers { SPARE_STACK } else { STACK_TO_SERVE },
            companion: companion.context(FAULT)?,
            buffer: Vec::new(),
            history: switch::History::default(),
            countdown: None,
            attention,
        };
        if let Some(seed) = seed {
            loops::set_noted(true);
            beside.count_down(seed, 0);
        }
        Ok(beside)
    }

    pub fn finish(self, report: &mut Report) {
        self.companion.end();
        if self.work.delivers && report.switched_seconds.is_none() && report.warnings.is_empty() {
            report.skipped = Some("the run ended before its code was ready".into());
        }
    }

    /// For a test. Each `stage` of its run gets another length.
    fn count_down(&mut self, seed: u64, stage: u64) {
        let random = xxh3_64_with_seed(&seed.to_le_bytes(), stage);
        let is_long = stage > 0 && random >> 63 == 1;
        self.countdown = Some(random % (LATEST_FORCED_SWITCH * if is_long { 8 } else { 1 }));
        self.ask_to_be_called();
    }

    fn ask_to_be_called(&self) {
        // SAFETY: the byte is the runtime's, for this purpose.
        unsafe { (self.attention.0 as *mut u8).write_volatile(1) };
    }
}

pub(crate) extern "C" fn serve() {
    guard::run("tweto: too little memory is left to switch over; running natively\n", || {
        run::with(|run| {
            if !run.is_own() {
                // No companion would ever end this window.
                run.observing.iter_mut().for_each(Observing::switch_off);
                loops::set_noted(false);
                return transfers::set_flags();
            }
            match run.beside.as_mut().filter(|it| it.countdown.is_some()) {
                None => serve_pending(run),
                Some(beside @ Beside { countdown: Some(1..), .. }) => {
                    beside.countdown = beside.countdown.map(|left| left - 1);
                    beside.ask_to_be_called();
                }
                Some(_) => {
                    let waits = |it: &Beside| it.countdown == Some(0) && !it.companion.has_ended();
                    while run.beside.as_ref().is_some_and(waits) {
                        serve_pending(run);
                        std::thread::sleep(Duration::from_millis(1));
                    }
                }
            }
        })
    });
}

fn serve_pending(run: &mut Run) {
    let (Some(request), Some(beside)) = (MAILBOX.pending(), &mut run.beside) else {
        // The companion rang for a request that had just been served.
        return transfers::set_flags();
    };
    let seed = run.simulation.as_ref().and_then(|it| it.settings.switch_seed);
    loops::set_noted(
        request == Request::CountAndNote || request == Request::Withdraw && seed.is_some(),
    );
    if let (Some(seed), Request::Install | Request::Withdraw) = (seed, request) {
        beside.count_down(seed, request as u64);
    }
    match request {
        Request::Rest => {
            MAILBOX.length.store(run.observing.as_mut().map_or(u64::MAX, Observing::rest), SeqCst)
        }
        Request::Count | Request::CountAndNote => {
            run.observing.iter_mut().for_each(Observing::resume)
        }
        Request::Tell => {
            run.observing.iter_mut().for_each(Observing::switch_off);
            let observation = run.observing.take().and_then(Observing::finish);
            let findings =
                Findings { observation, running: loops::choose(transfers::unit_of, seed) };
            beside.buffer = serde_json::to_vec(&findings).unwrap_or_default();
            MAILBOX.offer(&mut beside.buffer);
        }
        Request::MakeRoom => {
            beside.buffer = vec![0; MAILBOX.length.load(SeqCst) as usize];
            MAILBOX.offer(&mut beside.buffer);
        }
        Request::Install => {
            let (bytes, said) = (std::mem::take(&mut beside.buffer), run.report.warnings.len());
            if let Err(error) = switch::over(run, bytes) {
                run.report
                    .process_list
                    .iter_mut()
                    .for_each(|it| it.reason = Some(format!("{error:#}")));
                run.report.warnings.push(format!("{error:#}; running natively"));
            }
            if run.report.warnings.len() > said {
                complain(&run.report.warnings[said..].join("; "));
            }
            run.write_report();
        }
        Request::Review => {
            MAILBOX.address.store(run.observing.as_mut().map_or(0, Observing::work), SeqCst);
            MAILBOX.length.store(watch::shut_out(beside.history.versions - 1), SeqCst);
        }
        Request::Withdraw => switch::back(run),
    }
    transfers::set_flags();
    MAILBOX.mark_served();
}
