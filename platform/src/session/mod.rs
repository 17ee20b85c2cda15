//! Serves a running simulation: gdb, the test, the traces, and the report of a crash.
//!
//! The simulation is plain SystemC, and needs no library for any of these. It reports events over a
//! `link`, and stands still until it has the answer, so nothing here can change its course by being
//! slow.

mod gdb;
mod guest;
mod junit;
mod link;
mod state;
mod symbols;
mod test;
mod traces;

pub use gdb::{interrupt, listen};
pub use junit::write_junit;
pub use traces::Traces;

use crate::design::test::Test;
use anyhow::{Result, bail};
use gdb::Debugger;
use guest::Guest;
use link::Link;
use std::collections::BTreeMap;
use std::io::Write;
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::JoinHandle;
use test::{Case, Tester};
use traces::Tracer;

/// The exit statuses of a failure while running, and of a run that could not start.
const FAILED: u8 = 1;
const REFUSED: u8 = 2;

/// What the command line asks for.
#[derive(Clone)]
pub struct Tools {
    pub gdb: Option<u16>,
    pub traces: Traces,
    /// Even without a test.
    pub keeps_output: bool,
    pub is_quiet: bool,
}

/// All that a session needs to know.
#[derive(Clone)]
pub struct Brief {
    pub tools: Tools,
    pub test: Test,
    /// The ELF files of each core, by its name.
    pub programs: BTreeMap<String, Vec<PathBuf>>,
    /// Whether a crash and a failed test are explained on standard error.
    pub explains: bool,
}

/// How a run went.
#[derive(Default)]
pub struct Verdict {
    pub status: u8,
    /// The simulation's own, unless the test ended it.
    own_status: u8,
    /// How it ended, and the state of a core that crashed.
    ending: String,
    cases: Vec<Case>,
    output: String,
}

pub struct Session {
    simulations_end: Arc<UnixStream>,
    thread: JoinHandle<Verdict>,
}

impl Session {
    /// Starts to serve the simulation that `command` will run.
    pub fn attach(brief: Brief, command: &mut Command) -> std::io::Result<Session> {
        let (own_end, simulations_end) = UnixStream::pair()?;
        let (link, simulations_end) = (Link::new(own_end)?, Arc::new(simulations_end));
        let inherited = Arc::clone(&simulations_end);
        command.env("TWETO_LINK", inherited.as_raw_fd().to_string());
        // SAFETY: fcntl is safe between fork and exec, and the closure keeps the descriptor open.
        unsafe {
            command.pre_exec(move || {
                libc::fcntl(inherited.as_raw_fd(), libc::F_SETFD, 0);
                Ok(())
            });
        }
        Ok(Session { simulations_end, thread: std::thread::spawn(move || serve(&brief, link)) })
    }

    /// For when the simulation has exited with `status`. A failure of its own comes first.
    pub fn finish(self, status: u8) -> Verdict {
        let _ = self.simulations_end.shutdown(Shutdown::Both);
        let mut verdict = self.thread.join().expect("the session does not panic");
        verdict.own_status = if verdict.ending.starts_with(test::STOP_REASON) { 0 } else { status };
        verdict.status = if status == 0 { verdict.status } else { status };
        verdict
    }
}

/// The simulation's last word.
struct Ending {
    /// "finished", "limit", "idle", "interrupted" or "error".
    how: String,
    time: u64,
    status: u8,
    text: String,
    /// The module whose process raised the error.
    culprit: String,
}

struct Server<'b> {
    brief: &'b Brief,
    guest: Rc<Guest>,
    tester: Tester,
    tracer: Tracer,
    debugger: Option<Debugger>,
    verdict: Option<Verdict>,
}

fn serve(brief: &Brief, link: Link) -> Verdict {
    let mut server = match Server::start(brief, link) {
        Ok(server) => server,
        Err(error) => {
            complain(&error);
            // A simulation that was refused has a status of its own. A model that calls `exit` as it is
            // made may give 0.
            let status = if brief.test.is_empty() { 0 } else { FAILED };
            return Verdict { status, ending: format!("{error:#}"), ..Verdict::default() };
        }
    };
    let Err(error) = server.follow();
    complain(&error);
    // A model may have called `exit`, or the program may have crashed.
    server.verdict.take().unwrap_or_else(|| server.conclude(None))
}

/// A link that closes is no news: the simulation has exited, and its status says why.
fn complain(error: &anyhow::Error) {
    if !error.is::<link::Closed>() {
        say(&format!("tweto: {error:#}\n"));
    }
}

fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

impl<'b> Server<'b> {
    fn start(brief: &'b Brief, link: Link) -> Result<Self> {
        let mut wires = Vec::new();
        while link.word()? == "wire" {
            wires.push(link.word()?);
        }
        let guest = Rc::new(Guest::new(link, &brief.programs)?);
        let prepare = || {
            let tester = Tester::start(brief.test.clone(), Rc::clone(&guest))?;
            let debugger =
                brief.tools.gdb.map(|port| Debugger::new(port, Rc::clone(&guest))).transpose()?;
            let tracer = Tracer::open(&brief.tools.traces, &wires, Rc::clone(&guest))?;
            Ok(Server { brief, guest: Rc::clone(&guest), tester, tracer, debugger, verdict: None })
        };
        let server = prepare();
        if server.is_err() {
            guest.finish(REFUSED, "");
        }
        guest.link.resume()?;
        server
    }

    /// Answers the simulation's events until the link closes.
    fn follow(&mut self) -> Result<std::convert::Infallible> {
        let guest = Rc::clone(&self.guest);
        let link = &guest.link;
        loop {
            let event = link.word()?;
            if self.tracer.follow(&event)? {
                continue;
            }
            match &*event {
                "printed" => {
                    self.tester.printed(link.number()?, link.number()?, link.number()?);
                    if !link.flag()? {
                        continue;
                    }
                }
                "alarm" => self.tester.alarm(link.number()?),
                "end" => self.end()?,
                _ => {
                    self.tracer.flush();
                    let Some(debugger) = &mut self.debugger else { bail!("unexpected `{event}`") };
                    debugger.follow(&event)?;
                }
            }
            link.resume()?;
        }
    }

    fn end(&mut self) -> Result<()> {
        let link = &self.guest.link;
        let ending = Ending {
            how: link.word()?,
            time: link.number()?,
            status: link.number()?,
            text: link.word()?,
            culprit: link.word()?,
        };
        let verdict = self.conclude(Some(&ending));
        let status = if ending.status == 0 { verdict.status } else { ending.status };
        self.verdict = Some(verdict);
        let has_failed = self.tester.has_failed();
        self.debugger.as_mut().map_or(Ok(()), |debugger| debugger.end(&ending, status, has_failed))
    }

    fn conclude(&mut self, ending: Option<&Ending>) -> Verdict {
        let is_traced = self.tracer.close(ending.map(|ending| ending.time));
        self.tester.conclude(ending.map(|ending| ending.time));
        let has_failed = self.tester.has_failed();
        let is_clean = |it: &&Ending| it.how == "finished" && it.status == 0 && !has_failed;
        // The simulation may die while it is being asked, and then there is nothing more to show.
        let crash = ending
            .filter(|it| !is_clean(it))
            .and_then(|it| state::crashes(&self.guest, &it.culprit).ok());
        let crash = crash.unwrap_or_default();
        let places = ending.filter(|_| has_failed).and_then(|_| state::places(&self.guest).ok());
        let failure = self.tester.explain(&places.unwrap_or_default());
        if self.brief.explains {
            say(&format!("{crash}{failure}"));
        }
        Verdict {
            status: if has_failed || !is_traced { FAILED } else { 0 },
            own_status: 0,
            ending: format!("{}\n{crash}", ending.map_or("the simulation exited", |it| &it.text)),
            cases: self.tester.cases(&failure),
            output: self.tester.output(),
        }
    }
}
