//! Writes a run's result as JUnit XML: a case for each check of the test, and one for the run itself.

use super::Verdict;
use super::test::Outcome;
use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::path::Path;
use std::time::Duration;

/// `result` is an error if nothing ran.
pub fn write_junit(
    path: &Path,
    platform: &Path,
    result: Result<&Verdict, &anyhow::Error>,
    time: Duration,
) -> Result<()> {
    let name = platform.display().to_string();
    let mut suite = TestSuite::new(valid(&name));
    let mut add = |case: &str, status| {
        let mut case = TestCase::new(valid(case), status);
        case.set_classname(valid(&name));
        suite.add_test_case(case);
    };
    for case in result.iter().flat_map(|verdict| &verdict.cases) {
        let status = match &case.outcome {
            Outcome::Passed => TestCaseStatus::success(),
            Outcome::NotReached => TestCaseStatus::skipped(),
            Outcome::Failed(text) => unsuccessful(NonSuccessKind::Failure, text),
        };
        add(&case.name, status);
    }
    let run = match result {
        Err(error) => unsuccessful(NonSuccessKind::Error, &format!("{error:#}")),
        Ok(Verdict { own_status: status @ 1.., ending, .. }) => {
            unsuccessful(NonSuccessKind::Failure, &format!("exit status {status}: {ending}"))
        }
        Ok(Verdict { status: 1.., cases, .. })
            if !cases.iter().any(|case| matches!(case.outcome, Outcome::Failed(_))) =>
        {
            unsuccessful(NonSuccessKind::Error, "the test did not start, or a trace is incomplete")
        }
        Ok(_) => TestCaseStatus::success(),
    };
    add("the run ends well", run);
    suite.set_time(time).set_system_out(valid(result.map_or("", |verdict| &verdict.output)));
    let mut report = Report::new("tweto");
    report.set_time(time).add_test_suite(suite);
    Ok(std::fs::write(path, report.to_string()?)?)
}

fn unsuccessful(kind: NonSuccessKind, text: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    let summary = text.lines().next().unwrap_or_default().trim_start_matches("tweto: ");
    status.set_message(valid(summary)).set_description(valid(text));
    status
}

/// The library removes control characters, but not these two, which XML also forbids.
fn valid(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
