//! Runs a test once, and records everything that it did.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::files;
use crate::suite::Test;

pub const EXECUTABLE: &str = "sim";
const POLL_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Native,
    /// With stderr sent to stdout, as in a golden log.
    NativeLog,
    Eager,
    /// Starts natively, and switches over at a point that follows from the test's name.
    Switching,
}

pub struct Run {
    /// The text of `status`, `stdout`, `stderr` and each `files/NAME`.
    pub outputs: BTreeMap<String, String>,
    pub report: Value,
}

/// Runs `folder/sim` and leaves what it did in `folder/label`. `None` means it ran out of time.
pub fn run(
    test: &Test,
    folder: &Path,
    label: &str,
    mode: Mode,
    time_limit: Duration,
) -> Result<Option<Run>> {
    // Every run sees the same paths.
    let (current, report) = (folder.join("current"), folder.join(format!("{label}.json")));
    let working_folder = current.join("files");
    fs::create_dir_all(&working_folder)?;
    test.copy_inputs(&working_folder)?;
    let stdout = File::create(current.join("stdout"))?;
    let stderr = match mode {
        Mode::NativeLog => stdout.try_clone()?,
        Mode::Native | Mode::Eager | Mode::Switching => File::create(current.join("stderr"))?,
    };
    let (setting, stress) = match mode {
        Mode::Native | Mode::NativeLog => ("off", "0".into()),
        // However short a test is, its first run then guides the compile of its second.
        Mode::Eager => ("eager", std::env::var_os("TWETO_STRESS").unwrap_or("guided".into())),
        Mode::Switching => ("auto", format!("switch={}", test.name.len()).into()),
    };
    let mut command = Command::new(folder.join(EXECUTABLE));
    command
        .current_dir(working_folder)
        .env_remove("TWETO_LOG")
        .env_remove("SC_COPYRIGHT_MESSAGE")
        .env_remove("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE")
        .env("SYSTEMC_REGRESSION", "1")
        .env("TWETO", setting)
        .env("TWETO_STRESS", stress)
        .env("TWETO_REPORT", &report)
        .env("TWETO_CACHE_DIR", folder.join("cache"))
        .stdout(stdout)
        .stderr(stderr);
    let status = with_time_limit(&mut command, time_limit)?;
    let kept = folder.join(label);
    fs::rename(current, &kept)?;
    let Some(status) = status else { return Ok(None) };
    fs::write(kept.join("status"), format!("{status}\n"))?;

    let mut outputs = BTreeMap::new();
    for file in files::list(&kept)? {
        outputs.insert(file.display().to_string(), without_date(files::read(&kept.join(file))?));
    }
    let report = match fs::read(report) {
        Ok(bytes) => serde_json::from_slice(&bytes).context("the report is not JSON")?,
        Err(_) => Value::Null,
    };
    Ok(Some(Run { outputs, report }))
}

pub fn with_time_limit(command: &mut Command, limit: Duration) -> Result<Option<ExitStatus>> {
    let child = command.stdin(Stdio::null()).spawn();
    let mut child = child.with_context(|| format!("cannot start {command:?}"))?;
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(POLL_INTERVAL);
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

/// Blanks the date in the header of a VCD or WIF file. A VCD file may open with comments.
fn without_date(mut text: String) -> String {
    let markers = [("$", "$date\n"), ("init ;\n", "ASCII WIF file produced on date:")];
    for (opening, marker) in markers {
        if text.starts_with(opening)
            && let Some(start) = text.find(marker).map(|position| position + marker.len())
            && let Some(length) = text[start..].find('\n')
        {
            text.replace_range(start..start + length, "");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::without_date;

    #[test]
    fn only_the_date_of_a_trace_is_blanked() {
        for (start, is_trace) in [("", true), ("$comment\nHello\n$end\n", true), ("log\n", false)] {
            let text = |date| format!("{start}$date\n{date}\n$end\n");
            assert_eq!(without_date(text("today")), text(if is_trace { "" } else { "today" }));
        }
    }
}
