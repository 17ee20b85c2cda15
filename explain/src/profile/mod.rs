//! Reads the samples of a run, and adds to its report where the time went.

mod binary;
mod parts;
mod stacks;
mod topics;

use crate::words;
use anyhow::{Context, Result};
use binary::{CodeKind, Frame};
use parts::Verdict;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use topics::Topic;
use tweto_protocol::report::{FunctionTime, LibraryTime, Part, Profile, Report, Site, SiteOutcome};
use tweto_protocol::samples::{ImageKind, PROGRAM_FILE, Program, SAMPLES_FILE};

const LISTED_FUNCTIONS: usize = 20;

/// Innermost first.
type Stack = Vec<Rc<Frame>>;

/// `folder` is the one that the simulation wrote its samples to.
pub fn add(report: &mut Report, folder: &Path) -> Result<()> {
    let read = |name| binary::map(&folder.join(name)).context("the simulation left no samples");
    let program: Program = serde_json::from_slice(&read(PROGRAM_FILE)?)?;
    let (stacks, cpu_seconds) = stacks::read(&read(SAMPLES_FILE)?, &program)?;
    report.profile = Some(Profile { cpu_seconds, ..split(&stacks) });
    credit(report.site_list.iter_mut().chain(&mut report.native_call_list).collect(), &stacks);
    drop_idle_remedies(report);
    Ok(())
}

/// A remedy is not worth the user's time where the call has next to none.
fn drop_idle_remedies(report: &mut Report) {
    let Some(profile) = report.profile.as_ref().filter(|it| it.samples >= words::ENOUGH_SAMPLES)
    else {
        return;
    };
    for site in report.site_list.iter_mut().chain(&mut report.native_call_list) {
        site.remedy.take_if(|_| words::share(site.samples.unwrap_or(0), profile) < 0.5);
    }
}

fn split(stacks: &[Stack]) -> Profile {
    let mut profile = Profile { samples: stacks.len() as u64, ..Profile::default() };
    let (mut libraries, mut functions) = (BTreeMap::new(), BTreeMap::new());
    for Verdict { part, function, library } in stacks.iter().map(|stack| parts::judge(stack)) {
        *match part {
            Part::Model => &mut profile.model,
            Part::Transport => &mut profile.transport,
            Part::Scheduler => &mut profile.scheduler,
            Part::WithoutBitcode => &mut profile.without_bitcode,
        } += 1;
        *functions.entry((function, part)).or_default() += 1;
        library.into_iter().for_each(|library| *libraries.entry(library).or_default() += 1);
    }
    for stack in stacks {
        let Some(innermost) = stack.first() else { continue };
        let is_specialised = innermost.image == ImageKind::Specialised;
        profile.specialised += u64::from(is_specialised);
        profile.with_bitcode +=
            u64::from(is_specialised || innermost.kind == CodeKind::WithBitcode);
        match topics::of(stack) {
            Some(Topic::DataTypes) => profile.data_types += 1,
            Some(Topic::Tracing) => profile.tracing += 1,
            Some(Topic::Reporting) => profile.reporting += 1,
            Some(Topic::Checks) => profile.checks += 1,
            None => {}
        }
    }
    let library = |((name, remedy), samples)| LibraryTime { name, samples, remedy };
    profile.libraries = libraries.into_iter().map(library).collect();
    profile.libraries.sort_by_key(|library| Reverse(library.samples));
    let function = |((name, part), samples)| FunctionTime { name, part, samples };
    profile.functions = functions.into_iter().map(function).collect();
    profile.functions.sort_by_key(|function| Reverse(function.samples));
    profile.functions.truncate(LISTED_FUNCTIONS);
    profile
}

/// Gives each site the samples that were taken in it or under it.
///
/// In specialised code its mark shows that. A site in a function that runs natively has none, and
/// gets all that is under the function. A tail call leaves no frame, so a native target that no
/// marked site accounts for is put down to every site that has it.
fn credit(mut sites: Vec<&mut Site>, stacks: &[Stack]) {
    let marked: HashMap<_, _> = sites.iter().enumerate().map(|(i, site)| (site.mark, i)).collect();
    let (mut holders, mut callers) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (index, site) in sites.iter().enumerate() {
        if site.outcome == SiteOutcome::Left {
            holders.entry(site.symbol.clone()).or_default().push(index);
        }
        for target in &site.native_targets {
            callers.entry(target.symbol.clone()).or_default().push(index);
        }
    }
    sites.iter_mut().for_each(|site| site.samples = Some(0));
    for stack in stacks {
        let marks = stack.iter().flat_map(|frame| frame.marks());
        let mut under: HashSet<_> = marks.filter_map(|mark| marked.get(&mark).copied()).collect();
        for (depth, symbol) in stack.iter().map(|frame| frame.native_symbol()).enumerate() {
            let Some(symbol) = symbol else { continue };
            let callers = callers.get(symbol).filter(|all| !all.iter().any(|i| under.contains(i)));
            under.extend(
                callers.into_iter().chain(holders.get(symbol).filter(|_| depth > 0)).flatten(),
            );
        }
        under.into_iter().for_each(|index| *sites[index].samples.get_or_insert(0) += 1);
    }
}
