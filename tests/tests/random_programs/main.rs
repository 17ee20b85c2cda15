//! Random programs, which must do the same in Tweto's test mode as natively.

mod comparison;
mod csmith;
mod csmith_model;
mod data_types;
mod expressions;
mod machine;
mod sources;
mod tally;

use std::env;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use tally::Tally;
use tweto_tests::{chosen_seeds, with_scratch};

const CSMITH_SEEDS: Range<u64> = 0..10;
const DATA_TYPE_SEEDS: Range<u64> = 0..2;
const MACHINE_SEEDS: Range<u64> = 0..2;
/// csmith's programs share an executable, because SystemC's headers cost more than any of them.
const BATCH: usize = 25;

static CSMITH: Tally = Tally::new("csmith");
static DATA_TYPES: Tally = Tally::new("data-types");
static MACHINE: Tally = Tally::new("undefined-behaviour");

fn main() -> Result<ExitCode> {
    let mut trials = Vec::new();
    let seeds = chosen_seeds(CSMITH_SEEDS)?;
    for start in seeds.clone().step_by(BATCH) {
        let batch = start..seeds.end.min(start.saturating_add(BATCH as u64));
        trials.push(trial(&CSMITH, batch.clone(), |folder| csmith::check(batch, folder, &CSMITH)));
    }
    for seed in chosen_seeds(DATA_TYPE_SEEDS)? {
        trials.push(trial(&DATA_TYPES, seed..seed + 1, move |folder| {
            data_types::generate(seed).check(folder, &DATA_TYPES)
        }));
    }
    for seed in chosen_seeds(MACHINE_SEEDS)? {
        trials.push(trial(&MACHINE, seed..seed + 1, move |folder| {
            machine::generate(seed).check(folder, &MACHINE)
        }));
    }
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    [&CSMITH, &DATA_TYPES, &MACHINE].into_iter().for_each(Tally::print);
    Ok(conclusion.exit_code())
}

fn trial(
    generator: &'static Tally,
    seeds: Range<u64>,
    check: impl FnOnce(&Path) -> Result<()> + Send + 'static,
) -> Trial {
    let name = match seeds.end - 1 {
        last if last == seeds.start => format!("{}-seed-{last}", generator.name),
        last => format!("{}-seeds-{}-to-{last}", generator.name, seeds.start),
    };
    Trial::test(name.clone(), move || {
        with_scratch(&name, check).map_err(|error| {
            format!("{error:#}\nTo repeat it: {}", command(generator.name, &seeds)).into()
        })
    })
}

/// The shell command that tests just these seeds, as this run does.
fn command(generator: &str, seeds: &Range<u64>) -> String {
    let settings = ["TWETO_TEST_KERNEL", "TWETO_TEST_FLAGS"]
        .map(|name| env::var(name).map(|value| format!("{name}='{value}' ")).unwrap_or_default());
    format!(
        "{}TWETO_TEST_SEEDS={seeds:?} cargo test --release --test random_programs {generator}",
        settings.concat()
    )
}
