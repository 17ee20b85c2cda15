//! The pass report as `tweto run` prints it.

use crate::findings::{self, Cause};
use crate::words;
use std::collections::HashSet;
use tweto_protocol::report::{Cache, Profile, Report, SiteOutcome, Tally, Translation};

/// Each list has this many lines at most.
/// In per cent. What holds back the rest is then not worth a line.
const WELL_TRANSLATED: u64 = 95;
const LISTED: usize = 4;

pub fn render(report: &Report) -> String {
    words::lines(&lines(report))
}

/// Whether the full report has anything to add that the user can act on.
pub fn has_more(report: &Report) -> bool {
    let mut calls = report.site_list.iter().chain(&report.native_call_list);
    report.profile.is_some() || calls.any(|call| call.remedy.is_some())
}

pub(crate) fn lines(report: &Report) -> Vec<String> {
    let count = |outcome| report.site_list.iter().filter(|site| site.outcome == outcome).count();
    let (processes, sites, calls) = (report.processes, report.call_sites, findings::calls(report));
    let mut summary = Summary::default();
    summary.add("Tweto pass report".into());
    // A report from an older version has no such figure.
    if let Some(profile) = report.profile.as_ref().filter(|profile| profile.with_bitcode > 0) {
        summary.add(format!("  specialised {}", words::specialised(profile)));
    }
    summary.add(format!("  processes   {}/{} optimized", processes.optimized, processes.total));
    summary.add_causes("native", findings::causes(&report.process_list, []));
    if let Tally { optimized, total: total @ 1.. } = report.spawned {
        summary.add(format!("  spawned     {optimized}/{total} optimized"));
    }
    if report.later_contexts > 0 {
        let (optimized, total) = (report.later_contexts_optimized, report.later_contexts);
        summary.add(format!("  contexts    {optimized}/{total} after the first optimized"));
    }
    summary.add(format!(
        "  call sites  {}/{} optimized ({} direct, {} guarded)",
        sites.optimized,
        sites.total,
        count(SiteOutcome::Direct),
        count(SiteOutcome::Guarded)
    ));
    let (left, others): (Vec<_>, _) = calls.iter().partition(|call| call.site.reason.is_some());
    summary.add_causes("left", findings::causes(&[], left));
    summary.add_causes("into native code", findings::causes(&[], others));
    summary.add(format!("  scheduler   {}", scheduler(report)));
    for item in &report.turned_off {
        summary.add(format!("  turned off  {}: {}", item.optimization, item.reason));
    }
    let watch = &report.watch;
    summary
        .add(format!("  watched     {} words, {} failed checks", watch.words, watch.failed_checks));
    for watch in watch.list.iter().filter(|watch| watch.failed_checks > 0) {
        let (count, processes) = (watch.changed_words, words::some_of(&watch.processes, LISTED));
        summary.add(format!("{count:>15} changed under {} ({processes})", watch.function));
    }
    report.translations.iter().for_each(|it| summary.lines.extend(translation(it)));
    summary.add(format!("  compile     {}", compile(report)));
    summary.lines.extend(guidance(report).map(|text| format!("  guided by   {text}")));
    report.profile.iter().for_each(|profile| summary.add_profile(profile));
    summary.lines
}

fn translation(of: &Translation) -> Vec<String> {
    let Translation { function, translated_steps: steps, traces, .. } = of;
    let share = of.interpreted_steps.map(|others| 100 * steps / (steps + others).max(1));
    let first = match share {
        Some(share) => format!("{share}% of the steps of {function}, in {traces} traces"),
        None => format!("nothing of the loop in {function}"),
    };
    let obstacle = of.obstacle.iter().filter(|_| share < Some(WELL_TRANSLATED));
    let obstacle = obstacle.map(|text| format!("              because {text}"));
    [format!("  translated  {first}")].into_iter().chain(obstacle).collect()
}

pub(crate) fn scheduler(report: &Report) -> String {
    match &report.scheduler.reason {
        _ if report.scheduler.optimized => "optimized".into(),
        Some(reason) => format!("stock: {reason}"),
        None => "stock".into(),
    }
}

fn guidance(report: &Report) -> Option<&'static str> {
    match (report.guided, report.observed) {
        (true, true) => Some("what this run did"),
        (true, false) => Some("what an earlier run did"),
        (false, true) if report.skipped.is_some() => None,
        (false, true) => Some("guesses; this run was observed, so a later one can be faster"),
        (false, false) => None,
    }
}

pub(crate) fn compile(report: &Report) -> String {
    if let Some(seconds) = report.switched_seconds {
        let work = report.background_seconds;
        let again = match report.switches {
            0 | 1 => "",
            _ => ", and again when its work changed",
        };
        return format!(
            "{work:.2} s beside the run, which switched over after {seconds:.2} s{again}"
        );
    }
    match report.cache {
        _ if report.skipped.is_some() => "none in time (TWETO=eager waits for one)".into(),
        Cache::Hit => "none (cache hit)".into(),
        Cache::Miss => format!("{:.2} s (cache miss)", report.compile_seconds),
        Cache::Off => "none".into(),
    }
}

#[derive(Default)]
struct Summary<'r> {
    lines: Vec<String>,
    /// Each is given once.
    remedies: HashSet<&'r str>,
}

impl<'r> Summary<'r> {
    fn add(&mut self, line: String) {
        self.lines.push(line);
    }

    fn add_remedy(&mut self, remedy: Option<&'r str>) {
        if let Some(remedy) = remedy.filter(|&remedy| self.remedies.insert(remedy)) {
            self.add(format!("{:16}remedy: {remedy}", ""));
        }
    }

    fn add_causes(&mut self, verdict: &str, causes: Vec<Cause<'r>>) {
        for cause in causes.iter().take(LISTED) {
            let count = cause.processes.len() + cause.calls.len();
            self.add(format!("{count:>15} {verdict}: {}", cause.reason));
            let places = cause.places();
            if cause.remedy.is_some() && !places.is_empty() {
                self.add(format!("{:16}at {}", "", words::some_of(&places, 2)));
            }
            self.add_remedy(cause.remedy);
        }
        let rest = causes.iter().skip(LISTED).map(|it| it.processes.len() + it.calls.len());
        if let count @ 1.. = rest.sum::<usize>() {
            self.add(format!("{count:>15} {verdict} for other reasons"));
        }
    }

    fn add_profile(&mut self, profile: &'r Profile) {
        self.add(format!("  profile     {}", words::extent(profile)));
        for (part, samples) in words::parts(profile).into_iter().filter(|_| profile.samples > 0) {
            self.add(format!(
                "{:>16} {}",
                words::percent(samples, profile),
                words::part_name(part)
            ));
        }
        let worth_a_line = |samples| words::share(samples, profile) >= 1.0;
        for library in profile.libraries.iter().filter(|it| worth_a_line(it.samples)).take(LISTED) {
            let share = words::percent(library.samples, profile);
            self.add(format!("{share:>20} in {}", library.name));
            self.add_remedy(library.remedy.as_deref());
        }
        for (topic, samples) in words::topics(profile).into_iter().filter(|it| worth_a_line(it.1)) {
            self.add(format!("{:>16} {topic}, within those", words::percent(samples, profile)));
        }
    }
}
