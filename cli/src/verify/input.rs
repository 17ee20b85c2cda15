//! Gives every run the same standard input.
//!
//! Input that ends is saved first, and each run reads that file. A pipe may never end, and the
//! program may never read it, so there each run gets what was saved and then whatever else arrives.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

const PIECE: usize = 1 << 16;
/// A pipe that has not ended after this long, or after this much, may be endless.
const PATIENCE: Duration = Duration::from_secs(1);
const READ_AHEAD: u64 = 64 << 20;
const POLL: Duration = Duration::from_millis(1);

pub struct Input {
    path: PathBuf,
    saved: File,
    size: u64,
    /// `None` once the input has ended.
    rest: Option<Receiver<io::Result<Vec<u8>>>>,
    is_piped: bool,
}

impl Input {
    pub fn capture(folder: &Path) -> io::Result<Input> {
        let path = folder.join("stdin");
        let saved = File::create_new(&path)?;
        let mut input = Input { path, saved, size: 0, rest: None, is_piped: false };
        let mut source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        if source.metadata()?.is_file() {
            io::copy(&mut source, &mut input.saved)?;
        } else if !source.is_terminal() && !is_write_only(&source) {
            input.rest = Some(read_in_background(source));
            let started = Instant::now();
            while input.rest.is_some() && input.size < READ_AHEAD && started.elapsed() < PATIENCE {
                input.save_more()?;
            }
            input.is_piped = input.rest.is_some();
        }
        Ok(input)
    }

    pub fn open(&self) -> io::Result<Stdio> {
        Ok(if self.is_piped { Stdio::piped() } else { File::open(&self.path)?.into() })
    }

    pub fn feed(&mut self, mut pipe: ChildStdin, has_ended: &AtomicBool) -> io::Result<()> {
        // SAFETY: the descriptor is open.
        unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        let (mut sent, mut piece) = (0, vec![0; PIECE]);
        while !has_ended.load(Ordering::Relaxed) && (sent < self.size || self.rest.is_some()) {
            if sent == self.size {
                self.save_more()?;
                continue;
            }
            let count = self.saved.read_at(&mut piece, sent)?;
            match pipe.write(&piece[..count]) {
                Ok(count) => sent += count as u64,
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                Err(_) => std::thread::sleep(POLL),
            }
        }
        Ok(())
    }

    fn save_more(&mut self) -> io::Result<()> {
        match self.rest.as_ref().map(|rest| rest.recv_timeout(POLL)) {
            Some(Ok(piece)) => {
                let piece = piece?;
                self.saved.write_all(&piece)?;
                self.size += piece.len() as u64;
            }
            Some(Err(RecvTimeoutError::Timeout)) => {}
            _ => self.rest = None,
        }
        Ok(())
    }
}

/// As `nohup` leaves standard input.
fn is_write_only(file: &File) -> bool {
    // SAFETY: the descriptor is open.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFL) & libc::O_ACCMODE == libc::O_WRONLY }
}

fn read_in_background(mut source: File) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = sync_channel(1);
    std::thread::spawn(move || {
        let mut piece = vec![0; PIECE];
        loop {
            let result = match source.read(&mut piece) {
                Ok(0) => return,
                Err(e) if matches!(e.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {
                    std::thread::sleep(POLL);
                    continue;
                }
                result => result.map(|count| piece[..count].to_vec()),
            };
            if sender.send(result).is_err() {
                return;
            }
        }
    });
    receiver
}
