//! Reads the figures that the table needs from Tweto's JSON report.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

pub(crate) struct Report {
    pub(crate) compile_seconds: f64,
    pub(crate) compile_peak_bytes: f64,
    pub(crate) optimized_call_sites: f64,
    pub(crate) total_call_sites: f64,
}

impl Report {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .context("Tweto wrote no report: run the program with TWETO_LOG=debug to see why")?;
        let json: Value = serde_json::from_str(&text).context("Tweto's report is not JSON")?;
        let number = |pointer| {
            let value = json.pointer(pointer).and_then(Value::as_f64);
            value.with_context(|| format!("Tweto's report has no number at {pointer}: {json}"))
        };
        Ok(Self {
            compile_seconds: number("/compile_seconds")?,
            compile_peak_bytes: number("/compile_peak_bytes")?,
            optimized_call_sites: number("/call_sites/optimized")?,
            total_call_sites: number("/call_sites/total")?,
        })
    }
}
