//! Runs on a terminal: typing, the progress line and Ctrl-C.

use crate::desk::{Desk, at_desk, mentions};
use anyhow::{Result, ensure};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use tweto_tests::tool;

const PATIENCE_MILLISECONDS: i32 = 300_000;

struct Terminal {
    keyboard: File,
    /// Kept open, so that its mode can be read after the run.
    line: File,
    screen: String,
    child: Child,
}

impl Terminal {
    fn start(desk: &Desk, arguments: &[&str]) -> Result<Terminal> {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: on success both descriptors are open, and nothing else owns them.
        let (keyboard, line) = unsafe {
            ensure!(libc::openpty(&mut master, &mut slave, null_mut(), null(), null()) == 0);
            (File::from_raw_fd(master), File::from_raw_fd(slave))
        };
        let mut command = Command::new(tool("tweto"));
        command.args(arguments).current_dir(&desk.folder).env("TWETO", "off").env("TERM", "xterm");
        command.stdin(line.try_clone()?).stdout(line.try_clone()?).stderr(line.try_clone()?);
        // SAFETY: both calls are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                Ok(())
            });
        }
        Ok(Terminal { keyboard, line, screen: String::new(), child: command.spawn()? })
    }

    fn await_text(&mut self, text: &str) -> Result<()> {
        let started = std::time::Instant::now();
        while !self.screen.contains(text) {
            let mut wanted =
                libc::pollfd { fd: self.keyboard.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            let left = PATIENCE_MILLISECONDS - started.elapsed().as_millis() as i32;
            // SAFETY: the pointer is to one local.
            let is_ready = left > 0 && unsafe { libc::poll(&mut wanted, 1, left) } == 1;
            ensure!(is_ready, "{text:?} did not appear in {:?}", self.screen);
            let mut bytes = [0; 4096];
            let count = self.keyboard.read(&mut bytes)?;
            self.screen += &String::from_utf8_lossy(&bytes[..count]);
        }
        Ok(())
    }

    fn echoes(&self) -> bool {
        // SAFETY: zeros are a valid mode, and the call fills it in.
        unsafe {
            let mut mode: libc::termios = std::mem::zeroed();
            libc::tcgetattr(self.line.as_raw_fd(), &mut mode);
            mode.c_lflag & libc::ECHO != 0
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn keys_reach_the_firmware_and_ctrl_c_stops_with_a_report() -> Result<()> {
    at_desk(|desk| {
        desk.write("echo.c", "#include \"firmware/echo.c\"\n")?;
        desk.write_soc("p.yaml", "echo.c")?;
        let mut terminal = Terminal::start(desk, &["run", "p.yaml"])?;
        terminal.await_text("> ")?;
        terminal.await_text("tweto: simulated ")?;
        terminal.keyboard.write_all(b"no return")?;
        terminal.await_text("N")?;
        ensure!(!terminal.echoes() && !terminal.screen.contains("no return"));

        terminal.keyboard.write_all(b"\x03")?;
        terminal.await_text("Tweto pass report")?;
        ensure!(terminal.child.wait()?.code() == Some(130) && terminal.echoes());
        // The last is what gives the bottom row back.
        mentions(&terminal.screen, &["[0/1]", "tweto: interrupted at ", "\x1b[r"])
    })
}
