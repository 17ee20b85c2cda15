//! Finds why two runs differ: the program itself, some processes, or the scheduler.

use super::compare::{Comparer, Comparison};
use super::runner::{Run, Runner, Setting};
use super::search;
use anyhow::Result;

/// A program that is this quick runs natively several times, to catch a rarer difference.
const QUICK_SECONDS: f64 = 0.5;
const QUICK_REPEATS: usize = 6;
/// A longer list goes in a file.
const LISTED_NAMES: usize = 8;

const UNREPEATABLE: &str = "The program itself is not repeatable, so this says nothing about Tweto. \
    Look for the host's clock, a random seed, an address, host threads, or a file that one run \
    leaves for the next. To leave out lines that are meant to vary, add --ignore REGEX.";
const ERRATIC: &str = "The difference comes and goes between equal runs, so it cannot be narrowed. \
    Look in the program for the host's clock, host threads or memory that is not initialised.";
const BEYOND_SETTINGS: &str = "The results differ even with every process native and the kernel's \
    own scheduler. Look in the program for something that loading Tweto changes: the host's clock, \
    addresses, or memory that is not initialised.\nTo work round it:  TWETO=off";

/// `failed` ran with `setting`, and differs from `native`.
pub fn explain(
    runner: &mut Runner,
    comparer: &Comparer,
    native: &Run,
    failed: &Run,
    setting: &Setting,
) -> Result<String> {
    let mut trials = Trials { runner, comparer, native };
    if let Some(text) = trials.native_again()? {
        return Ok(text);
    }
    let processes = failed.report.iter().flat_map(|report| &report.process_list);
    let suspects: Vec<_> = processes.filter(|p| p.optimized).map(|p| p.name.clone()).collect();
    let with = |stock_scheduler: bool, names: &[String]| Setting {
        stock_scheduler: stock_scheduler || setting.stock_scheduler,
        excluded: [&setting.excluded, names].concat(),
        ..setting.clone()
    };

    // The stock scheduler also changes the code of processes, so it is tried second.
    let mut culprits = None;
    for (stock, names) in [(false, &suspects[..]), (true, &[]), (true, &suspects)] {
        if trials.agrees(&with(stock, names))? {
            let names = search::smallest(names, |names| trials.agrees(&with(stock, names)))?;
            culprits = Some((stock, names));
            break;
        }
    }
    let Some((stock, names)) = culprits else { return Ok(BEYOND_SETTINGS.into()) };
    let remedy = with(stock, &names);
    if trials.agrees(setting)? || !trials.agrees(&remedy)? {
        return Ok(ERRATIC.into());
    }
    Ok(format!(
        "Native runs agree with each other. The cause is in {}.\n\
         That is a fault of Tweto's, or undefined behaviour in the program.\n\
         To work round it:  {}",
        name_culprits(stock, &names),
        trials.as_variables(&remedy)?
    ))
}

fn name_culprits(has_scheduler: bool, names: &[String]) -> String {
    let processes = match names {
        [] => None,
        [name] => Some(format!("the process {name}")),
        _ if names.len() <= LISTED_NAMES => Some(format!("the processes {}", names.join(", "))),
        [first, ..] => Some(format!("{} processes, such as {first}", names.len())),
    };
    let scheduler = has_scheduler.then(|| "Tweto's scheduler".to_owned());
    scheduler.into_iter().chain(processes).collect::<Vec<_>>().join(", and in ")
}

struct Trials<'t> {
    runner: &'t mut Runner,
    comparer: &'t Comparer,
    native: &'t Run,
}

impl Trials<'_> {
    fn agrees(&mut self, setting: &Setting) -> Result<bool> {
        let (run, comparison) = self.run("trial", setting)?;
        run.discard();
        Ok(comparison.is_same())
    }

    fn run(&mut self, name: &str, setting: &Setting) -> Result<(Run, Comparison)> {
        let run = self.runner.run(name, setting)?;
        let comparison = self.comparer.compare(self.native, &run)?;
        Ok((run, comparison))
    }

    /// The last run is paused, which shows up a program that measures its own time.
    fn native_again(&mut self) -> Result<Option<String>> {
        let count = if self.native.seconds < QUICK_SECONDS { QUICK_REPEATS } else { 1 };
        for pauses in (1..=count).map(|number| number == count) {
            let (run, comparison) = self.run("native-2", &Setting { pauses, ..Setting::NATIVE })?;
            if !comparison.is_same() {
                let pause = if pauses { ", when the second is paused for a moment" } else { "" };
                let heading = format!("Two native runs differ too{pause}:");
                return Ok(Some(format!("{heading}\n\n{comparison}\n{UNREPEATABLE}")));
            }
            run.discard();
        }
        Ok(None)
    }

    /// As a shell takes them.
    fn as_variables(&self, setting: &Setting) -> Result<String> {
        let mut list = setting.excluded.join(" ");
        if setting.excluded.len() > LISTED_NAMES || list.starts_with('@') {
            let file = self.runner.folder.join("exclude.txt");
            std::fs::write(&file, setting.excluded.join("\n") + "\n")?;
            list = format!("@{}", file.display());
        }
        let scheduler = setting.stock_scheduler.then(|| "TWETO_SCHEDULER=off".to_owned());
        let excluded = format!("TWETO_EXCLUDE={}", shlex::try_quote(&list)?);
        let variables = scheduler.into_iter().chain((!list.is_empty()).then_some(excluded));
        Ok(variables.collect::<Vec<_>>().join(" "))
    }
}
