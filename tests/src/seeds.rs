//! Which seeds a random test runs.

use std::env;
use std::ops::Range;

use anyhow::{Context, Result};

/// The seeds that `TWETO_TEST_SEEDS` names, or else `default`.
pub fn chosen_seeds(default: Range<u64>) -> Result<Range<u64>> {
    let Ok(text) = env::var("TWETO_TEST_SEEDS") else { return Ok(default) };
    parse(&text).with_context(|| {
        format!("TWETO_TEST_SEEDS={text} names no seed: write a range such as 0..100, or one")
    })
}

fn parse(text: &str) -> Option<Range<u64>> {
    let seeds = match text.split_once("..") {
        Some((start, end)) => start.parse().ok()?..end.parse().ok()?,
        None => text.parse().ok().map(|seed: u64| seed..seed.saturating_add(1))?,
    };
    (!seeds.is_empty()).then_some(seeds)
}
