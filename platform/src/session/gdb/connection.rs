//! The socket to gdb. Every wait also ends on Ctrl-C, or when the simulation has gone.

use crate::session::link::{Closed, Link};
use anyhow::{Result, anyhow};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Gives up waiting for gdb, so that the simulation can end. It is safe in a signal handler.
pub fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

/// gdb can read and change all of the guest, so only this machine may connect.
pub fn listen(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        let cause = match error.kind() {
            ErrorKind::AddrInUse => "the port is in use".into(),
            _ => error.to_string(),
        };
        anyhow!("cannot listen for gdb on 127.0.0.1:{port}: {cause}; choose another, or 0 for a free one")
    })
}

/// Whether there is something to read. If `waits`, only Ctrl-C makes that false.
pub fn is_readable(socket: RawFd, link: &Link, waits: bool) -> Result<bool> {
    const PATIENCE_MILLISECONDS: i32 = 100;
    while !IS_INTERRUPTED.load(Ordering::Relaxed) {
        let mut files = [(socket, libc::POLLIN), (link.as_raw_fd(), 0)]
            .map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
        // SAFETY: the array has two entries.
        unsafe { libc::poll(files.as_mut_ptr(), 2, if waits { PATIENCE_MILLISECONDS } else { 0 }) };
        if files[1].revents != 0 {
            return Err(Closed.into());
        }
        if files[0].revents != 0 || !waits {
            return Ok(files[0].revents != 0);
        }
    }
    Ok(false)
}

pub struct Connection {
    input: BufReader<TcpStream>,
    output: BufWriter<TcpStream>,
}

pub enum Input {
    Byte(u8),
    Nothing,
    Lost,
}

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Connection> {
        stream.set_nodelay(true)?;
        Ok(Connection {
            input: BufReader::new(stream.try_clone()?),
            output: BufWriter::new(stream),
        })
    }

    pub fn receive(&mut self, link: &Link, waits: bool) -> Result<Input> {
        // If this fails, so does the read.
        let _ = self.output.flush();
        if self.input.buffer().is_empty()
            && !is_readable(self.input.get_ref().as_raw_fd(), link, waits)?
        {
            return Ok(Input::Nothing);
        }
        let mut byte = [0];
        Ok(self.input.read_exact(&mut byte).map_or(Input::Lost, |()| Input::Byte(byte[0])))
    }
}

impl gdbstub::conn::Connection for Connection {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.output.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
