//! The whole report as text, as `tweto report` prints it.

use crate::findings::{self, Call};
use crate::{summary, words};
use tweto_protocol::report::Report;

/// Of the processes that share a call or a reason, this many are named.
const NAMED: usize = 8;

pub fn render(report: &Report) -> String {
    let mut lines = summary::lines(report);
    let mut section = |title: &str, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), title.into()].into_iter().chain(body));
        }
    };
    section("Warnings", report.warnings.iter().map(|warning| format!("  {warning}")).collect());
    section("Hottest functions", functions(report));
    section("Native processes", processes(report));
    let calls = findings::calls(report);
    let (hindered, free): (Vec<_>, Vec<_>) = calls.iter().partition(|c| c.reason().is_some());
    for (title, calls) in
        [("Calls that were left or end in native code", hindered), ("Optimized calls", free)]
    {
        section(title, calls.into_iter().flat_map(|call| describe(call, report)).collect());
    }
    words::lines(&lines)
}

fn field(name: &str, value: &str) -> String {
    format!("    {name:<9}{value}")
}

fn functions(report: &Report) -> Vec<String> {
    let Some(profile) = &report.profile else { return Vec::new() };
    let lines = profile.functions.iter().map(|function| {
        let (share, part) = (words::percent(function.samples, profile), function.part);
        format!("{share:>6}  {:<17}{}", words::part_name(part), words::short(&function.name))
    });
    lines.collect()
}

fn processes(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in findings::causes(&report.process_list, []) {
        lines.push(format!("  {}", words::some_of(&cause.processes, NAMED)));
        lines.push(field("reason", cause.reason));
        lines.extend(cause.remedy.map(|remedy| field("remedy", remedy)));
    }
    lines
}

fn describe(call: &Call, report: &Report) -> Vec<String> {
    let (site, function) = (call.site, words::short(&call.site.function));
    let place = site.source.as_ref().map_or(function.clone(), words::place);
    let time = site.samples.zip(report.profile.as_ref().filter(|profile| profile.samples > 0));
    let time = time.map(|(samples, all)| format!(", {} of the time", words::percent(samples, all)));
    let mut lines = vec![format!("  {place}: {}{}", call.outcome(), time.unwrap_or_default())];
    lines.push(field("process", &words::some_of(&call.processes, NAMED)));
    for (start, ends) in call.routes() {
        let start: String = start.iter().map(|instance| format!("{instance} -> ")).collect();
        lines.push(field("route", &(start + &ends.join(" | "))));
    }
    lines.extend(site.has_more_routes.then(|| field("route", "and others")));
    lines.extend(site.source.as_ref().map(|_| field("in", &function)));
    lines.extend(call.targets().into_iter().map(|(target, is_native)| {
        field("calls", &(words::short(target) + if is_native { " (native)" } else { "" }))
    }));
    lines.extend(call.reason().map(|reason| field("reason", reason)));
    lines.extend(site.remedy.as_ref().map(|remedy| field("remedy", remedy)));
    lines
}
