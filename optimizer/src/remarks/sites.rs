//! Follows each indirect call through cloning and inlining, for the report.
//!
//! Each also gets a column of its own in the line table, by which a profile finds the time that is
//! spent under it. So does a plain call to code of the user's that has no bitcode.

use super::obstacles::Obstacle;
use crate::analysis::values::Set;
use crate::llvm::{Function, Type, Value};
use crate::policy::reason::Reason;
use std::collections::{BTreeSet, HashSet};
use tweto_bridge::origin::{Origin, is_real_file};
use tweto_protocol::Address;
use tweto_protocol::report::{NativeTarget, Site, SiteOutcome, Source};

const SITE: &str = "tweto.site";
/// An attribute, since LLVM drops metadata when it rewrites a call.
const SETTLED: &str = "tweto-settled";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SiteId(usize);

/// The clone that holds a call.
#[derive(Clone)]
pub(crate) struct Holder {
    pub function: Function,
    pub name: String,
    pub symbol: String,
}

pub(crate) struct Record {
    pub site: Site,
    pub holder: Function,
    /// The objects that it may call.
    pub receivers: BTreeSet<Address>,
    /// It was a direct call all along, and so does not count as a call site.
    pub is_plain: bool,
    has_users_line: bool,
}

/// A call from one clone to another that has sites, whether or not it was then inlined.
pub(crate) struct Link {
    pub caller: Function,
    pub site: Option<SiteId>,
    pub receivers: Vec<Address>,
    pub callee: Function,
}

#[derive(Default)]
pub(crate) struct Sites {
    records: Vec<Record>,
}

impl Sites {
    /// Numbers the indirect calls of a new clone.
    pub fn open(&mut self, holder: &Holder) -> Vec<SiteId> {
        let calls = holder.function.calls().into_iter().filter(|call| call.is_indirect_call());
        let open = |call: Value| {
            let id = self.add(holder, call, SiteOutcome::Left);
            call.set_node(SITE, &[Type::int(64).constant(id.0 as u64)]);
            self.leave(call, (&Reason::UnknownTarget).into());
            id
        };
        calls.map(open).collect()
    }

    /// Numbers a direct call to `target`, unless it has a number.
    pub fn open_plain(&mut self, holder: &Holder, call: Value, target: &str) -> Option<SiteId> {
        (call.column() == 0).then_some(())?;
        let id = self.add(holder, call, SiteOutcome::Direct);
        self.records[id.0].site.targets.push(target.into());
        Some(id)
    }

    fn add(&mut self, holder: &Holder, call: Value, outcome: SiteOutcome) -> SiteId {
        let (users, mark) = (users_line(call), self.records.len() as u32 + 1);
        let has_users_line = users.is_some();
        let source = users.or_else(|| lines(call).next());
        call.set_column(mark);
        let (function, symbol) = (holder.name.clone(), holder.symbol.clone());
        self.records.push(Record {
            site: Site { function, symbol, outcome, source, mark, ..Site::default() },
            holder: holder.function,
            receivers: BTreeSet::new(),
            is_plain: outcome == SiteOutcome::Direct,
            has_users_line,
        });
        SiteId(self.records.len() - 1)
    }

    pub fn resolve(&mut self, call: Value, outcome: SiteOutcome, target: String) {
        let Some(SiteId(index)) = id(call) else { return };
        let site = &mut self.records[index].site;
        if site.outcome == SiteOutcome::Left {
            (site.reason, site.remedy) = (None, None);
            site.native_targets.clear();
        }
        // Inlining makes several calls of one site, and the report gives the weaker outcome.
        if site.outcome != SiteOutcome::Guarded {
            site.outcome = outcome;
        }
        if !site.targets.contains(&target) {
            site.targets.push(target);
        }
    }

    pub fn leave(&mut self, call: Value, Obstacle { reason, remedy }: Obstacle) {
        let site = id(call).map(|SiteId(index)| &mut self.records[index].site);
        if let Some(site) = site.filter(|site| site.outcome == SiteOutcome::Left) {
            (site.reason, site.remedy) = (Some(reason), remedy);
        }
    }

    /// Records that `target` runs natively when this site calls it.
    pub fn hinder(&mut self, id: SiteId, target: NativeTarget, obstacle: Obstacle) {
        let site = &mut self.records[id.0].site;
        if !site.native_targets.contains(&target) {
            site.native_targets.push(target);
        }
        if site.outcome != SiteOutcome::Left && site.remedy.is_none() {
            (site.note, site.remedy) = (Some(obstacle.reason), obstacle.remedy);
        }
    }

    pub fn add_receivers(&mut self, call: Value, receivers: &Set) {
        if let Some(SiteId(index)) = id(call) {
            self.records[index].receivers.extend(receivers.words.iter().map(|word| word.address()));
        }
    }

    /// Sites in SystemC's headers take the line of the user's `call` that leads to them.
    pub fn lend_line(&mut self, call: Value, inner: &BTreeSet<SiteId>) {
        let mut line = None;
        for &SiteId(index) in inner {
            let record = &mut self.records[index];
            if !record.has_users_line {
                let Some(line) = line.get_or_insert_with(|| users_line(call)) else { return };
                (record.site.source, record.has_users_line) = (Some(line.clone()), true);
            }
        }
    }

    pub fn record(&self, id: SiteId) -> &Record {
        &self.records[id.0]
    }

    /// A site that was neither resolved nor is among the `remaining` lay in dead code.
    pub fn reportable(&self, id: SiteId, remaining: &HashSet<SiteId>) -> Option<&Record> {
        Some(self.record(id))
            .filter(|record| record.site.outcome != SiteOutcome::Left || remaining.contains(&id))
    }
}

fn lines(call: Value) -> impl Iterator<Item = Source> {
    let known = call.lines().filter(move |line| line.number != 0 && is_real_file(&line.file));
    known.map(|line| Source { file: line.file.trim_start_matches("./").into(), line: line.number })
}

fn users_line(call: Value) -> Option<Source> {
    lines(call).find(|source| Origin::of_file(&source.file).is_none())
}

/// The sites in `function` that are still indirect calls.
pub(crate) fn remaining(function: Function) -> impl Iterator<Item = SiteId> {
    function.calls().into_iter().filter(|call| call.is_indirect_call()).filter_map(id)
}

pub(crate) fn was_indirect(call: Value) -> bool {
    call.metadata(SITE).is_some()
}

/// A call that inlining turns into an invoke loses its metadata, and keeps its column.
pub(crate) fn id(call: Value) -> Option<SiteId> {
    let number = call.metadata(SITE).and_then(|node| node.operand(0).as_integer());
    let number = number.or_else(|| Some(call.column().checked_sub(1)?.into()));
    number.map(|number| SiteId(number as usize))
}

/// Marks a call as final: a guard's fall-back, or one that is to stay native.
pub(crate) fn settle(call: Value) {
    call.call_set(SETTLED, "");
}

pub(crate) fn is_settled(call: Value) -> bool {
    call.call_setting(SETTLED).is_some()
}
