//! A server for gdb. The simulation stands still as a whole for as long as gdb has it stopped.

mod connection;
mod description;
mod target;

pub use connection::{interrupt, listen};

use super::guest::Guest;
use super::{Ending, say};
use anyhow::{Context, Result};
use connection::{Connection, Input, is_readable};
use gdbstub::common::Signal;
use gdbstub::conn::Connection as _;
use gdbstub::stub::state_machine::GdbStubStateMachine as State;
use gdbstub::stub::{DisconnectReason, GdbStub, GdbStubError, MultiThreadStopReason};
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::rc::Rc;
use target::{Cores, WATCH_KINDS, thread_of};

type Stub = State<'static, Cores, Connection>;
type Stop = MultiThreadStopReason<u64>;
type Step = Result<Stub, GdbStubError<anyhow::Error, std::io::Error>>;

pub struct Debugger {
    port: u16,
    /// From the moment that the simulation can answer. Until then gdb is refused, and tries again.
    listener: Option<TcpListener>,
    /// While gdb is connected.
    stub: Option<Stub>,
    cores: Cores,
    /// The core that stopped last.
    current: usize,
    has_ended: bool,
}

/// Why `converse` has returned.
enum Parting {
    /// The guest is to run, with gdb or without it.
    Runs,
    Lost(String),
}

impl Debugger {
    pub fn new(port: u16, guest: Rc<Guest>) -> Result<Debugger> {
        let cores = Cores::new(guest)?;
        Ok(Debugger { port, listener: None, stub: None, cores, current: 0, has_ended: false })
    }

    /// Reads the rest of an event, and returns when the simulation may go on.
    pub fn follow(&mut self, event: &str) -> Result<()> {
        match event {
            "tick" => self.tick(),
            "idle" => self.idle(),
            _ => self.stopped(),
        }
    }

    fn tick(&mut self) -> Result<()> {
        let Some(listener) = &self.listener else {
            match listen(self.port) {
                Ok(listener) => self.listener = Some(listener),
                Err(error) => {
                    say(&format!("tweto: {error:#}\n"));
                    self.cores.guest.finish(super::REFUSED, "could not start");
                    return Ok(());
                }
            }
            return self.serve(None);
        };
        match self.stub.take() {
            // No core has finished an instruction since Ctrl-C, so they all sleep.
            Some(stub) if self.cores.is_interrupting => {
                self.cores.is_interrupting = false;
                self.report(stub, self.signal(Signal::SIGINT))
            }
            Some(stub) => self.serve(Some(Ok(stub))),
            None if is_readable(listener.as_raw_fd(), &self.cores.guest.link, false)? => {
                let step = self.accept()?;
                self.serve(step)
            }
            None => Ok(()),
        }
    }

    fn stopped(&mut self) -> Result<()> {
        let link = &self.cores.guest.link;
        let (core, cause) = (link.number()?, link.word()?);
        let (addr, kinds): (u64, u8) = (link.number()?, link.number()?);
        let (tid, watch) = (thread_of(core), WATCH_KINDS.iter().find(|(_, own)| *own == kinds));
        (self.current, self.cores.has_intervened) = (core, true);
        let stop = match (&*cause, watch) {
            ("breakpoint", _) if self.cores.is_software_breakpoint(core)? => Stop::SwBreak(tid),
            ("breakpoint", _) => Stop::HwBreak(tid),
            (_, Some(&(kind, _))) => Stop::Watch { tid, kind, addr },
            _ if std::mem::take(&mut self.cores.is_interrupting) => self.signal(Signal::SIGINT),
            _ => self.signal(Signal::SIGTRAP),
        };
        self.stub.take().map_or(Ok(()), |stub| self.report(stub, stop))
    }

    /// A guest that sleeps for ever is often the bug, so gdb gets to see it.
    fn idle(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.cores.has_intervened) {
            return Ok(());
        }
        let Some(stub) = self.stub.take() else { return Ok(()) };
        say("tweto: stopped for gdb, as nothing is left to simulate\n");
        self.report(stub, self.signal(Signal::SIGSTOP))
    }

    /// Lets gdb look at a run that has gone wrong, and then tells it the exit status.
    pub fn end(&mut self, ending: &Ending, status: u8, has_failed_test: bool) -> Result<()> {
        self.has_ended = true;
        let cores = &self.cores.guest.cores;
        self.current =
            cores.iter().position(|core| core.name == ending.culprit).unwrap_or(self.current);
        let signal = match &*ending.how {
            "error" => Some(Signal::SIGABRT),
            "finished" if has_failed_test => Some(Signal::SIGABRT),
            "limit" => Some(Signal::SIGXCPU),
            _ => None,
        };
        if let Some(signal) = signal
            && let Some(stub) = self.stub.take()
        {
            say("tweto: the run is over, and gdb can look at its last state\n");
            self.report(stub, self.signal(signal))?;
        }
        self.stub.take().map_or(Ok(()), |stub| self.report(stub, Stop::Exited(status)))
    }

    fn signal(&self, signal: Signal) -> Stop {
        Stop::SignalWithThread { tid: thread_of(self.cores.running_core(self.current)), signal }
    }

    fn report(&mut self, stub: Stub, stop: Stop) -> Result<()> {
        let step = match stub {
            State::Running(stub) => stub.report_stop(&mut self.cores, stop),
            other => Ok(other),
        };
        self.serve(Some(step))
    }

    /// Answers gdb until the guest is to run. Without a `step`, it first waits for a connection.
    fn serve(&mut self, mut step: Option<Step>) -> Result<()> {
        loop {
            if step.is_none() {
                let address = self.listener.as_ref().context("not listening")?.local_addr()?;
                say(&format!("tweto: waiting for gdb on {address}\n"));
                step = self.accept()?;
            }
            let parting = step.take().map_or(Ok(Parting::Runs), |step| self.converse(step))?;
            if self.stub.is_none() {
                self.cores.release();
            }
            let Parting::Lost(cause) = parting else { return Ok(()) };
            if self.has_ended {
                say(&format!("tweto: lost the connection to gdb{cause}\n"));
                return Ok(());
            }
            say(&format!(
                "tweto: lost the connection to gdb{cause}; the guest is stopped, and Ctrl-C ends the run\n"
            ));
        }
    }

    /// Gives nothing after Ctrl-C.
    fn accept(&mut self) -> Result<Option<Step>> {
        let listener = self.listener.as_ref().context("not listening")?;
        if !is_readable(listener.as_raw_fd(), &self.cores.guest.link, true)? {
            return Ok(None);
        }
        let connection = listener.accept().and_then(|(stream, _)| Connection::new(stream));
        let stub = GdbStub::new(connection.context("cannot accept gdb's connection")?);
        Ok(Some(stub.run_state_machine(&mut self.cores)))
    }

    fn converse(&mut self, mut step: Step) -> Result<Parting> {
        let guest = Rc::clone(&self.cores.guest);
        loop {
            step = match step {
                Ok(State::Idle(mut stub)) => match stub.borrow_conn().receive(&guest.link, true)? {
                    Input::Byte(byte) => stub.incoming_data(&mut self.cores, byte),
                    Input::Nothing => return Ok(Parting::Runs),
                    Input::Lost => return Ok(Parting::Lost(String::new())),
                },
                Ok(State::Running(mut stub)) => {
                    match stub.borrow_conn().receive(&guest.link, false)? {
                        Input::Byte(byte) => stub.incoming_data(&mut self.cores, byte),
                        Input::Nothing => {
                            self.stub = Some(stub.into());
                            return Ok(Parting::Runs);
                        }
                        Input::Lost => return Ok(Parting::Lost(String::new())),
                    }
                }
                // The first core to finish an instruction stops, so that its state is whole.
                Ok(State::CtrlCInterrupt(stub)) => {
                    self.cores.is_interrupting = true;
                    self.cores.arm();
                    stub.interrupt_handled(&mut self.cores, None::<Stop>)
                }
                Ok(State::Disconnected(mut stub)) => {
                    if stub.get_reason() == DisconnectReason::Kill {
                        // gdb waits for this answer to `vKill`, which the library leaves out.
                        let _ = stub.borrow_conn().write_all(b"$OK#9a");
                        guest.finish(0, "killed by gdb");
                    }
                    return Ok(Parting::Runs);
                }
                Err(error) if error.is_target_error() => {
                    return Err(error.into_target_error().expect("it is the target's"));
                }
                Err(error) if error.is_connection_error() => {
                    return Ok(Parting::Lost(String::new()));
                }
                Err(error) => return Ok(Parting::Lost(format!(" ({error})"))),
            };
        }
    }
}
