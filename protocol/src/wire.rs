//! Frames on the socket between the plugin and the optimiser.
//!
//! The plugin sends a [`Job`]. The optimiser then sends [`Message`]s: each `Read` and `ReadLive` is answered by a
//! frame of bytes, empty if they cannot be read, and each `Locate` by an optional span for each address. `Done` is
//! followed by the shared object.

use crate::manifest::Manifest;
use crate::observation::Observation;
use crate::snapshot::Snapshot;
use crate::transfers::RunningThread;
use crate::{Address, Span};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Instant;

/// A longer frame is taken as noise, not as a reason to allocate.
pub const MAX_FRAME: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub snapshot: Snapshot,
    pub guidance: Guidance,
    /// If there are any, the code is to have continuations for these, and no entries for threads.
    pub running: Vec<RunningThread>,
    /// Present if the simulation goes on meanwhile: the seconds of processor time that it may take.
    pub background_limit: Option<u64>,
    /// How many times the run has switched over so far.
    pub switches: u64,
    /// Where to save each process's IR.
    pub emit_ir: Option<PathBuf>,
    /// Do all that is sound, whatever the profit, so that small programs reach every pass.
    pub is_stress_test: bool,
    /// In a stress test, any loop may get a translator.
    pub translates_all: bool,
    /// The features that the simulation's CPU lacks, such as `-avx512f,-sha`. May be empty.
    ///
    /// Under an emulator that CPU is not the optimiser's. So the optimiser keeps its host's CPU
    /// name, and appends this to its host's features, where the later word wins: for each target
    /// machine, and in each `target-features` attribute that it writes.
    pub cpu: String,
}

/// How the optimiser is to know what is hot.
#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Guidance {
    /// It guesses from the shape of the code.
    #[default]
    None,
    /// It guesses, and plants probes for a later compile.
    Probes,
    Observed(Observation),
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Read(Span),
    /// From the running simulation, where `Read` gives memory as elaboration left it.
    ReadLive(Span),
    Locate(Vec<Address>),
    Done(Box<Manifest>),
    Failed(String),
}

pub struct Wire {
    socket: UnixStream,
    deadline: Option<Instant>,
}

impl Wire {
    /// Past `deadline`, every call fails with [`ErrorKind::TimedOut`].
    pub fn new(socket: UnixStream, deadline: Option<Instant>) -> Wire {
        Wire { socket, deadline }
    }

    pub fn send(&self, value: &impl Serialize) -> io::Result<()> {
        self.send_bytes(&serde_json::to_vec(value)?)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.receive_bytes()?)?)
    }

    pub fn send_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        let frame = [&(bytes.len() as u64).to_le_bytes(), bytes].concat();
        self.transfer(frame.len(), |done| {
            let rest = &frame[done..];
            let socket = self.socket.as_raw_fd();
            // SAFETY: the buffer is valid for its length. MSG_NOSIGNAL keeps a dead peer from
            // raising SIGPIPE in the simulation.
            let sent =
                unsafe { libc::send(socket, rest.as_ptr().cast(), rest.len(), libc::MSG_NOSIGNAL) };
            usize::try_from(sent).map_err(|_| io::Error::last_os_error())
        })
    }

    pub fn receive_bytes(&self) -> io::Result<Vec<u8>> {
        let mut header = [0; 8];
        self.transfer(8, |done| (&self.socket).read(&mut header[done..]))?;
        let size = u64::from_le_bytes(header);
        if size > MAX_FRAME {
            return Err(io::Error::new(ErrorKind::InvalidData, "malformed message"));
        }
        let mut bytes = vec![0; size as usize];
        self.transfer(bytes.len(), |done| (&self.socket).read(&mut bytes[done..]))?;
        Ok(bytes)
    }

    fn transfer(
        &self,
        size: usize,
        mut step: impl FnMut(usize) -> io::Result<usize>,
    ) -> io::Result<()> {
        let mut done = 0;
        while done < size {
            if let Some(deadline) = self.deadline {
                let left = deadline.saturating_duration_since(Instant::now());
                if left.is_zero() {
                    return Err(ErrorKind::TimedOut.into());
                }
                self.socket.set_read_timeout(Some(left))?;
                self.socket.set_write_timeout(Some(left))?;
            }
            match step(done) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => done += count,
                Err(e) if matches!(e.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                Err(e) => return Err(e),
            }
        }
        Ok(())
    }
}
