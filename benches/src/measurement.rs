//! Times the builds of one workload against each other.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::report::Report;
use crate::simulation;

pub(crate) struct Programs {
    pub(crate) baseline: PathBuf,
    pub(crate) peer: PathBuf,
    pub(crate) tweto: PathBuf,
    pub(crate) fused: Option<PathBuf>,
}

/// Medians over all rounds. `peer`, `cold`, `warm` and `fused` are speed-ups over the baseline.
pub(crate) struct Measurement {
    pub(crate) workload: String,
    pub(crate) baseline_seconds: f64,
    pub(crate) peer: f64,
    /// Tweto's first run, which compiles.
    pub(crate) cold: f64,
    /// Its third, by which it has learnt what changes.
    pub(crate) warm: f64,
    pub(crate) fused: Option<f64>,
    pub(crate) report: Report,
}

/// Each round runs every build once and is compared within itself, so slow drift cancels out.
pub(crate) fn measure(
    workload: &str,
    programs: &Programs,
    scale: f64,
    runs: NonZeroUsize,
) -> Result<Measurement> {
    let rounds = (0..runs.get()).map(|_| round(workload, programs, scale));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    let middle = |figure: fn(&Measurement) -> f64| {
        median(rounds.iter().map(figure)).expect("there is at least one round")
    };
    Ok(Measurement {
        workload: workload.to_owned(),
        baseline_seconds: middle(|round| round.baseline_seconds),
        peer: middle(|round| round.peer),
        cold: middle(|round| round.cold),
        warm: middle(|round| round.warm),
        fused: median(rounds.iter().filter_map(|round| round.fused)),
        report: Report {
            compile_seconds: middle(|round| round.report.compile_seconds),
            compile_peak_bytes: middle(|round| round.report.compile_peak_bytes),
            optimized_call_sites: middle(|round| round.report.optimized_call_sites),
            total_call_sites: middle(|round| round.report.total_call_sites),
        },
    })
}

fn round(workload: &str, programs: &Programs, scale: f64) -> Result<Measurement> {
    // A new cache for each round makes Tweto's first run pay for compiling.
    let scratch = tempfile::tempdir()?;
    let (cache, report) = (scratch.path().join("cache"), scratch.path().join("report.json"));
    std::fs::create_dir(&cache)?;
    let run = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(scratch.path());
        command.env("TWETO", "eager").env("TWETO_CACHE_DIR", &cache).env("TWETO_REPORT", &report);
        simulation::run(&mut command, scale)
    };
    let baseline = run(&programs.baseline)?;
    let speedup = |program: &Path| {
        run(program)?
            .speedup_over(&baseline)
            .with_context(|| format!("cannot compare {} with g++", program.display()))
    };
    let cold = speedup(&programs.tweto)?;
    let compile = Report::read(&report)?;
    speedup(&programs.tweto)?;
    Ok(Measurement {
        workload: workload.to_owned(),
        baseline_seconds: baseline.seconds,
        peer: speedup(&programs.peer)?,
        cold,
        warm: speedup(&programs.tweto)?,
        fused: programs.fused.as_deref().map(speedup).transpose()?,
        report: compile,
    })
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn median_ignores_order_and_outliers() {
        assert_eq!(median([]), None);
        assert_eq!(median([5.0]), Some(5.0));
        assert_eq!(median([100.0, 1.0, 2.0]), Some(2.0));
        assert_eq!(median([4.0, 100.0, 1.0, 2.0]), Some(3.0));
    }
}
