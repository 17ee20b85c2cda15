//! The page's tables of calls.

use super::{breakable, function, meter, text};
use crate::findings::Call;
use crate::words;
use maud::{Markup, html};
use tweto_protocol::report::Profile;

/// Rows that show before the rest are folded away, and items that show in a cell.
const OPEN_ROWS: usize = 15;
const OPEN_ITEMS: usize = 3;
/// A folded cell has this many items at most. The JSON has them all.
const LISTED_ITEMS: usize = 50;

pub(super) fn sections(calls: &[Call], profile: Option<&Profile>) -> Markup {
    let (hindered, free): (Vec<_>, Vec<_>) = calls.iter().partition(|c| c.reason().is_some());
    let sections = [
        ("left", "Calls that were left or end in native code", hindered),
        ("optimized", "Optimized calls", free),
    ];
    html! {
        @for (id, title, calls) in sections.iter().filter(|section| !section.2.is_empty()) {
            @let (first, rest) = calls.split_at(calls.len().min(OPEN_ROWS));
            section #(id) {
                h2 { (title) " " small { (calls.len()) } }
                (table(first, profile))
                @if !rest.is_empty() {
                    details.rest { summary { (rest.len()) " more" } (table(rest, profile)) }
                }
            }
        }
    }
}

fn table(calls: &[&Call], profile: Option<&Profile>) -> Markup {
    html! {
        div.scroll { table.calls {
            thead { tr {
                @if profile.is_some() { th.time title="In the call and under it" { "Time" } }
                th { "Source" } th.process { "Process" } th.route { "Route" } th { "Calls" }
                th.outcome { "Outcome" }
            } }
            @for call in calls { (row(call, profile)) }
        } }
    }
}

fn row(call: &Call, profile: Option<&Profile>) -> Markup {
    let site = call.site;
    let route = |(start, ends): (&[String], Vec<&str>)| {
        html! {
            @for instance in start { code { (text(instance)) } " → " }
            @for (index, end) in ends.iter().enumerate() {
                @if index > 0 { span.dim { " | " } }
                code { (text(end)) }
            }
        }
    };
    let target = |(name, is_native)| {
        html! { (function(name)) @if is_native { " " b.tag.left { "native" } } }
    };
    let tone = if call.reason().is_some() { "left" } else { "good" };
    html! {
        tbody.call {
            tr {
                @if let Some(profile) = profile {
                    td { (meter(site.samples.unwrap_or(0), profile, tone)) }
                }
                td {
                    @if let Some(source) = &site.source {
                        code.place title=(text(&words::place(source))) {
                            (breakable(&words::short_place(source), "/"))
                        }
                    }
                    div.dim { (function(&site.function)) }
                }
                td { (list(call.processes.iter(), |name| html! { code { (text(name)) } })) }
                td.route {
                    (list(call.routes().into_iter(), route))
                    @if site.has_more_routes { div.dim { "and others" } }
                }
                td { (list(call.targets().into_iter(), target)) }
                td { b.tag.(tone) { (call.outcome()) } }
            }
            @if let Some(reason) = call.reason() {
                tr.why {
                    @if profile.is_some() { td {} }
                    td colspan="5" {
                        span.reason { (text(reason)) }
                        @if let Some(remedy) = &site.remedy {
                            ". " b { "Remedy: " } (text(remedy))
                        }
                        "."
                    }
                }
            }
        }
    }
}

pub(super) fn list<T>(
    mut items: impl ExactSizeIterator<Item = T>,
    show: impl Fn(T) -> Markup,
) -> Markup {
    html! {
        @for item in items.by_ref().take(OPEN_ITEMS) { div { (show(item)) } }
        @if items.len() > 0 {
            details {
                summary { (items.len()) " more" }
                @for item in items.by_ref().take(LISTED_ITEMS) { div { (show(item)) } }
                @if items.len() > 0 { div.dim { "and " (items.len()) " others" } }
            }
        }
    }
}
