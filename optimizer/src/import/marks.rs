//! What a call carries with it of the observed run, through every copy and into every caller.

use crate::llvm::{Function, Value};
use tweto_protocol::Address;

const COUNT: &str = "tweto-count";
const SITE: &str = "tweto-site";
const RECEIVERS: &str = "tweto-receivers";

/// The unit of an indirect call or a `dynamic_cast`, and the index of its counter there.
pub(crate) type ProbedSite = (usize, u32);

/// How often the call ran in this context. Absent if its function was not observed.
pub(crate) fn count(call: Value) -> Option<f64> {
    call.call_setting(COUNT)?.parse().ok()
}

pub(crate) fn set_count(call: Value, count: f64) {
    call.call_set(COUNT, &(count as f32).to_string());
}

/// For a copy that serves only this `share` of the calls of its function.
pub(crate) fn scale_counts(function: Function, share: f64) {
    for call in function.calls() {
        count(call).into_iter().for_each(|count| set_count(call, count * share));
    }
}

pub(crate) fn site(call: Value) -> Option<ProbedSite> {
    let text = call.call_setting(SITE)?;
    let (unit, index) = text.split_once(' ')?;
    Some((unit.parse().ok()?, index.parse().ok()?))
}

pub(super) fn set_site(call: Value, (unit, index): ProbedSite) {
    call.call_set(SITE, &format!("{unit} {index}"));
}

pub(super) fn take_site(call: Value) -> Option<ProbedSite> {
    site(call).inspect(|_| call.call_unset(SITE))
}

/// The objects that the call was seen to be made on.
pub(crate) fn receivers(call: Value) -> Vec<Address> {
    let text = call.call_setting(RECEIVERS).unwrap_or_default();
    text.split(' ').filter_map(|word| word.parse().ok().map(Address)).collect()
}

pub(crate) fn set_receivers(call: Value, receivers: &[Address]) {
    let words: Vec<_> = receivers.iter().map(|address| address.0.to_string()).collect();
    call.call_set(RECEIVERS, &words.join(" "));
}
