//! Runs a program natively and in the test mode, and says how the two runs differ.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tweto_tests::{Outcome, Program};

const SHOWN_DIFFERENCES: usize = 12;
/// A batch in the test mode can take far longer than the default on a busy machine.
const COMPILE_LIMIT: Duration = Duration::from_secs(600);
const RUN_LIMIT: Duration = Duration::from_secs(60);

pub struct Comparison {
    native: Outcome,
    specialised: Outcome,
}

/// What the report says of some processes.
pub struct Coverage {
    pub specialised: usize,
    /// The others, each with the reason.
    pub native: Vec<String>,
    pub is_watched: bool,
}

impl Comparison {
    /// Leaves what each run printed in `folder`, as `off.txt` and `eager.txt`.
    pub fn run(program: &Program, folder: &Path) -> Result<Self> {
        let native = program.env("TWETO", "off").run().context("TWETO=off")?;
        fs::write(folder.join("off.txt"), &native.stdout)?;
        ensure!(
            native.status.success() && !native.stdout.is_empty(),
            "TWETO=off ended with {} after {:?}:\n{}",
            native.status,
            native.stdout.lines().last().unwrap_or_default(),
            native.stderr
        );
        let stress = if std::env::var_os("TWETO_TEST_LOOPS").is_some() { "loops" } else { "1" };
        let specialised = program
            .env("TWETO", "eager")
            .env("TWETO_STRESS", stress)
            .env("TWETO_TIME_LIMIT", COMPILE_LIMIT.as_secs().to_string())
            .time_limit(COMPILE_LIMIT + RUN_LIMIT)
            .run()
            .with_context(|| format!("TWETO=eager TWETO_STRESS={stress}"))?;
        fs::write(folder.join("eager.txt"), &specialised.stdout)?;
        Ok(Self { native, specialised })
    }

    pub fn ended_alike(&self) -> bool {
        self.specialised.status == self.native.status
    }

    /// Fails with the first differing line of each label, which is the text before `: round`.
    pub fn check(&self) -> Result<()> {
        let (native, specialised) = (&self.native, &self.specialised);
        let mut labels = HashSet::new();
        let mut differences: Vec<_> = (native.stdout.lines().zip(specialised.stdout.lines()))
            .filter(|(off, eager)| off != eager && labels.insert(off.split(": round").next()))
            .map(|(off, eager)| format!("  off:   {off}\n  eager: {eager}\n"))
            .collect();
        let count = differences.len();
        differences.truncate(SHOWN_DIFFERENCES);
        let differences = differences.join("\n");
        ensure!(
            self.ended_alike(),
            "the test mode ended with {} before {:?}:\n{}\n{differences}",
            specialised.status,
            native.stdout.lines().nth(specialised.stdout.lines().count()).unwrap_or("the end"),
            specialised.stderr
        );
        ensure!(
            native.stdout == specialised.stdout,
            "off.txt and eager.txt differ under {count} labels, first:\n{differences}"
        );
        ensure!(native.stderr == specialised.stderr, "stderr differs:\n{}", specialised.stderr);
        Ok(())
    }

    /// A process counts as specialised only if a call through its port was resolved too.
    pub fn coverage(&self, processes: &[String]) -> Coverage {
        let report = &self.specialised.report;
        let is_resolved = |site: &Value| {
            let site = site.as_u64().map(|index| &report["site_list"][index as usize]);
            site.is_some_and(|site| site["outcome"] != "left" && site["native_targets"].is_null())
        };
        let obstacle = |name: &String| {
            let reason = match items(&report["process_list"]).find(|line| line["name"] == *name) {
                None => "it is not in the report",
                Some(line) if line["optimized"] != true => line["reason"].as_str().unwrap_or(""),
                Some(line) if !items(&line["sites"]).any(is_resolved) => "no call was resolved",
                Some(_) => return None,
            };
            Some(format!("{name}: {reason}"))
        };
        let is_watched = self.specialised.watches().iter().any(|watch| {
            watch["passed_checks"].as_u64() > Some(0)
                && items(&watch["processes"]).any(|name| processes.iter().any(|p| name == p))
        });
        let native: Vec<_> = processes.iter().filter_map(obstacle).collect();
        Coverage { specialised: processes.len() - native.len(), native, is_watched }
    }
}

impl Coverage {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.specialised > 0,
            "nothing was specialised, so nothing was tested:\n  {}",
            self.native.join("\n  ")
        );
        Ok(())
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
