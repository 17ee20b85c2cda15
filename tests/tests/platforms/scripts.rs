//! Tests of firmware: `--expect`, a platform's `test`, `--quiet` and JUnit XML.

use crate::desk::{Desk, at_desk, ends, mentions, succeed};
use anyhow::{Result, ensure};
use tweto_tests::Program;

/// The scheduler's shell, with another test.
fn with_test(desk: &Desk, test: &str) -> Result<Program> {
    desk.write("bare.yaml", "include: platforms/scheduler.yaml\ntest: null\n")?;
    desk.write("p.yaml", format!("include: bare.yaml\ntest: {test}\n"))?;
    Ok(desk.program("run p.yaml --time 100ms"))
}

/// A line for each case, as Python's XML parser reads the file, and then the output.
fn cases(desk: &Desk) -> Result<String> {
    let script = "import xml.etree.ElementTree as xml
root = xml.parse('result.xml')
for case in root.iter('testcase'): print(case.get('name'), *[f'[{it.tag} {it.get(\"message\")}]' for it in case])
print(root.findtext('.//system-out'))";
    Ok(succeed(&desk.command("python3", &["-c", script]))?.stdout)
}

#[test]
fn expected_texts_must_appear_in_order() -> Result<()> {
    at_desk(|desk| {
        let run = desk.program("run --expect hart platforms/riscv-soc.yaml --time 4ms --expect");
        let outcome = succeed(&run.arg("up\ntraps").arg("--expect=slept").arg("--quiet"))?;
        ensure!(
            outcome.stdout.ends_with("three ticks\n") && outcome.stderr.is_empty(),
            "{outcome:?}"
        );
        let failure = "the test failed: `traps:` had not appeared when the run ended at 4000000 ns";
        let pieces =
            [failure, "    | clint: slept through three ticks\n  cpu was at pc 0x8", "soc.c:"];
        ends(&run.arg("slept").arg("--expect=traps:"), 1, &pieces)?;
        ends(&run.arg("hart"), 1, &["`hart` had not appeared"])?;
        ends(&run.arg("is\u{a0}up"), 1, &[r"`is\u{a0}up` had not appeared"])?;
        ends(&run.arg(""), 2, &["the text is empty"])?;

        // A model's own printf counts, and a guest's own failure keeps its status.
        desk.tweto("run platforms/minimal.yaml --set tester.passes=1 --expect 16384")?;
        desk.write_soc("p.yaml", "firmware/devices.c")?;
        ends(&desk.program("run p.yaml --expect 0:"), 3, &[])?;
        ends(&desk.program("run p.yaml --expect never"), 3, &["the test failed"]).map(drop)
    })
}

#[test]
fn input_comes_at_simulated_times_and_never_from_standard_input() -> Result<()> {
    at_desk(|desk| {
        desk.write_soc("echo.yaml", "firmware/echo.c")?;
        let steps =
            r#"[{expect: "> "}, {send: "by "}, {expect: BY}, {wait: 7ms}, {send: "interrupt\n"}]"#;
        desk.write(
            "p.yaml",
            format!("include: echo.yaml\ntest: {{line_end: none, steps: {steps}}}"),
        )?;
        let outcome = desk.shell("echo ignored | tweto run p.yaml")?;
        ensure!(outcome.stdout == "> BY INTERRUPT\n", "{outcome:?}");
        mentions(&outcome.stderr, &["finished with status 0 at 71"])
    })
}

#[test]
fn a_step_fails_at_its_deadline() -> Result<()> {
    at_desk(|desk| {
        let run = with_test(
            desk,
            "{steps: [{wait: 2ms}, {expect: '> '}, {pattern: 'a+$', within: 3ms}]}",
        )?;
        let failure = "the pattern `a+$` did not appear within 3ms, by 5000000 ns (p.yaml:2:";
        let pieces = ["stopped by the test at 5 ms", failure, "    | > \n", "scheduler.c:"];
        ends(&run, 1, &pieces).map(drop)
    })
}

#[test]
fn a_test_ends_the_run_only_after_the_line() -> Result<()> {
    at_desk(|desk| {
        let steps = "steps: [{expect: '> '}, {send: help}, {expect: commands}]";
        let whole = "> help\nthe commands are tasks, check and exit\n";
        let outcome = ends(
            &with_test(desk, &format!("{{stop: yes, {steps}}}"))?,
            0,
            &["stopped by the test"],
        )?;
        ensure!(outcome.stdout == whole, "{outcome:?}");
        for forbidden in ["[never, are tasks]", "{pattern: 'ta.ks'}"] {
            let run = with_test(desk, &format!("{{fail_on: {forbidden}, {steps}}}"))?;
            let outcome = ends(&run, 1, &["the test failed: the guest printed", "(fail_on)"])?;
            ensure!(outcome.stdout == whole, "{outcome:?}");
        }
        ends(&with_test(desk, "{fail_on: '>'}")?, 1, &["stopped by the test at 10"]).map(drop)
    })
}

#[test]
fn a_step_can_name_its_console() -> Result<()> {
    at_desk(|desk| {
        let run = with_test(desk, "{within: 1ms, stop: true, steps: {expect: '> '}}")?;
        let second = ["other.model=uart16550", "bus.map.other=0x2000_0000", "uart.output=log"];
        let run = second.iter().fold(run, |run, setting| run.arg("--set").arg(setting));
        ends(&run.arg("--set=test.console=uart"), 0, &[])?;
        ensure!(desk.read("log")? == "> ");
        ends(&run.arg("--set=test.console=other"), 1, &["did not appear"])?;
        ends(
            &run.arg("--set=test.console=ram"),
            2,
            &["ram has no console; choose from uart, other"],
        )
        .map(drop)
    })
}

#[test]
fn junit_has_a_case_for_each_check_and_keeps_text_as_text() -> Result<()> {
    at_desk(|desk| {
        let test = r#"{within: 2ms, fail_on: panic, steps: [{expect: "> "}, {send: "]]><a b=\"&\x01\uffff"}, {expect: "</testcase>"}, {send: exit}]}"#;
        let run = with_test(desk, test)?.arg("--junit=result.xml");
        ends(&run, 1, &[])?;
        let pieces = [
            "step 1: expect `> `\nstep 2: send `]]><a b=\"&",
            "step 3: expect `</testcase>` [failure the test failed: `</testcase>` did not appear",
            "step 4: send `exit\\n` [skipped None]\nfail on `panic`\nthe run ends well\n> ]]><a b=\"&",
        ];
        mentions(&cases(desk)?, &pieces)?;

        desk.write_soc("status.yaml", "firmware/devices.c")?;
        ends(&desk.program("run status.yaml --junit result.xml"), 3, &[])?;
        mentions(
            &cases(desk)?,
            &["the run ends well [failure exit status 3: finished", "\n0: 0000"],
        )?;
        ends(&run.arg("--set=ram.size=big"), 2, &[])?;
        mentions(&cases(desk)?, &["the run ends well [error p.yaml has 1 error]"])?;
        ends(&run.arg("--junit=p.yaml"), 2, &["--junit would overwrite p.yaml"]).map(drop)
    })
}

#[test]
fn faulty_tests_are_refused() -> Result<()> {
    let cases: [(&str, &[&str]); 10] = [
        ("[{expect: a}]", &["goes under `steps`"]),
        ("{steps: [{expcet: a}]}", &["did you mean `expect`?"]),
        ("{steps: [{expect: a, send: b}]}", &["exactly one of"]),
        ("{steps: [{expect: ''}]}", &["test.steps.expect", "missing"]),
        ("{steps: [{pattern: '(a'}]}", &["`(a` is not a regular expression"]),
        ("{steps: [{expect: a, within: 5}]}", &["test.steps.within", "not a time"]),
        ("{steps: [{send: a, within: 5ms}]}", &["this is for `expect` and `pattern`"]),
        ("{fail_on: [{error: 5}]}", &["quote a text that has a colon"]),
        ("{console: uatr}", &["test.console", "did you mean `uart`?"]),
        ("{line_end: nl}", &["not lf, cr, crlf or none"]),
    ];
    at_desk(|desk| {
        cases.iter().try_for_each(|(test, pieces)| {
            with_test(desk, test)?;
            desk.refused("check p.yaml", &[pieces])
        })
    })
}
