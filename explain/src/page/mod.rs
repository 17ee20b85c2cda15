//! The report as one web page, with no script and nothing to fetch. `maud` escapes all text.

mod calls;
mod graph;
mod outline;

use crate::findings::{self, Cause};
use crate::summary;
use crate::words::{self, printable as text};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use outline::Outline;
use std::path::Path;
use tweto_protocol::report::{Part, Profile, Report, Tally};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const SHOWN_FUNCTIONS: usize = 10;

pub fn render(report: &Report) -> String {
    let name = Path::new(&report.program).file_name().unwrap_or_default().to_string_lossy();
    let name = if name.is_empty() { "Simulation".into() } else { text(&name) };
    let calls = findings::calls(report);
    let sampled = report.profile.as_ref().filter(|profile| profile.samples > 0);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (name) " · Tweto report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main {
                header { p.dim { "Tweto pass report" } h1 title=(text(&report.program)) { (name) } }
                (figures(report))
                @for warning in &report.warnings { p.warning { (text(warning)) } }
                (time(report.profile.as_ref()))
                (advice(&findings::causes(&report.process_list, &calls), sampled))
                (platform(report))
                (calls::sections(&calls, sampled))
            } }
        }
    };
    page.into_string()
}

fn figures(report: &Report) -> Markup {
    let tally = |Tally { optimized, total }| format!("{optimized}/{total} optimized");
    let (watch, design) = (&report.watch, report.design);
    let mut figures = vec![
        ("Processes", tally(report.processes)),
        ("Call sites", tally(report.call_sites)),
        ("Scheduler", summary::scheduler(report)),
        ("Watched", format!("{} words, {} failed checks", watch.words, watch.failed_checks)),
        ("Compile", summary::compile(report)),
        ("Design", words::counted(design.modules, "module", "modules")),
    ];
    if report.spawned.total > 0 {
        figures.insert(1, ("Spawned", tally(report.spawned)));
    }
    if let Some(profile) = report.profile.as_ref().filter(|profile| profile.with_bitcode > 0) {
        figures.insert(
            0,
            (
                "Specialised",
                format!("{} of the time", words::percent(profile.specialised, profile)),
            ),
        );
    }
    html! {
        dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (text(&value)) } } } }
    }
}

fn time(profile: Option<&Profile>) -> Markup {
    html! {
        section #time {
            h2 {
                "Where the time went "
                @if let Some(profile) = profile { small { (words::extent(profile)) } }
            }
            @match profile {
                Some(profile) if profile.samples > 0 => (split(profile)),
                Some(_) => p.dim { "The run was too short to sample." },
                None => p.dim {
                    "Use " code { "tweto run --profile" }
                    " to see this, and to put the calls that matter first."
                },
            }
        }
    }
}

fn split(profile: &Profile) -> Markup {
    let parts = words::parts(profile);
    html! {
        div.split aria-hidden="true" {
            @for (part, samples) in parts.iter().filter(|part| part.1 > 0) {
                div.(class(*part)) style=(format!("flex:{samples}")) {}
            }
        }
        div.columns {
            table.parts {
                @for (part, samples) in parts {
                    tr {
                        th { i.key.(class(part)) {} (words::part_name(part)) }
                        td.number { (words::percent(samples, profile)) }
                        td.dim { (meaning(part)) }
                    }
                }
                @for library in &profile.libraries {
                    tr.library {
                        td { code { (text(&library.name)) } }
                        td.number { (words::percent(library.samples, profile)) }
                        td.dim {
                            (text(library.remedy.as_deref().unwrap_or("called by the model")))
                        }
                    }
                }
                @for (topic, samples) in words::topics(profile) {
                    tr {
                        th { (topic) }
                        td.number { (words::percent(samples, profile)) }
                        td.dim { "within the parts above" }
                    }
                }
            }
            table.functions {
                @for it in profile.functions.iter().take(SHOWN_FUNCTIONS) {
                    tr {
                        td.time { (meter(it.samples, profile, class(it.part))) }
                        td { (function(&it.name)) }
                    }
                }
            }
        }
    }
}

fn class(part: Part) -> &'static str {
    if part == Part::WithoutBitcode { "left" } else { words::part_name(part) }
}

fn meaning(part: Part) -> &'static str {
    match part {
        Part::Model => "your own code",
        Part::Transport => "sockets, ports, payloads and sc_time",
        Part::Scheduler => "waits, events, channels and the rest of the kernel",
        Part::WithoutBitcode => "code that Tweto cannot compile again",
    }
}

fn advice(causes: &[Cause], profile: Option<&Profile>) -> Markup {
    html! {
        section #advice {
            h2 { "What holds it back" }
            @if causes.is_empty() { p.dim { "No process and no call site was left." } }
            @for cause in causes {
                div.cause.fixable[cause.remedy.is_some()] {
                    p.reason { (text(cause.reason)) }
                    @if let Some(it) = cause.remedy { p { b { "Remedy: " } (text(it)) "." } }
                    @if !cause.processes.is_empty() {
                        @let count = cause.processes.len();
                        p.dim {
                            (words::counted(count, "native process", "native processes"))
                            ": " code { (text(&words::some_of(&cause.processes, 5))) }
                        }
                    }
                    @if !cause.calls.is_empty() {
                        @let places = cause.places();
                        p.dim {
                            a href="#left" { (words::counted(cause.calls.len(), "call", "calls")) }
                            @if let Some((samples, profile)) = cause.samples().zip(profile) {
                                @if cause.calls.len() > 1 { ", the costliest" }
                                " with " (words::percent(samples, profile)) " of the time"
                            }
                            @if !places.is_empty() {
                                ": " code { (text(&words::some_of(&places, 3))) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn platform(report: &Report) -> Markup {
    let outline = Outline::of(report);
    html! {
        section #platform {
            h2 { "Platform" }
            @if outline.items.is_empty() {
                p.dim { "This report has no graph." }
            } @else {
                div.scroll.drawing { (graph::draw(&outline)) }
                p.legend.dim {
                    span { i.key.good {} "optimized processes" }
                    span { i.key.left {} "a native process, or no bitcode" }
                    span { i.line {} "socket" }
                    span { i.line.port {} "port" }
                }
                @if !outline.notes.is_empty() { p.dim { (outline.notes.join(" ")) } }
            }
        }
    }
}

fn function(name: &str) -> Markup {
    html! { code title=(text(name)) { (breakable(&words::short(name), "::")) } }
}

/// A line may break after each `joint`.
fn breakable(name: &str, joint: &str) -> Markup {
    html! { @for piece in text(name).split_inclusive(joint) { (piece) wbr; } }
}

fn meter(samples: u64, profile: &Profile, class: &str) -> Markup {
    let width = format!("width:{:.1}%", words::share(samples, profile));
    html! {
        div.meter {
            span.number { (words::percent(samples, profile)) }
            div { div.(class) style=(width) {} }
        }
    }
}
