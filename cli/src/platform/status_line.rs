//! Shows a long run's progress on the terminal's last row. The rows above it scroll on their own,
//! so whatever the models print stays whole.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(250);
const SAVE: &str = "\x1b7";
const RESTORE: &str = "\x1b8";

pub struct StatusLine {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl StatusLine {
    pub fn is_wanted() -> bool {
        std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    /// The simulation keeps its time in `file`, in picoseconds.
    pub fn show(file: PathBuf, time_limit: Option<u64>) -> StatusLine {
        let (stop, stopped) = mpsc::channel();
        let started = Instant::now();
        let thread = std::thread::spawn(move || {
            let mut reserved = None;
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if started.elapsed() < QUIET_START || !is_foreground() {
                    continue;
                }
                let now = std::fs::read(&file).ok().and_then(|bytes| bytes.try_into().ok());
                let text = describe(now.map(u64::from_le_bytes), time_limit, started.elapsed());
                let (rows, columns) = terminal_size();
                if reserved.replace(rows) != Some(rows) {
                    // Moving down and back up makes room if the cursor is on the last row.
                    write(&format!("\x1bD\x1bM{SAVE}\x1b[1;{}r{RESTORE}", rows - 1));
                }
                write(&format!(
                    "{SAVE}\x1b[{rows};1H\x1b[2K\x1b[7m{text:.0$}{RESTORE}",
                    columns - 1
                ));
            }
            if let Some(rows) = reserved {
                write(&format!("{SAVE}\x1b[r\x1b[{rows};1H\x1b[2K{RESTORE}"));
            }
        });
        StatusLine { stop, thread: Some(thread) }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn describe(now: Option<u64>, limit: Option<u64>, elapsed: Duration) -> String {
    let state = match now {
        None => "optimising".into(),
        Some(now) => {
            let share = limit.map(|limit| format!(" ({:.0}%)", 100.0 * now as f64 / limit as f64));
            format!(
                "simulated {:.3?}{}",
                Duration::from_nanos(now / 1000),
                share.unwrap_or_default()
            )
        }
    };
    format!(" tweto: {state} after {}s; Ctrl-C stops ", elapsed.as_secs())
}

fn write(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn is_foreground() -> bool {
    // SAFETY: neither call takes a pointer.
    let (foreground, own) = unsafe { (libc::tcgetpgrp(libc::STDERR_FILENO), libc::getpgrp()) };
    foreground == own || foreground == -1
}

fn terminal_size() -> (usize, usize) {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request fills in a `winsize`.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    if size.ws_row < 3 || size.ws_col < 2 {
        (24, 80)
    } else {
        (size.ws_row.into(), size.ws_col.into())
    }
}
