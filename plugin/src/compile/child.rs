//! Runs the optimiser as a child process, so that its crash or its slowness costs only speed.

mod process;

use crate::guard::Held;
use crate::settings::Settings;
use anyhow::{Context, Result, anyhow, bail};
use process::Process;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::time::Instant;
use tweto_protocol::Span;
use tweto_protocol::manifest::Manifest;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::wire::{Job, MAX_FRAME, Message, Wire};

/// The loader's exit status when a library, such as LLVM, is missing.
const CANNOT_LOAD: i32 = 127;
/// What the loader then says, for when the status is lost.
const LOADER_ERROR: &str = "error while loading shared libraries";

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
    let deadline = Instant::now().checked_add(settings.time_limit);
    let wire = Held::new(Wire::new(ours, deadline.filter(|_| job.background_limit.is_none())));
    let theirs = Held::new(theirs);
    let mut errors = crate::install::loader::memory_file(c"tweto-errors")?;
    let mut child = Held::new(Process::prepare());
    let option = format!("--serve={}", tweto_protocol::VERSION);
    let stderr = (log::max_level() == log::LevelFilter::Off).then(|| errors.as_fd());
    child
        .start(&[settings.optimizer.as_ref(), option.as_ref()], theirs.as_fd(), stderr)
        .with_context(|| Absent(settings.optimizer.clone()))?;
    drop(theirs);

    let answer = serve(&wire, job, memory);
    let (status, said) = (child.end(), first_line(&mut errors));
    let cannot_load =
        status.map_or(said.contains(LOADER_ERROR), |it| it.code() == Some(CANNOT_LOAD));
    let is_late = |error: &io::Error| {
        error.kind() == ErrorKind::TimedOut
            || status.and_then(|it| it.signal()) == Some(libc::SIGXCPU)
    };
    match answer {
        Ok(Ok(compiled)) => Ok(compiled),
        Ok(Err(reason)) => Err(anyhow!(reason)).context("the optimiser failed"),
        Err(error) if is_late(&error) => bail!(
            "the optimiser passed its time limit of {} s (TWETO_TIME_LIMIT)",
            settings.time_limit.as_secs_f64()
        ),
        Err(_) if cannot_load => {
            let cause = anyhow!("it cannot be loaded{said}");
            Err(cause.context(Absent(settings.optimizer.clone())))
        }
        Err(error) => {
            let cause = status.map_or(error.to_string(), |status| status.to_string());
            bail!("the optimiser crashed ({cause}){said}")
        }
    }
}

type Answer = Result<(Manifest, Vec<u8>), String>;

fn serve(wire: &Wire, job: &Job, memory: &dyn Memory) -> io::Result<Answer> {
    wire.send(job)?;
    loop {
        match wire.receive()? {
            Message::Read(span) => {
                wire.send_bytes(&copy(span, |it| memory.read(span.start, it)))?
            }
            Message::ReadLive(span) => {
                wire.send_bytes(&copy(span, |bytes| memory.read_live(span.start, bytes)))?
            }
            Message::Locate(addresses) => wire.send(&memory.objects(&addresses))?,
            Message::Done(manifest) => return Ok(Ok((*manifest, wire.receive_bytes()?))),
            Message::Failed(reason) => return Ok(Err(reason)),
        }
    }
}

/// Empty if the bytes cannot be read.
fn copy(span: Span, read: impl FnOnce(&mut [u8]) -> bool) -> Vec<u8> {
    let is_sane = span.start <= span.end && span.size() <= MAX_FRAME;
    let mut bytes = vec![0; if is_sane { span.size() as usize } else { 0 }];
    if read(&mut bytes) { bytes } else { Vec::new() }
}

fn first_line(errors: &mut File) -> String {
    let mut text = Vec::new();
    let _ = errors.rewind().and_then(|()| errors.take(400).read_to_end(&mut text));
    let text = String::from_utf8_lossy(&text);
    text.lines().find(|line| !line.is_empty()).map(|line| format!(": {line}")).unwrap_or_default()
}
