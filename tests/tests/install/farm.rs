//! A program on machines that have no Tweto, clang, lld or LLVM.

use crate::machine::{Machine, PROGRAMS, tools};
use anyhow::{Result, ensure};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tweto_tests::cached_platform::Workload;
use tweto_tests::{Outcome, Program, target_folder, tool, with_scratch};

/// Its remap comes after the last transaction.
const USUAL: Workload = Workload { remap_at_ns: Some(1_000_000), ..Workload::USUAL };
const REMAPPED: Workload = Workload { remap_at_ns: Some(20_000), ..USUAL };

/// Linked by an installation that is then deleted, so the optimiser that it remembers is gone.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = target_folder().join("tmp/farm");
    fs::create_dir_all(&folder).unwrap();
    let script = format!(
        r#"mkdir -p bin; cp "$TOOLS"/{{{}}} bin
           tweto-cxx -std=c++17 -O2 "$FIXTURES/cached-platform/main.cpp" -lsystemc -o sim
           rm -r bin 'home cache'"#,
        PROGRAMS.join(",")
    );
    Machine::fresh(&folder, &folder.join("bin")).env("TOOLS", tools()).run(&script, &[]).unwrap();
    folder.join("sim")
});

struct Farm<'f> {
    folder: &'f Path,
    sim: PathBuf,
    cache: PathBuf,
}

fn with_farm(test: impl FnOnce(&Farm) -> Result<()>) -> Result<()> {
    with_scratch("farm", |folder| {
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
        // Copied by another process, so that no thread of this one can fork with it open.
        Machine::new(folder, folder).env("SIM", &*EXECUTABLE).run(r#"cp "$SIM" copy"#, &[])?;
        test(&Farm { folder, sim: folder.join("copy"), cache: folder.join("cache") })
    })
}

impl Farm<'_> {
    /// Runs the original, on a machine that has everything.
    fn fill(&self, workload: Workload) -> Result<Outcome> {
        let program = Program::new(&*EXECUTABLE, self.folder).env("TWETO", "eager");
        workload.on(&program.env("TWETO_OPTIMIZER", tool("tweto-optimizer"))).run()
    }

    /// Runs the copy in a folder of its own, with no programs to be found.
    fn job(&self, name: &str, launcher: &[&str]) -> Result<Program> {
        let folder = self.folder.join(name);
        fs::create_dir(&folder)?;
        fs::set_permissions(&folder, Permissions::from_mode(0o777))?;
        let program = Program::new("/usr/bin/env", folder);
        let program = launcher.iter().fold(program, |program, word| program.arg(word));
        Ok(program.arg(&self.sim).env("PATH", "/nonexistent").env("TWETO_CACHE_DIR", &self.cache))
    }
}

/// Fails unless the job gives the native result from cached code, and prints nothing else.
fn expect_fast(job: &Program, workload: Workload) -> Result<Outcome> {
    let job = workload.on(job);
    let (native, outcome) = (job.env("TWETO", "off").run()?, job.run()?);
    ensure!(native.status.success() && outcome.stdout == native.stdout, "{native:?} {outcome:?}");
    ensure!(outcome.report["cache"] == "hit" && outcome.stderr.is_empty(), "{outcome:?}");
    ensure!(outcome.optimized("processes") == 1 && outcome.optimized("call_sites") > 0);
    ensure!(outcome.report["scheduler"]["optimized"] == true, "{outcome:?}");
    Ok(outcome)
}

#[test]
fn with_nothing_it_runs_natively() -> Result<()> {
    with_farm(|farm| {
        let job = USUAL.on(&farm.job("job", &[])?).env("TWETO_CACHE_DIR", "");
        let outcome = job.env("HOME", "").env("XDG_CACHE_HOME", "").run()?;
        ensure!(outcome.status.success() && outcome.stdout == farm.fill(USUAL)?.stdout);
        let line = "tweto: cannot start the optimiser tweto-optimizer";
        ensure!(outcome.stderr.starts_with(line) && outcome.stderr.lines().count() == 1);
        ensure!(outcome.optimized("processes") == 0, "{outcome:?}");
        Ok(())
    })
}

#[test]
fn many_jobs_run_from_a_read_only_cache_without_loading_llvm() -> Result<()> {
    with_farm(|farm| {
        let filled = farm.fill(USUAL)?;
        Machine::new(farm.folder, farm.folder).run("chmod -R a+rX,a-w cache", &[])?;
        // Permissions do not stop root.
        let is_root = farm.folder.metadata()?.uid() == 0;
        let nobody = ["/usr/bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
        let launcher = if is_root { &nobody[..] } else { &[] };
        let job = |index: usize| {
            let outcome = expect_fast(&farm.job(&index.to_string(), launcher)?, USUAL)?;
            ensure!(outcome.report["watch"] == filled.report["watch"], "{outcome:?}");
            Ok(())
        };
        std::thread::scope(|scope| {
            let jobs: Vec<_> = (0..16).map(|index| scope.spawn(move || job(index))).collect();
            jobs.into_iter().try_for_each(|job| job.join().unwrap())
        })?;
        expect_fast(&farm.job("remapped", launcher)?, REMAPPED)?;

        let traced = USUAL.on(&farm.job("traced", launcher)?).env("LD_DEBUG", "files").run()?;
        ensure!(traced.report["cache"] == "hit" && traced.stderr.contains("libsystemc"));
        ensure!(!traced.stderr.contains("LLVM"), "{}", traced.stderr);
        Machine::new(farm.folder, farm.folder).run("chmod -R u+w cache", &[]).map(drop)
    })
}

#[test]
fn a_job_that_remaps_does_not_take_the_code_from_later_jobs() -> Result<()> {
    with_farm(|farm| {
        farm.fill(USUAL)?;
        let job = farm.job("job", &[])?;
        for (workload, remaps) in [(REMAPPED, true), (USUAL, false), (REMAPPED, true)] {
            let failed = expect_fast(&job, workload)?.report["watch"]["failed_checks"] != 0;
            ensure!(failed == remaps, "{workload:?}");
        }
        // What the farm learnt goes into the next compile.
        ensure!(farm.fill(USUAL)?.report["cache"] == "miss");
        ensure!(expect_fast(&job, REMAPPED)?.report["watch"]["failed_checks"] == 0);
        Ok(())
    })
}

#[test]
fn other_inputs_run_from_the_cache_but_another_design_does_not() -> Result<()> {
    with_farm(|farm| {
        farm.fill(USUAL)?;
        let job = farm.job("job", &[])?;
        let other = Workload { seed: 9, count: 7777, image_words: 33, ..USUAL };
        let outcome = expect_fast(&job, other)?;
        ensure!(outcome.report["watch"]["failed_checks"] != 0, "no word differs: {outcome:?}");

        let larger = Workload { targets: 4, ..USUAL };
        let outcome = larger.on(&job).run()?;
        ensure!(outcome.optimized("processes") == 0 && outcome.stdout == farm.fill(larger)?.stdout);
        Ok(())
    })
}

#[test]
fn a_shared_optimiser_without_llvm_is_as_good_as_none_but_a_failing_one_is_reported() -> Result<()>
{
    with_farm(|farm| {
        farm.fill(REMAPPED)?;
        let job = farm.job("job", &[])?.env("TWETO_OPTIMIZER", tool("tweto-optimizer"));
        fs::write(farm.folder.join("libLLVM.so.19.1"), "")?;
        expect_fast(&job.env("LD_LIBRARY_PATH", farm.folder), REMAPPED)?;

        let outcome = REMAPPED.on(&job).env("TWETO", "eager").run()?;
        let has = |piece| outcome.stderr.contains(piece);
        ensure!(has("ld.lld-19") && has("using cached code"), "{outcome:?}");
        ensure!(outcome.optimized("processes") == 1, "{outcome:?}");
        Ok(())
    })
}
