//! How the companion talks to the simulation: it writes a request into the simulation's memory, and
//! waits until the simulation has served it. The simulation needs no descriptor, signal or thread.

use crate::compile::supply::Source;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use tweto_protocol::observation::Observation;
use tweto_protocol::transfers::RunningThread;
use tweto_protocol::{Address, Span};

const FIRST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request {
    /// Ends a window of counting. The answer's `length` is the work so far.
    Rest = 1,
    Count,
    /// As `Count`, and notes the threads' loops too.
    CountAndNote,
    /// Ends the observation. The answer is [`Findings`].
    Tell,
    /// The answer is a buffer of `length` bytes.
    MakeRoom,
    /// The buffer has a [`Delivery`], a zero, and any entry.
    Install,
    /// The answer is how many native blocks have run that were rare, and how many instructions
    /// have run in general code after a failed check.
    Review,
    /// Sends the run back to native code, and opens the first window of a new observation.
    Withdraw,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Findings {
    pub observation: Option<Observation>,
    pub running: Vec<RunningThread>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Delivery {
    pub source: Result<Source, String>,
    pub warnings: Vec<String>,
    /// What guided the code, if the companion is going to review the run.
    pub reviewed_by: Option<Observation>,
}

pub(super) struct Mailbox {
    /// Zero once it has been served.
    request: AtomicU8,
    pub address: AtomicU64,
    pub length: AtomicU64,
    /// The companion has put the best code into the cache.
    pub is_done: AtomicU8,
}

pub(super) static MAILBOX: Mailbox = Mailbox {
    request: AtomicU8::new(0),
    address: AtomicU64::new(0),
    length: AtomicU64::new(0),
    is_done: AtomicU8::new(0),
};

impl Mailbox {
    pub fn pending(&self) -> Option<Request> {
        use Request::*;
        let request = self.request.load(SeqCst);
        [Rest, Count, CountAndNote, Tell, MakeRoom, Install, Review, Withdraw]
            .into_iter()
            .find(|&it| it as u8 == request)
    }

    pub fn offer(&self, buffer: &mut [u8]) {
        self.address.store(buffer.as_mut_ptr() as u64, SeqCst);
        self.length.store(buffer.len() as u64, SeqCst);
    }

    pub fn mark_served(&self) {
        self.request.store(0, SeqCst);
    }
}

/// The companion's end. Being a fork, it has the mailbox's address as its own.
pub(super) struct Line {
    /// The simulation's memory. Every access fails once the simulation has ended.
    pub memory: File,
    pub attention: Address,
    pub flags: Vec<Span>,
}

impl Line {
    /// Returns the answer's address and length.
    pub fn ask(&self, request: Request) -> Result<(u64, u64)> {
        self.write(&MAILBOX.request, &[request as u8])?;
        self.ring()?;
        let mut pause = FIRST_PAUSE;
        while self.read(&MAILBOX.request)? != [0] {
            // The simulation sets the same flags for its own ends, and may just have cleared them.
            if pause == LONGEST_PAUSE {
                self.ring()?;
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause + pause / 4);
        }
        let word = |place: &AtomicU64| self.read(place).map(u64::from_le_bytes);
        Ok((word(&MAILBOX.address)?, word(&MAILBOX.length)?))
    }

    /// A thread that seldom waits is reached through the flags of its loops. Attention comes last,
    /// so that the simulation always puts those right afterwards.
    fn ring(&self) -> Result<()> {
        for span in &self.flags {
            let _ = self.memory.write_all_at(&vec![1; span.size() as usize], span.start.0);
        }
        Ok(self.memory.write_all_at(&[1], self.attention.0)?)
    }

    pub fn findings(&self) -> Result<Findings> {
        let (address, length) = self.ask(Request::Tell)?;
        let mut text = vec![0; length as usize];
        self.memory.read_exact_at(&mut text, address)?;
        serde_json::from_slice(&text).context("the simulation's findings are malformed")
    }

    pub fn deliver(&self, delivery: &Delivery, entry: &[u8]) -> Result<()> {
        let bytes = [&serde_json::to_vec(delivery)?, &b"\0"[..], entry].concat();
        self.write(&MAILBOX.length, &(bytes.len() as u64).to_le_bytes())?;
        self.memory.write_all_at(&bytes, self.ask(Request::MakeRoom)?.0)?;
        self.ask(Request::Install).map(drop)
    }

    pub fn say_done(&self) -> Result<()> {
        self.write(&MAILBOX.is_done, &[1])
    }

    fn write<T>(&self, place: &T, bytes: &[u8]) -> Result<()> {
        Ok(self.memory.write_all_at(bytes, std::ptr::from_ref(place) as u64)?)
    }

    fn read<const N: usize>(&self, place: &impl Sized) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.memory.read_exact_at(&mut bytes, std::ptr::from_ref(place) as u64)?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Instant;

    #[test]
    fn a_request_is_heard_although_the_simulation_cleared_its_flags() {
        static FLAG: AtomicU8 = AtomicU8::new(0);
        static ATTENTION: AtomicU8 = AtomicU8::new(0);
        let address = |byte: &AtomicU8| Address(byte.as_ptr() as u64);
        let memory = File::options().read(true).write(true).open("/proc/self/mem").unwrap();
        let flags = vec![Span::new(address(&FLAG), 1)];
        let line = Line { memory, attention: address(&ATTENTION), flags };
        let companion = std::thread::spawn(move || line.ask(Request::Rest).is_ok());
        for ring in ["first", "second"] {
            let started = Instant::now();
            while [&ATTENTION, &FLAG].iter().any(|byte| byte.load(SeqCst) == 0) {
                assert!(started.elapsed() < Duration::from_secs(60), "there was no {ring} ring");
                std::thread::sleep(FIRST_PAUSE);
            }
            [&ATTENTION, &FLAG].iter().for_each(|byte| byte.store(0, SeqCst));
        }
        assert!(MAILBOX.pending() == Some(Request::Rest));
        MAILBOX.mark_served();
        assert!(companion.join().unwrap());
    }
}
