//! Formats measurements as Markdown.

use std::num::NonZeroUsize;

use crate::measurement::Measurement;

const HEADER: &str = "\
| Workload | g++ -O2 (s) | Peer | Tweto, first run | Tweto, cached | Fused limit | Compile (s) \
| Optimiser peak (MB) | Call sites |
|---|--:|--:|--:|--:|--:|--:|--:|--:|
";

pub(crate) fn render(measurements: &[Measurement]) -> String {
    HEADER.to_owned() + &measurements.iter().map(row).collect::<String>()
}

fn row(measurement: &Measurement) -> String {
    let report = &measurement.report;
    format!(
        "| {} | {:.2} | {} | {} | {} | {} | {:.2} | {:.0} | {:.0}/{:.0} |\n",
        measurement.workload,
        measurement.baseline_seconds,
        speedup(measurement.peer),
        speedup(measurement.cold),
        speedup(measurement.warm),
        measurement.fused.map_or("-".to_owned(), speedup),
        report.compile_seconds,
        report.compile_peak_bytes / 1e6,
        report.optimized_call_sites,
        report.total_call_sites,
    )
}

pub(crate) fn caption(cpu: &str, scale: f64, runs: NonZeroUsize) -> String {
    let runs = if runs.get() == 1 { "1 run".to_owned() } else { format!("median of {runs} runs") };
    format!("Measured on {cpu} at scale {scale}, {runs}.")
}

/// Three significant figures, as timing noise swamps any more.
pub(crate) fn speedup(ratio: f64) -> String {
    let decimals = match ratio {
        ..10.0 => 2,
        10.0..100.0 => 1,
        _ => 0,
    };
    format!("{ratio:.decimals$}×")
}
