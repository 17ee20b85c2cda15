//! Times the builds of one workload against each other.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::report::Report;
use crate::simulation;

/// Eager runs that leave the best code: one is observed, one learns what changes, and one compiles.
pub(crate) const FILLING_RUNS: usize = 3;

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
    /// With an empty cache, so the run compiles beside itself.
    pub(crate) cold: f64,
    /// With a cache that eager runs have filled.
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
    let scratch = tempfile::tempdir()?;
    let (filled, report_file) = (scratch.path().join("filled"), scratch.path().join("report.json"));
    let run = |program: &Path, mode: &str, cache: &Path| {
        let mut command = Command::new(program);
        command.current_dir(scratch.path()).env("TWETO_REPORT", &report_file);
        simulation::run(command.env("TWETO", mode).env("TWETO_CACHE_DIR", cache), scale)
    };
    let mut compiles = Vec::new();
    for _ in 0..FILLING_RUNS {
        run(&programs.tweto, "eager", &filled)?;
        compiles.push(Report::read(&report_file)?);
    }
    let report = compiles.into_iter().rfind(|report| report.compile_seconds > 0.0);

    let round = |_| {
        let baseline = run(&programs.baseline, "off", &filled)?;
        let speedup = |program: &Path, cache: &Path| {
            run(program, "auto", cache)?
                .speedup_over(&baseline)
                .with_context(|| format!("cannot compare {} with g++", program.display()))
        };
        let fused = programs.fused.as_deref().map(|it| speedup(it, &filled)).transpose()?;
        let cold = speedup(&programs.tweto, tempfile::tempdir()?.path())?;
        let (peer, warm) = (speedup(&programs.peer, &filled)?, speedup(&programs.tweto, &filled)?);
        Ok(([baseline.seconds, peer, cold, warm], fused))
    };
    let rounds = (0..runs.get()).map(round).collect::<Result<Vec<_>>>()?;
    let [baseline_seconds, peer, cold, warm] = std::array::from_fn(|figure| {
        median(rounds.iter().map(|round| round.0[figure])).expect("there is at least one round")
    });
    Ok(Measurement {
        workload: workload.to_owned(),
        baseline_seconds,
        peer,
        cold,
        warm,
        fused: median(rounds.iter().filter_map(|round| round.1)),
        report: report.context("no eager run compiled anything")?,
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
