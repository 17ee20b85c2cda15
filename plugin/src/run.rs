//! What the plugin keeps while the simulation runs, and does when the program exits.

use crate::beside::{self, Beside};
use crate::cache::backlog;
use crate::install::{transfers, watch};
use crate::observe::profile::Profile;
use crate::observe::{Observing, loops};
use crate::simulation::Simulation;
use crate::start::Prepared;
use crate::{guard, report};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;
use tweto_protocol::report::Report;

pub(crate) struct Run {
    pub report: Report,
    /// Where the report goes.
    path: Option<PathBuf>,
    pub profile: Option<Profile>,
    pub simulation: Option<Simulation>,
    pub observing: Option<Observing>,
    pub beside: Option<Beside>,
    lacks_best_code: bool,
    pub started: Instant,
    owner: u32,
}

// SAFETY: the kernel is used only by the host thread that is simulating, and never at exit.
unsafe impl Send for Run {}

static RUN: Mutex<Option<Run>> = Mutex::new(None);

pub(crate) fn publish(
    report: Report,
    path: Option<PathBuf>,
    profile: Option<Profile>,
    prepared: Prepared,
) {
    let Prepared { simulation, observing, beside, lacks_best_code, .. } = prepared;
    let path = path.filter(|path| report::write(&report, path));
    let (started, owner) = (Instant::now(), std::process::id());
    if let Ok(mut slot) = RUN.lock() {
        *slot = Some(Run {
            report,
            path,
            profile,
            simulation,
            observing,
            beside,
            lacks_best_code,
            started,
            owner,
        });
    }
}

/// Does nothing while another such call is under way, as in a signal handler.
pub(crate) fn with<T>(action: impl FnOnce(&mut Run) -> T) -> Option<T> {
    RUN.try_lock().ok()?.as_mut().map(action)
}

pub(crate) fn finish_at_exit() {
    extern "C" fn at_exit() {
        let has_report = with(|run| run.path.is_some()) == Some(true);
        let line = "tweto: too little memory is left to bring the report up to date\n";
        guard::run(if has_report { line } else { "" }, || {
            let run = RUN.try_lock().ok().and_then(|mut slot| slot.take());
            run.filter(Run::is_own).map(Run::finish)
        });
    }
    // SAFETY: the plugin is never unloaded.
    unsafe { libc::atexit(at_exit) };
}

impl Run {
    /// A forked child inherits all this, but not the right to speak for the run.
    pub fn is_own(&self) -> bool {
        self.owner == std::process::id()
    }

    pub fn write_report(&self) {
        self.path.iter().for_each(|path| _ = report::write(&self.report, path));
    }

    /// Leaves the probes and the transfer points as the next context's plugin expects them.
    pub fn make_way(&mut self) {
        self.observing.iter_mut().for_each(Observing::switch_off);
        if self.is_own() {
            self.learn();
        }
        loops::set_noted(false);
        transfers::close_all();
    }

    fn learn(&mut self) {
        let Some(simulation) = &self.simulation else { return };
        if let Some(beside) = self.beside.take() {
            beside.finish(&mut self.report);
        }
        let is_owed = std::mem::take(&mut self.lacks_best_code) && !beside::is_done();
        if let Some(bucket) = simulation.bucket().filter(|_| is_owed) {
            backlog::add_run(&bucket, self.started.elapsed().as_secs_f64());
        }
        // A gate is passed in vain after each call of a translator.
        if crate::install::translation::describe().iter().all(|it| !it.is_recognised) {
            watch::withdraw_futile();
        }
        let is_complete = self.observing.as_ref().is_some_and(|it| it.is_complete);
        let seen = self.observing.take().and_then(Observing::finish);
        seen.into_iter().for_each(|seen| simulation.learn(seen, is_complete));
    }

    fn finish(mut self) {
        let seconds = self.started.elapsed().as_secs_f64();
        self.profile.take().into_iter().for_each(Profile::finish);
        self.learn();
        self.report.run_seconds = Some(seconds);
        if self.path.is_some() {
            let handles = self.simulation.as_ref().map(|it| it.elaboration.handles());
            report::complete(&mut self.report, handles.unwrap_or_default());
            self.write_report();
        }
    }
}
