//! Runs Accellera's regression suite under `TWETO=eager` against `TWETO=off`.
//!
//! `docs/conformance.md` describes the method.

mod check;
mod files;
mod golden;
mod headers;
mod options;
mod run;
mod suite;
mod summary;
mod toolchain;

use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, thread};

use anyhow::{Result, ensure};
use tweto_tests::Release;

use crate::check::Verdict;
use crate::options::{Options, USAGE};
use crate::summary::Summary;
use crate::toolchain::Toolchain;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if arguments.iter().any(|argument| argument == "--help") {
        print!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    match Options::parse(arguments).and_then(|options| check_suite(&options)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("tweto-conformance: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn check_suite(options: &Options) -> Result<bool> {
    let root = match &options.suite {
        Some(folder) => folder.clone(),
        None => Release::V3_0_1.source()?.join("tests"),
    };
    let tests = options.select(suite::discover(&root)?);
    ensure!(!tests.is_empty(), "no test in {} is selected", root.display());
    eprintln!("{} tests on the kernel {}", tests.len(), options.kernel);
    let toolchain = Toolchain::prepare(options.kernel, &root, &options.store)?;

    let (queue, summary) = (Mutex::new(tests.iter()), Mutex::new(Summary::default()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..options.jobs.get() {
            scope.spawn(|| {
                while let Some(test) = next() {
                    let verdict = check::check(test, &toolchain, options)
                        .unwrap_or_else(|error| Verdict::Failed(format!("{error:#}")));
                    if options.verbose || verdict.is_remarkable() {
                        println!("{}: {verdict}", test.name);
                    }
                    summary.lock().unwrap().add(test, &verdict);
                }
            });
        }
    });

    let summary = summary.into_inner().unwrap();
    print!("\n{summary}");
    // A single test may well have no process, but a whole shard that ran natively proves nothing.
    let was_idle = options.filters.is_empty() && !options.compile_only && !summary.was_active();
    if was_idle {
        println!("FAILED: Tweto was active in no test that passed");
    }
    Ok(!summary.has_failures() && !was_idle)
}
