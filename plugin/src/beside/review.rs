//! Notices when a run that has switched over no longer fits its code.
//!
//! Another compile sends the run back to native code for some seconds, so the change must be large,
//! and must last.

use super::mailbox::{Line, Request};
use anyhow::Result;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(500);
const SHORTEST_CHANGE: Duration = Duration::from_secs(1);
/// The share of the time that must go to native blocks which were rare.
const NATIVE_SHARE: f64 = 1.0 / 3.0;
/// Instructions that failed checks must keep out of watched code in one period: about an eighth of it.
const SHUT_OUT: u64 = 250_000_000;

/// `pace` is how many blocks native code runs in a second. A change counts once it has lasted as
/// long as the last compile, which took `cost`. Fails once the simulation has ended.
pub(super) fn wait_for_a_change(pace: f64, cost: Duration, line: &Line) -> Result<()> {
    let (mut before, mut in_a_row) = (line.ask(Request::Review)?, 0);
    while PERIOD * in_a_row < cost.max(SHORTEST_CHANGE) {
        std::thread::sleep(PERIOD);
        let now = line.ask(Request::Review)?;
        let (blocks, shut_out) = (now.0.saturating_sub(before.0), now.1.saturating_sub(before.1));
        log::debug!(
            "review: {blocks} rare blocks at {pace:.0} a second; {shut_out} instructions shut out"
        );
        let has_moved = blocks as f64 >= NATIVE_SHARE * pace * PERIOD.as_secs_f64();
        in_a_row = if has_moved || shut_out >= SHUT_OUT { in_a_row + 1 } else { 0 };
        before = now;
    }
    Ok(())
}
