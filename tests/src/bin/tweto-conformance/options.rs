//! The command line, and the tests that it selects.

use std::num::NonZero;
use std::path::{self, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tweto_tests::{Kernel, target_folder};

use crate::suite::Test;

pub const USAGE: &str = "\
usage: tweto-conformance [OPTIONS] [FILTER...]

Runs the regression tests whose names contain any FILTER, under TWETO=eager against TWETO=off.

  --kernel NAME      system, 2.3.4-shared, 2.3.4-static, 2.3.4-ubuntu, 3.0.1-shared or 3.0.1-static
                     (default: TWETO_TEST_KERNEL, or else system)
  --shard I/N        the Ith of N parts, counting from 1
  --jobs N           tests at a time (default: one for each CPU)
  --time-limit SECS  for each run (default: 400)
  --store DIR        keeps objects and failed tests (default: target/conformance)
  --suite DIR        the suite (default: tests/ in the source of SystemC 3.0.1)
  --compile-only     fills the store and runs nothing
  --verbose          prints a line for every test
";

pub struct Options {
    pub kernel: Kernel,
    shard: Shard,
    pub jobs: NonZero<usize>,
    pub time_limit: Duration,
    pub store: PathBuf,
    pub suite: Option<PathBuf>,
    pub compile_only: bool,
    pub verbose: bool,
    pub filters: Vec<String>,
}

struct Shard {
    skipped: usize,
    count: usize,
}

impl Options {
    pub fn parse(arguments: Vec<String>) -> Result<Self> {
        let mut options = Self {
            kernel: Kernel::chosen()?,
            shard: Shard { skipped: 0, count: 1 },
            jobs: thread::available_parallelism()?,
            time_limit: Duration::from_secs(400),
            store: target_folder().join("conformance"),
            suite: None,
            compile_only: false,
            verbose: false,
            filters: Vec::new(),
        };
        let mut arguments = arguments.into_iter();
        while let Some(word) = arguments.next() {
            let mut value = || arguments.next().with_context(|| format!("{word} needs a value"));
            let mut count = || {
                let count = value()?.parse::<NonZero<usize>>();
                count.ok().with_context(|| format!("{word} needs a whole number above zero"))
            };
            match word.as_str() {
                "--kernel" => options.kernel = value()?.parse()?,
                // Scripts pass this, which asks for what happens anyway.
                "--all" => {}
                "--shard" => {
                    options.shard = Shard::parse(&value()?)
                        .context("--shard needs I/N with I from 1 to N, such as 1/4")?;
                }
                "--jobs" => options.jobs = count()?,
                "--time-limit" => options.time_limit = Duration::from_secs(count()?.get() as u64),
                "--store" => options.store = path::absolute(value()?)?,
                "--suite" => options.suite = Some(path::absolute(value()?)?),
                "--compile-only" => options.compile_only = true,
                "--verbose" => options.verbose = true,
                _ if word.starts_with('-') => bail!("{word} is not an option: see --help"),
                _ => options.filters.push(word),
            }
        }
        Ok(options)
    }

    pub fn select(&self, tests: Vec<Test>) -> Vec<Test> {
        let is_named = |test: &Test| {
            self.filters.is_empty() || self.filters.iter().any(|part| test.name.contains(part))
        };
        (tests.into_iter())
            .filter(is_named)
            .skip(self.shard.skipped)
            .step_by(self.shard.count)
            .collect()
    }
}

impl Shard {
    fn parse(text: &str) -> Option<Self> {
        let (number, count) = text.split_once('/')?;
        let (number, count): (usize, usize) = (number.parse().ok()?, count.parse().ok()?);
        (1..=count).contains(&number).then(|| Self { skipped: number - 1, count })
    }
}
