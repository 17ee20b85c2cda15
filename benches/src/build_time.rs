//! `tweto-bench build`: what `tweto-cxx` adds to the time of a build and the size of its result.

use std::ffi::OsString;
use std::fs;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::compiler::{LANGUAGE, systemc_flags};
use crate::tools::Tools;
use crate::workload::{self, Workload, files_under};
use crate::{command, machine};

const LEVELS: [&str; 3] = ["-O2", "-O2 -g", "-O0 -g"];
const MODELS: &str = "models";
const MODELS_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../models");
/// Builds that run side by side.
const JOBS: usize = 2;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Folder names in benches/workloads, or `models` [default: all]
    #[arg(value_name = "WORKLOAD")]
    workloads: Vec<String>,
}

struct Program {
    name: String,
    /// The arguments that name each translation unit.
    units: Vec<Vec<OsString>>,
}

/// Seconds, and the bytes of the executable.
#[derive(Clone, Copy, Default)]
struct Cost {
    cpu: f64,
    wall: f64,
    size: f64,
}

/// Clang's, then Tweto's.
type Costs = [Cost; 2];

struct Builder<'b> {
    compilers: [&'b Path; 2],
    /// A new one, so that the runtime is compiled once and that can be timed.
    support: &'b Path,
    systemc: [Vec<String>; 2],
}

pub(crate) fn run(options: &Options, tools: &Tools) -> Result<()> {
    let mut names = options.workloads.clone();
    if names.is_empty() {
        names = [vec![MODELS.to_owned()], workload::names()?].concat();
    }
    let programs = names.iter().map(|name| Program::named(name)).collect::<Result<Vec<_>>>()?;
    let scratch = tempfile::tempdir()?;
    let builder = Builder {
        compilers: [Path::new("clang++-19"), &tools.cxx],
        support: scratch.path(),
        systemc: [systemc_flags("--cflags")?, systemc_flags("--libs")?],
    };
    let source = scratch.path().join("empty.cpp");
    fs::write(&source, "extern \"C\" int sc_main(int, char**) { return 0; }\n")?;
    let empty = Program { name: "an empty program".into(), units: vec![vec![source.into()]] };
    let [first, later] = [builder.build(&empty, "-O2")?, builder.build(&empty, "-O2")?];

    println!(
        "| Options | clang++, CPU (s) | Tweto, CPU | Tweto, wall | Slowest program, CPU \
         | clang++, mean size (kB) | Tweto, mean size (kB) |\n\
         |---|--:|--:|--:|---|--:|--:|"
    );
    let tasks: Vec<_> = programs.iter().flat_map(|it| LEVELS.map(|level| (it, level))).collect();
    let results = builder.build_all(&tasks)?;
    for level in LEVELS {
        let of_level = results.iter().filter(|result| result.1 == level);
        println!("{}", row(level, &of_level.map(|it| (&*it.0.name, it.2)).collect::<Vec<_>>()));
    }
    println!(
        "\nMeasured on {} with {}, compiled file by file and linked. Of each \
         executable's growth, {:.0} kB is the runtime and the plugin. The first link after an \
         installation takes {:.1} s more, which the table leaves out.",
        machine::cpu_model(),
        names.join(", "),
        (later[1].size - later[0].size) / 1e3,
        first[1].wall - later[1].wall,
    );
    Ok(())
}

fn row(level: &str, builds: &[(&str, Costs)]) -> String {
    let [mut clang, mut tweto] = Costs::default();
    for (_, costs) in builds {
        clang += costs[0];
        tweto += costs[1];
    }
    let ratios = builds.iter().map(|(name, [clang, tweto])| (tweto.cpu / clang.cpu, name));
    let (worst, name) = ratios.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a program");
    let (cpu, wall) = (tweto.cpu / clang.cpu, tweto.wall / clang.wall);
    let mean = |cost: Cost| cost.size / builds.len() as f64 / 1e3;
    format!(
        "| `{level}` | {:.1} | {cpu:.2}× | {wall:.2}× | {worst:.2}×, {name} | {:.0} | {:.0} |",
        clang.cpu,
        mean(clang),
        mean(tweto),
    )
}

impl Program {
    fn named(name: &str) -> Result<Program> {
        let units = match name {
            MODELS => model_units()?,
            _ => Workload::named(name)?.sources.into_iter().map(|it| vec![it.into()]).collect(),
        };
        Ok(Program { name: name.to_owned(), units })
    }
}

/// A folder is one unit, as it is for `tweto run`.
fn model_units() -> Result<Vec<Vec<OsString>>> {
    let mut sources = files_under(Path::new(MODELS_FOLDER))?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    let unit = |files: &[PathBuf]| {
        let included = files.iter().flat_map(|file| ["-include".into(), file.into()]).skip(1);
        included.chain([format!("-I{MODELS_FOLDER}/include").into()]).collect()
    };
    Ok(sources.chunk_by(|a, b| a.parent() == b.parent()).map(unit).collect())
}

impl Builder<'_> {
    fn build_all<'p>(
        &self,
        tasks: &[(&'p Program, &'p str)],
    ) -> Result<Vec<(&'p Program, &'p str, Costs)>> {
        let queue = Mutex::new(tasks.iter());
        let work = || {
            let next = || queue.lock().ok()?.next();
            let build = |&(program, level)| Ok((program, level, self.build(program, level)?));
            std::iter::from_fn(next).map(build).collect::<Result<Vec<_>>>()
        };
        let jobs = std::thread::available_parallelism().map_or(1, usize::from).min(JOBS);
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            let results = workers.into_iter().map(|it| it.join().expect("a build never panics"));
            Ok(results.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// The compilers take turns at each step, and at going first, so slow drift cancels out.
    fn build(&self, program: &Program, level: &str) -> Result<Costs> {
        eprintln!("building {} with {level}", program.name);
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        let objects = (0..program.units.len()).map(|index| OsString::from(format!("{index}.o")));
        let [cflags, libs] = self.systemc.each_ref().map(|it| it.iter().map(OsString::from));
        let compiles = program.units.iter().zip(objects.clone()).map(|(unit, object)| {
            cflags.clone().chain(unit.clone()).chain(["-c".into(), "-o".into(), object]).collect()
        });
        let link = objects.chain(libs).chain(["-o".into(), "sim".into()]).collect::<Vec<_>>();
        let mut costs = Costs::default();
        for (step, arguments) in compiles.chain([link]).enumerate() {
            for turn in [step % 2, 1 - step % 2] {
                let mut command = Command::new(self.compilers[turn]);
                command.args(level.split(' ')).args(LANGUAGE).args(&arguments);
                command.current_dir(&folders[turn]).env("XDG_CACHE_HOME", self.support);
                costs[turn] += time(command.env("CCACHE_DISABLE", "1"))?;
            }
        }
        for (cost, folder) in costs.iter_mut().zip(&folders) {
            cost.size = folder.path().join("sim").metadata()?.len() as f64;
        }
        Ok(costs)
    }
}

/// The CPU time includes that of the command's own children.
fn time(command: &mut Command) -> Result<Cost> {
    let (name, started) = (command::display(command), Instant::now());
    let child = command.stdin(Stdio::null()).spawn();
    let child = child.with_context(|| format!("cannot start `{name}`"))?;
    let mut status = 0;
    // SAFETY: all zeros is a valid rusage, the pointers are to locals, and nothing else waits.
    let (ended, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    ensure!(ended > 0 && status == 0, "`{name}` failed");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    Ok(Cost { cpu, wall: started.elapsed().as_secs_f64(), size: 0.0 })
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        self.cpu += other.cpu;
        self.wall += other.wall;
        self.size += other.size;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_weighs_programs_by_their_time_and_names_the_slowest() {
        let cost = |seconds, size| Cost { cpu: seconds, wall: 2.0 * seconds, size };
        let (large, small) = ([cost(9.0, 3e3), cost(9.0, 5e3)], [cost(1.0, 1e3), cost(2.0, 3e3)]);
        assert_eq!(
            row("-O2", &[("large", large), ("small", small)]),
            "| `-O2` | 10.0 | 1.10× | 1.10× | 2.00×, small | 2 | 4 |"
        );
    }
}
