//! The pass report as `tweto run` prints it.

use std::collections::BTreeMap;
use tweto_protocol::report::{Cache, Report, SiteOutcome};

pub fn render(report: &Report) -> String {
    let count = |outcome| report.site_list.iter().filter(|site| site.outcome == outcome).count();
    let (processes, sites) = (report.processes, report.call_sites);
    let mut lines = vec!["Tweto pass report".to_owned()];
    lines.push(format!("  processes   {}/{} optimized", processes.optimized, processes.total));
    lines.extend(reasons("native", report.process_list.iter().map(|p| &p.reason)));
    lines.push(format!(
        "  call sites  {}/{} optimized ({} direct, {} guarded)",
        sites.optimized,
        sites.total,
        count(SiteOutcome::Direct),
        count(SiteOutcome::Guarded)
    ));
    lines.extend(reasons("left", report.site_list.iter().map(|site| &site.reason)));
    lines.push(match &report.scheduler.reason {
        _ if report.scheduler.optimized => "  scheduler   optimized".to_owned(),
        Some(reason) => format!("  scheduler   stock: {reason}"),
        None => "  scheduler   stock".to_owned(),
    });
    let watch = &report.watch;
    lines.push(format!(
        "  watched     {} words, {} failed checks",
        watch.words, watch.failed_checks
    ));
    lines.extend(watch.list.iter().filter(|watch| watch.failed_checks > 0).map(|watch| {
        let (count, processes) = (watch.changed_words, watch.processes.join(", "));
        format!("{count:>15} changed under {} ({processes})", watch.function)
    }));
    lines.push(match report.cache {
        _ if report.skipped.is_some() => "  compile     none (TWETO=eager forces one)".to_owned(),
        Cache::Hit => "  compile     none (cache hit)".to_owned(),
        Cache::Miss => format!("  compile     {:.2} s (cache miss)", report.compile_seconds),
        Cache::Off => "  compile     none".to_owned(),
    });
    lines.join("\n") + "\n"
}

/// One line for each distinct reason, the commonest first.
fn reasons<'r>(verdict: &str, all: impl Iterator<Item = &'r Option<String>>) -> Vec<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    all.flatten().for_each(|reason| *counts.entry(reason).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.iter().map(|(reason, count)| format!("{count:>15} {verdict}: {reason}")).collect()
}
