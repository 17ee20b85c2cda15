//! The socket to the simulation, whose other end is `models/host/link.h`. It carries words that each
//! end with a zero byte. Numbers are decimal, times are in picoseconds, and bytes are hexadecimal.
//!
//! | The simulation reports | And then |
//! |---|---|
//! | `wire NAME`, `change WIRE TIME VALUE` | Goes on |
//! | `instruction CORE TIME PC BITS LENGTH`, `note CORE TIME TEXT` | Goes on |
//! | `access TIME INITIATOR TARGET KIND ADDRESS LENGTH BYTES ERROR` | Goes on |
//! | `printed SOURCE TIME BYTE WAITS` | Waits if the byte is one of the `triggers` |
//! | `start`, `alarm TIME`, `end HOW TIME STATUS TEXT CULPRIT` | Waits |
//! | `tick`, `idle`, `stop CORE CAUSE ADDRESS KINDS` | Waits. These are for gdb |
//!
//! While it waits, it obeys the commands of `guest.rs`, until `resume`.

use anyhow::{Context, Result};
use std::cell::RefCell;
use std::fmt::{self, Display};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::str::FromStr;

pub struct Link {
    input: RefCell<BufReader<UnixStream>>,
    /// Commands that have not been sent yet.
    output: RefCell<Vec<u8>>,
    socket: UnixStream,
}

/// The simulation has exited.
#[derive(Debug)]
pub struct Closed;

impl Display for Closed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the simulation has exited")
    }
}

impl std::error::Error for Closed {}

impl Link {
    pub fn new(socket: UnixStream) -> std::io::Result<Link> {
        let input = RefCell::new(BufReader::new(socket.try_clone()?));
        Ok(Link { input, output: RefCell::default(), socket })
    }

    /// The words go out before the next read.
    pub fn send(&self, words: &[&dyn Display]) {
        let mut output = self.output.borrow_mut();
        words.iter().for_each(|word| output.extend(format!("{word}\0").bytes()));
    }

    pub fn resume(&self) -> Result<()> {
        self.send(&[&"resume"]);
        self.flush()
    }

    fn flush(&self) -> Result<()> {
        Ok((&self.socket).write_all(&self.output.take()).or(Err(Closed))?)
    }

    pub fn word(&self) -> Result<String> {
        self.flush()?;
        let mut bytes = Vec::new();
        self.input.borrow_mut().read_until(0, &mut bytes).or(Err(Closed))?;
        bytes.pop().filter(|&last| last == 0).ok_or(Closed)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn number<T: FromStr>(&self) -> Result<T> {
        let word = self.word()?;
        word.parse().ok().with_context(|| format!("the simulation sent `{word}` for a number"))
    }

    pub fn flag(&self) -> Result<bool> {
        Ok(self.number::<u8>()? != 0)
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(hex::decode(self.word()?)?)
    }

    /// A count, and then that many items.
    pub fn list<T>(&self, item: impl Fn(&Link) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number::<usize>()?).map(|_| item(self)).collect()
    }
}

impl AsRawFd for Link {
    fn as_raw_fd(&self) -> RawFd {
        self.socket.as_raw_fd()
    }
}
