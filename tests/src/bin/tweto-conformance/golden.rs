//! Whether a native run gives the result that the suite expects. This shows that a test was built
//! and run properly; the verdict on Tweto does not depend on it.

use anyhow::Result;

use crate::files;
use crate::run::Run;
use crate::suite::Test;

/// The date and the version, which a golden trace leaves out.
const TRACE_HEADER_LINES: usize = 7;

/// `run` has its stderr in its stdout. A test with a golden trace is judged by that alone.
pub fn matches(test: &Test, run: &Run) -> Result<bool> {
    let folder = test.folder.join("golden");
    let golden = files::list(&folder)?;
    let find = |extension| golden.iter().find(|file| files::has_extension(file, extension));
    if let Some(trace) = find("vcd").or_else(|| find("awif")) {
        let expected = files::read(&folder.join(trace))?;
        let actual = run.outputs.get(&format!("files/{}", trace.display()));
        let body_matches =
            |text: &String| text.lines().skip(TRACE_HEADER_LINES).eq(expected.lines());
        return Ok(actual.is_some_and(body_matches));
    }
    let Some(log) = find("log") else { return Ok(false) };
    Ok(log_lines(&files::read(&folder.join(log))?).eq(log_lines(&run.outputs["stdout"])))
}

/// The lines after the banner, without the source positions in reports.
fn log_lines(log: &str) -> impl Iterator<Item = &str> {
    log.lines()
        .skip_while(|line| !line.starts_with("SystemC Simulation"))
        .map(|line| if line.starts_with("In file: ") { "In file:" } else { line })
}
