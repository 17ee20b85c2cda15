//! The report's calls and processes, arranged so that those which matter come first.

use crate::words;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tweto_protocol::report::{Process, Report, Site, SiteOutcome};

/// A call site, or a plain call to code without bitcode.
pub(crate) struct Call<'r> {
    pub site: &'r Site,
    pub processes: Vec<&'r str>,
    pub is_plain: bool,
}

impl<'r> Call<'r> {
    pub fn outcome(&self) -> &'static str {
        match self.site.outcome {
            _ if self.is_plain => "plain call",
            SiteOutcome::Direct => "direct",
            SiteOutcome::Guarded => "guarded",
            SiteOutcome::Left => "left",
        }
    }

    /// Why it is slower than it could be.
    pub fn reason(&self) -> Option<&'r str> {
        self.site.reason.as_deref().or(self.site.note.as_deref())
    }

    /// Each with whether it runs natively. Those come first.
    pub fn targets(&self) -> Vec<(&'r str, bool)> {
        let native: Vec<_> = self.site.native_targets.iter().map(|it| &*it.function).collect();
        let others = self.site.targets.iter().filter(|target| !native.contains(&target.as_str()));
        native.iter().map(|&name| (name, true)).chain(others.map(|name| (&**name, false))).collect()
    }

    /// Routes that differ only in their ends are joined: the common part, and those ends.
    pub fn routes(&self) -> Vec<(&'r [String], Vec<&'r str>)> {
        let mut joined: Vec<(&[String], Vec<&str>)> = Vec::new();
        for (end, start) in self.site.routes.iter().filter_map(|route| route.split_last()) {
            match joined.iter_mut().find(|(known, _)| *known == start) {
                Some((_, ends)) => ends.push(end),
                None => joined.push((start, vec![end])),
            }
        }
        joined
    }
}

/// By their time. Without a profile, those that end in native code come first, then those with some
/// other remedy, and then the rest of those that were left.
pub(crate) fn calls(report: &Report) -> Vec<Call<'_>> {
    let sites = list(report, &report.site_list, |process| &process.sites, false);
    let plain = list(report, &report.native_call_list, |process| &process.native_calls, true);
    let mut calls: Vec<_> = sites.into_iter().chain(plain).collect();
    calls.sort_by_key(|call| {
        let site = call.site;
        let harmless =
            [site.native_targets.is_empty(), site.remedy.is_none(), site.reason.is_none()];
        (Reverse(site.samples), harmless, call.is_plain)
    });
    calls
}

fn list<'r>(
    report: &'r Report,
    sites: &'r [Site],
    indices: fn(&Process) -> &Vec<usize>,
    is_plain: bool,
) -> Vec<Call<'r>> {
    let mut calls: Vec<_> =
        sites.iter().map(|site| Call { site, processes: Vec::new(), is_plain }).collect();
    for process in &report.process_list {
        for &index in indices(process) {
            calls.get_mut(index).into_iter().for_each(|call| call.processes.push(&process.name));
        }
    }
    calls
}

/// Everything that has one reason.
#[derive(Default)]
pub(crate) struct Cause<'r> {
    pub reason: &'r str,
    pub remedy: Option<&'r str>,
    pub processes: Vec<&'r str>,
    pub calls: Vec<&'r Call<'r>>,
}

impl Cause<'_> {
    /// Those of its costliest call. One call may be under another, so they do not add up.
    pub fn samples(&self) -> Option<u64> {
        self.calls.iter().filter_map(|call| call.site.samples).max()
    }

    /// The distinct lines of its calls, the costliest first.
    pub fn places(&self) -> Vec<String> {
        let mut seen = std::collections::BTreeSet::new();
        let sources = self.calls.iter().filter_map(|call| call.site.source.as_ref());
        sources.filter(|&source| seen.insert(source)).map(words::short_place).collect()
    }
}

pub(crate) fn causes<'r>(
    processes: &'r [Process],
    calls: impl IntoIterator<Item = &'r Call<'r>>,
) -> Vec<Cause<'r>> {
    fn cause<'m, 'r>(
        causes: &'m mut BTreeMap<&'r str, Cause<'r>>,
        reason: &'r str,
        remedy: &'r Option<String>,
    ) -> &'m mut Cause<'r> {
        let remedy = remedy.as_deref();
        causes.entry(reason).or_insert_with(|| Cause { reason, remedy, ..Cause::default() })
    }
    let mut causes = BTreeMap::new();
    for process in processes {
        if let Some(reason) = &process.reason {
            cause(&mut causes, reason, &process.remedy).processes.push(&process.name);
        }
    }
    for call in calls {
        if let Some(reason) = call.reason() {
            cause(&mut causes, reason, &call.site.remedy).calls.push(call);
        }
    }
    let mut causes: Vec<_> = causes.into_values().collect();
    causes.sort_by_key(|cause| {
        let count = cause.processes.len() + cause.calls.len();
        (Reverse(cause.samples().unwrap_or(0)), cause.remedy.is_none(), Reverse(count))
    });
    causes
}
