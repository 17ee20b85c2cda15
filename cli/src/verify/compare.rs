//! Compares two runs.

use super::lines::{Lines, excerpt};
use super::runner::Run;
use anyhow::{Context, Result};
use regex_lite::Regex;
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use tweto_protocol::report::End;

const UNRECORDED: &str = "not recorded, because the program did not exit normally";

pub struct Comparer {
    pub files: Vec<PathBuf>,
    pub ignored: Vec<Regex>,
}

pub struct Comparison {
    runs: [String; 2],
    aspects: Vec<(String, Verdict)>,
}

enum Verdict {
    /// With what both have.
    Same(String),
    Differs {
        place: String,
        sides: [String; 2],
    },
}

impl Comparer {
    pub fn compare(&self, first: &Run, second: &Run) -> Result<Comparison> {
        let runs = [first, second];
        let ends = runs.map(|run| run.report.as_ref().and_then(|report| report.end));
        let of_end = |show: fn(End) -> String| ends.map(|end| end.map_or(UNRECORDED.into(), show));
        let mut aspects = vec![
            ("standard output".into(), self.texts(runs.map(Run::stdout), [None, None])?),
            ("standard error".into(), self.texts(runs.map(Run::stderr), runs.map(own_line))?),
            ("exit status".into(), values(runs.map(|run| run.ending.clone()))),
        ];
        // Another compiler's build writes no report.
        if !runs.iter().any(|run| run.is_other_build && run.report.is_none()) {
            aspects.push(("end time".into(), values(of_end(time))));
            aspects.push(("delta count".into(), values(of_end(|end| end.delta_count.to_string()))));
        }
        for (index, name) in self.files.iter().enumerate() {
            let paths = runs.map(|run| run.file(index));
            let verdict = match paths.each_ref().map(|path| path.exists()) {
                [true, true] => self.texts(paths, [None, None])?,
                found => values(found.map(|is| if is { "written" } else { "not written" }.into())),
            };
            aspects.push((name.display().to_string(), verdict));
        }
        Ok(Comparison { runs: runs.map(|run| run.name.clone()), aspects })
    }

    fn texts(&self, paths: [PathBuf; 2], own_lines: [Option<String>; 2]) -> Result<Verdict> {
        let open = |path: &Path, own_line| {
            let file = File::open(path).with_context(|| format!("cannot read {}", path.display()));
            file.map(|file| Lines::new(file, &self.ignored, own_line))
        };
        let [first, second] = own_lines;
        let mut sides = [open(&paths[0], first)?, open(&paths[1], second)?];
        let (mut count, mut offset) = (0u64, 0);
        loop {
            sides.iter_mut().try_for_each(Lines::advance)?;
            let [first, second] = &sides;
            if first.text != second.text {
                return Ok(difference(&sides, offset));
            }
            if first.text.is_empty() {
                let lines = count + u64::from(offset > 0);
                let mut summary = format!("{lines} line{}", if lines == 1 { "" } else { "s" });
                if first.ignored_count > 0 {
                    summary += &format!(", and {} ignored", first.ignored_count);
                }
                return Ok(Verdict::Same(summary));
            }
            (count, offset) = match first.text.ends_with(b"\n") {
                true => (count + 1, 0),
                false => (count, offset + first.text.len()),
            };
        }
    }
}

/// `offset` is the length of the line's earlier pieces.
fn difference(sides: &[Lines; 2], offset: usize) -> Verdict {
    let [first, second] = sides.each_ref().map(|side| &side.text[..]);
    let column = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let show = |text: &[u8]| match text.strip_suffix(b"\n") {
        Some(line) if line.len() > column => excerpt(line, column),
        _ if text.is_empty() => "(it has ended)".into(),
        _ => excerpt(text, column),
    };
    let place = format!(" at line {}, column {}", sides[0].number, offset + column + 1);
    Verdict::Differs { place, sides: [first, second].map(show) }
}

fn values([first, second]: [String; 2]) -> Verdict {
    if first == second {
        return Verdict::Same(first);
    }
    Verdict::Differs { place: String::new(), sides: [first, second] }
}

/// The plugin prints all its warnings as one line.
fn own_line(run: &Run) -> Option<String> {
    let warnings = &run.report.as_ref().filter(|report| !report.warnings.is_empty())?.warnings;
    Some(format!("tweto: {}\n", warnings.join("; ").replace(['\n', '\r'], " ")))
}

/// Exact, in the largest unit that divides it.
fn time(End { ticks, tick_seconds, .. }: End) -> String {
    const UNITS: [&str; 9] = ["ys", "zs", "as", "fs", "ps", "ns", "us", "ms", "s"];
    let zeros = (tick_seconds.log10().round() + 24.0).clamp(0.0, 48.0) as usize;
    let digits = format!("{ticks}{}", "0".repeat(zeros));
    let trailing = digits.len() - digits.trim_end_matches('0').len();
    let unit = (trailing / 3).min(UNITS.len() - 1);
    match ticks {
        0 => "0 s".into(),
        _ => format!("{} {}", &digits[..digits.len() - 3 * unit], UNITS[unit]),
    }
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.aspects.iter().all(|(_, verdict)| matches!(verdict, Verdict::Same(_)))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = self.aspects.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, verdict) in &self.aspects {
            match verdict {
                Verdict::Same(both) if both == UNRECORDED => {
                    writeln!(out, "{name:width$}  {both}")?
                }
                Verdict::Same(both) => writeln!(out, "{name:width$}  same: {both}")?,
                Verdict::Differs { place, sides } => {
                    writeln!(out, "{name:width$}  DIFFERS{place}")?;
                    for (run, side) in self.runs.iter().zip(sides) {
                        writeln!(out, "    {run:<8} | {side}")?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_loses_no_digit() {
        let show = |ticks, tick_seconds| time(End { ticks, tick_seconds, delta_count: 0 });
        assert_eq!(show(10_000_000, 1e-12), "10 us");
        assert_eq!(show(u64::MAX, 1e-15), "18446744073709551615 fs");
        assert_eq!(show(15, 1e-8), "150 ns");
        assert_eq!(show(2000, 1.0), "2000 s");
        assert_eq!(show(0, 1e-12), "0 s");
    }
}
