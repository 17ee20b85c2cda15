//! The summary of `tweto run`, and `tweto report`.

use crate::bench::*;
use anyhow::{Result, ensure};
use std::fs;

/// A report with only the members that the first ones had.
const PLAIN_REPORT: &str = r#"{ "version": 1, "cache": "hit", "compile_seconds": 0.0,
  "processes": { "optimized": 1, "total": 1 }, "call_sites": { "optimized": 0, "total": 1 },
  "process_list": [{ "name": "top.run", "kind": "thread", "optimized": true, "sites": [0, 9] }],
  "site_list": [{ "function": "Top::run()", "outcome": "left", "targets": [], "reason": "why" }] }"#;

#[test]
fn the_summary_is_short_and_the_last_run_can_be_explained() -> Result<()> {
    with_bench(|bench| {
        let summary = succeeded(bench.run(&[], "sim", "").run()?)?.stderr;
        expect_all(
            &summary,
            &[NO_BITCODE, &format!("remedy: {REMEDY}"), "1 left: the target is not"],
        )?;
        ensure!(summary.lines().count() <= 16, "{summary}");

        let text = succeeded(bench.report(&[])?)?.stdout;
        let bus = format!(
            "  {}: guarded\n    process  cpu.run\n    route    cpu -> bus -> ram | rom | uart\n",
            line("bus")
        );
        expect_all(
            &text,
            &[&bus, &format!("reason   {NO_BITCODE}"), "calls    foo_stir (native)"],
        )?;
        expect_all(&succeeded(bench.report(&["--html"])?)?.stderr, &["wrote tweto-report.html"])?;
        let page = fs::read_to_string(bench.folder.join("tweto-report.html"))?;
        ensure!(page == bench.report(&["--html", "-"])?.stdout);
        expect_all(&page, &[NO_BITCODE])
    })
}

#[test]
fn no_control_character_reaches_the_terminal() -> Result<()> {
    with_bench(|bench| {
        let summary = succeeded(bench.run_odd(&[])?.run()?)?.stderr;
        let text = bench.report(&[])?.stdout;
        let spelled = [ODD_LIBRARY, ODD_FILE, ODD_TARGET].map(|it| it.replace('\u{1b}', "\\u{1b}"));
        expect_all(&summary, &[&spelled[0]])?;
        expect_all(&text, &[&spelled[1], &format!("{ODD_MODULE} -> {}", spelled[2])])?;
        ensure!((summary + &text).chars().all(|c| c == '\n' || !c.is_control()));
        Ok(())
    })
}

#[test]
fn a_report_without_the_explanations_is_read() -> Result<()> {
    with_bench(|bench| {
        fs::write(bench.folder.join("plain.json"), PLAIN_REPORT)?;
        let text = succeeded(bench.report(&["plain.json"])?)?.stdout;
        expect_all(&text, &["  Top::run: left\n    process  top.run\n    reason   why\n"])?;
        let orders: [(&[_], _); 3] = [
            (&["--html", "plain.json"], "tweto-report.html"),
            (&["plain.json", "--html", "a.html"], "a.html"),
            (&["--html", "b.html", "plain.json"], "b.html"),
        ];
        for (arguments, page) in orders {
            succeeded(bench.report(arguments)?)?;
            expect_all(&fs::read_to_string(bench.folder.join(page))?, &["top.run", "no graph"])?;
        }
        Ok(())
    })
}

#[test]
fn each_bad_input_gets_its_own_error() -> Result<()> {
    with_bench(|bench| {
        let files = [
            ("good.json", PLAIN_REPORT),
            ("cut.json", &PLAIN_REPORT[..40]),
            ("other.json", "{}"),
            ("later.json", r#"{ "version": 2 }"#),
        ];
        files.iter().try_for_each(|(name, text)| fs::write(bench.folder.join(name), text))?;
        let cases: [(&[_], _); 7] = [
            (&[], "no report: use `tweto run` first"),
            (&["absent.json"], "cannot read the report absent.json: No such file"),
            (&["cut.json"], "cut.json is not a Tweto report: EOF"),
            (&["other.json"], "other.json is not a Tweto report: it has no version"),
            (&["later.json"], "later.json is a report of version 2"),
            (&["good.json", "--html", "absent/page.html"], "cannot write absent/page.html"),
            (&["good.json", "--html", "./good.json"], "the page would replace the report"),
        ];
        for (arguments, message) in cases {
            let outcome = bench.report(arguments)?;
            ensure!(outcome.status.code() == Some(2) && outcome.stdout.is_empty(), "{outcome:?}");
            expect_all(&outcome.stderr, &[message])?;
        }
        let run =
            bench.program(tweto_tests::tool("tweto"), &["run", "--html", "good.json", "true"]);
        expect_all(&run.run()?.stderr, &["must end in .html"])?;
        ensure!(fs::read_to_string(bench.folder.join("good.json"))? == PLAIN_REPORT);
        Ok(())
    })
}
