//! Follows each indirect call through cloning and inlining, for the report.

use crate::llvm::{Function, Type, Value};
use crate::reason::Reason;
use std::collections::HashSet;
use tweto_protocol::report::{Site, SiteOutcome};

const SITE: &str = "tweto.site";
const SETTLED: &str = "tweto.settled";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SiteId(usize);

#[derive(Default)]
pub(crate) struct Sites {
    sites: Vec<Site>,
}

impl Sites {
    /// Numbers the indirect calls of a new clone.
    pub fn open(&mut self, clone: Function, name: &str) -> Vec<SiteId> {
        let calls = clone.calls().into_iter().filter(|call| call.is_indirect_call());
        let open = |call: Value| {
            call.set_node(SITE, &[Type::int(64).constant(self.sites.len() as u64)]);
            self.sites.push(Site {
                function: name.to_owned(),
                outcome: SiteOutcome::Left,
                targets: Vec::new(),
                reason: Some(Reason::UnknownTarget.to_string()),
            });
            SiteId(self.sites.len() - 1)
        };
        calls.map(open).collect()
    }

    pub fn resolve(&mut self, call: Value, outcome: SiteOutcome, target: String) {
        let Some(SiteId(index)) = id(call) else { return };
        let site = &mut self.sites[index];
        // Inlining makes several calls of one site, and the report gives the weaker outcome.
        if site.outcome != SiteOutcome::Guarded {
            site.outcome = outcome;
        }
        site.reason = None;
        if !site.targets.contains(&target) {
            site.targets.push(target);
        }
    }

    pub fn leave(&mut self, call: Value, reason: &Reason) {
        let site = id(call).map(|SiteId(index)| &mut self.sites[index]);
        if let Some(site) = site.filter(|site| site.outcome == SiteOutcome::Left) {
            site.reason = Some(reason.to_string());
        }
    }

    /// A site that was neither resolved nor is among the `remaining` lay in dead code.
    pub fn reportable(&self, id: SiteId, remaining: &HashSet<SiteId>) -> Option<&Site> {
        Some(&self.sites[id.0])
            .filter(|s| s.outcome != SiteOutcome::Left || remaining.contains(&id))
    }
}

/// The sites in `function` that are still indirect calls.
pub(crate) fn remaining(function: Function) -> impl Iterator<Item = SiteId> {
    function.calls().into_iter().filter(|call| call.is_indirect_call()).filter_map(id)
}

pub(crate) fn was_indirect(call: Value) -> bool {
    id(call).is_some()
}

fn id(call: Value) -> Option<SiteId> {
    Some(SiteId(call.metadata(SITE)?.operand(0).as_integer()? as usize))
}

/// Marks a call as final: a guard's fall-back, or one that is to stay native.
pub(crate) fn settle(call: Value) {
    call.set_node(SETTLED, &[]);
}

pub(crate) fn is_settled(call: Value) -> bool {
    call.metadata(SETTLED).is_some()
}
