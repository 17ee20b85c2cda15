//! Times one run of a simulation, and compares it with the baseline's.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::command;

/// A miscompiled simulation may never end.
const TIME_LIMIT_SECONDS: u32 = 600;

pub(crate) struct Run {
    pub(crate) stdout: Vec<u8>,
    pub(crate) status: ExitStatus,
    /// Wall time of the whole process, so start-up and any compiling count.
    pub(crate) seconds: f64,
}

/// Runs a workload at `scale`. Its standard error reaches the terminal.
pub(crate) fn run(command: &mut Command, scale: f64) -> Result<Run> {
    time(command.arg(scale.to_string()).stderr(Stdio::inherit()))
}

pub(crate) fn time(command: &mut Command) -> Result<Run> {
    command.env("SC_COPYRIGHT_MESSAGE", "DISABLE").stdin(Stdio::null());
    // An alarm outlives `exec`, so the limit needs no polling that would blur the timing.
    // SAFETY: `alarm` is async-signal-safe and touches no memory.
    unsafe {
        command.pre_exec(|| {
            libc::alarm(TIME_LIMIT_SECONDS);
            Ok(())
        });
    }
    let name = command::display(command);
    let started = Instant::now();
    let output = command.output().with_context(|| format!("cannot start `{name}`"))?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(
        output.status.signal() != Some(libc::SIGALRM),
        "`{name}` is still running after {TIME_LIMIT_SECONDS} s: try a smaller --scale"
    );
    Ok(Run { stdout: output.stdout, status: output.status, seconds })
}

impl Run {
    /// How many times faster than `baseline` this run is, provided that it did the same work.
    pub(crate) fn speedup_over(&self, baseline: &Run) -> Result<f64> {
        ensure!(baseline.status.success(), "the g++ build failed ({})", baseline.status);
        ensure!(self.status == baseline.status, "it failed ({}) where g++ did not", self.status);
        if self.stdout != baseline.stdout {
            bail!(
                "it printed {:?} where g++ printed {:?}",
                String::from_utf8_lossy(&self.stdout),
                String::from_utf8_lossy(&baseline.stdout)
            );
        }
        Ok(baseline.seconds / self.seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ended(stdout: &str, code: i32, seconds: f64) -> Run {
        Run { stdout: stdout.into(), status: ExitStatus::from_raw(code << 8), seconds }
    }

    #[test]
    fn only_equal_successful_runs_have_a_speedup() {
        let baseline = ended("sum 7", 0, 6.0);
        assert_eq!(ended("sum 7", 0, 2.0).speedup_over(&baseline).ok(), Some(3.0));
        assert!(ended("sum 8", 0, 2.0).speedup_over(&baseline).is_err());
        assert!(ended("sum 7", 1, 2.0).speedup_over(&baseline).is_err());
        assert!(ended("", 1, 2.0).speedup_over(&ended("", 1, 6.0)).is_err());
    }
}
