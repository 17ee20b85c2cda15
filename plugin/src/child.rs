//! Runs the optimiser as a child process, so that its crash or its slowness costs only speed.

use crate::settings::Settings;
use anyhow::{Context, Result, anyhow, bail};
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;
use tweto_protocol::manifest::Manifest;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::wire::{Job, MAX_FRAME, Message, Wire};

/// The loader's exit status when a library, such as LLVM, is missing.
const CANNOT_LOAD: i32 = 127;

/// This machine lacks the optimiser, or what it needs to start.
#[derive(Debug)]
pub(crate) struct Absent(PathBuf);

impl fmt::Display for Absent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "cannot start the optimiser {}", self.0.display())
    }
}

/// Returns the manifest and the shared object, which is empty if nothing was specialised.
pub(crate) fn optimise(
    settings: &Settings,
    job: &Job,
    memory: &dyn Memory,
) -> Result<(Manifest, Vec<u8>)> {
    let (ours, theirs) = UnixStream::pair().context("cannot make a socket for the optimiser")?;
    let mut errors = crate::loader::memory_file(c"tweto-errors")?;
    let mut signal = HiddenChildSignal::new();
    let mut child = Command::new(&settings.optimizer)
        .arg(format!("--serve={}", tweto_protocol::VERSION))
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .stderr(if log::max_level() > log::LevelFilter::Off {
            Stdio::inherit()
        } else {
            errors.try_clone()?.into()
        })
        .env_remove("LD_PRELOAD")
        .process_group(0)
        .spawn()
        .with_context(|| Absent(settings.optimizer.clone()))?;
    signal.child = child.id() as libc::pid_t;

    let wire = Wire::new(ours, Instant::now().checked_add(settings.time_limit));
    let answer = serve(&wire, job, memory);
    // SAFETY: no memory is involved. The group holds the optimiser and any linker that it started.
    unsafe { libc::kill(-signal.child, libc::SIGKILL) };
    let status = child.wait();
    match answer {
        Ok(Ok(compiled)) => Ok(compiled),
        Ok(Err(reason)) => Err(anyhow!(reason)).context("the optimiser failed"),
        Err(error) if error.kind() == ErrorKind::TimedOut => bail!(
            "the optimiser passed its time limit of {} s (TWETO_TIME_LIMIT)",
            settings.time_limit.as_secs_f64()
        ),
        Err(_) if status.as_ref().is_ok_and(|status| status.code() == Some(CANNOT_LOAD)) => {
            let cause = anyhow!("it cannot be loaded{}", first_line(&mut errors));
            Err(cause.context(Absent(settings.optimizer.clone())))
        }
        Err(error) => {
            let cause = status.map_or(error.to_string(), |status| status.to_string());
            bail!("the optimiser crashed ({cause}){}", first_line(&mut errors))
        }
    }
}

type Answer = Result<(Manifest, Vec<u8>), String>;

fn serve(wire: &Wire, job: &Job, memory: &dyn Memory) -> io::Result<Answer> {
    wire.send(job)?;
    loop {
        match wire.receive()? {
            Message::Read(span) => {
                let is_sane = span.start <= span.end && span.size() <= MAX_FRAME;
                wire.send_bytes(&is_sane.then(|| memory.bytes(span)).flatten().unwrap_or_default())?
            }
            Message::Locate(address) => wire.send(&memory.object(address))?,
            Message::Done(manifest) => return Ok(Ok((*manifest, wire.receive_bytes()?))),
            Message::Failed(reason) => return Ok(Err(reason)),
        }
    }
}

fn first_line(errors: &mut File) -> String {
    let mut text = Vec::new();
    let _ = errors.rewind().and_then(|()| errors.take(400).read_to_end(&mut text));
    let text = String::from_utf8_lossy(&text);
    text.lines().find(|line| !line.is_empty()).map(|line| format!(": {line}")).unwrap_or_default()
}

/// Keeps the optimiser's SIGCHLD from a model that has a handler for its own children.
struct HiddenChildSignal {
    only_sigchld: libc::sigset_t,
    previous: libc::sigset_t,
    child: libc::pid_t,
}

impl HiddenChildSignal {
    fn new() -> Self {
        // SAFETY: all zeros is an empty signal set, and the pointers are to locals.
        unsafe {
            let (mut only_sigchld, mut previous) = std::mem::zeroed();
            libc::sigaddset(&mut only_sigchld, libc::SIGCHLD);
            libc::pthread_sigmask(libc::SIG_BLOCK, &only_sigchld, &mut previous);
            HiddenChildSignal { only_sigchld, previous, child: 0 }
        }
    }
}

impl Drop for HiddenChildSignal {
    fn drop(&mut self) {
        // SAFETY: all zeros is a valid siginfo and a zero wait, and the pointers are to locals.
        unsafe {
            let (mut pending, mut other, now): (libc::siginfo_t, libc::siginfo_t, _) =
                std::mem::zeroed();
            if libc::sigtimedwait(&self.only_sigchld, &mut pending, &now) == libc::SIGCHLD {
                // Signals merge, so one from the optimiser may stand for a model's child too.
                let peek = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
                libc::waitid(libc::P_ALL, 0, &mut other, peek);
                let is_ours = self.child == 0 || pending.si_pid() == self.child;
                if !is_ours || other.si_pid() != 0 {
                    libc::raise(libc::SIGCHLD);
                }
            }
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.previous, std::ptr::null_mut());
        }
    }
}
