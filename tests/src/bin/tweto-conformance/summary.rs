//! The table of counts for each group of tests.

use std::collections::BTreeMap;
use std::fmt;

use crate::check::Verdict;
use crate::suite::Test;

/// From `not-built` to `same` each test is in one column. The last three are parts of `same`.
const COLUMNS: [&str; 9] = [
    "tests",
    "not-built",
    "time-out",
    "unstable",
    "failed",
    "same",
    "golden",
    "processes",
    "scheduler",
];

type Row = BTreeMap<&'static str, usize>;

#[derive(Default)]
pub struct Summary {
    groups: BTreeMap<String, Row>,
    total: Row,
}

impl Summary {
    pub fn add(&mut self, test: &Test, verdict: &Verdict) {
        let marks = match verdict {
            Verdict::Compiled => vec![],
            Verdict::NotBuilt(_) => vec![("not-built", true)],
            Verdict::NativeTimeOut => vec![("time-out", true)],
            Verdict::Failed(_) => vec![("failed", true)],
            Verdict::Same(agreement) if !agreement.unstable.is_empty() => vec![("unstable", true)],
            Verdict::Same(agreement) => vec![
                ("same", true),
                ("golden", agreement.is_golden),
                ("processes", agreement.optimized_processes),
                ("scheduler", agreement.optimized_scheduler),
            ],
        };
        let group = self.groups.entry(test.group().to_owned()).or_default();
        for (column, _) in marks.into_iter().chain([("tests", true)]).filter(|mark| mark.1) {
            *group.entry(column).or_default() += 1;
            *self.total.entry(column).or_default() += 1;
        }
    }

    pub fn has_failures(&self) -> bool {
        self.total.contains_key("failed")
    }

    pub fn was_active(&self) -> bool {
        self.total.contains_key("processes") || self.total.contains_key("scheduler")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.groups.iter().map(|(name, row)| (name.as_str(), row));
        let rows = rows.chain([("total", &self.total)]);
        let width = rows.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
        writeln!(formatter, "{:width$}  {}", "", COLUMNS.join("  "))?;
        for (name, row) in rows {
            write!(formatter, "{name:width$}")?;
            for column in COLUMNS {
                write!(formatter, "  {:1$}", row.get(column).unwrap_or(&0), column.len())?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}
