//! The cache saves a compile exactly when it may, and never changes a result.

use anyhow::{Context, Result, ensure};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use tweto_tests::cached_platform::{Workload, build, build_edited};
use tweto_tests::small_platform::succeed;
use tweto_tests::{Outcome, Program, tool, with_scratch};

const USUAL: Workload = Workload::USUAL;
const NOBODY: u32 = 65534;

fn with_platform(test: impl FnOnce(&Program, &Path) -> Result<()>) -> Result<()> {
    with_scratch("cache", |folder| test(&build(folder)?, folder))
}

/// Fails unless the run prints what a native one does.
fn run(program: &Program, workload: Workload) -> Result<Outcome> {
    let program = workload.on(program);
    let (native, outcome) = (program.env("TWETO", "off").run()?, program.run()?);
    ensure!(native.status.success() && outcome.status.success(), "{native:?} {outcome:?}");
    ensure!(outcome.stdout == native.stdout, "expected {}: {outcome:?}", native.stdout);
    Ok(outcome)
}

/// Also fails unless the run is specialised and prints no warning.
fn run_specialised(program: &Program, workload: Workload) -> Result<Outcome> {
    let outcome = run(program, workload)?;
    ensure!(outcome.stderr.is_empty() && outcome.optimized("processes") == 1, "{outcome:?}");
    Ok(outcome)
}

fn expect(cache: &str, program: &Program, workload: Workload) -> Result<Outcome> {
    let outcome = run_specialised(program, workload)?;
    ensure!(
        outcome.report["cache"] == cache && compiled(&outcome) == (cache == "miss"),
        "expected a {cache} for {workload:?}: {:#}",
        outcome.report
    );
    Ok(outcome)
}

fn compiled(outcome: &Outcome) -> bool {
    outcome.report["compile_seconds"].as_f64() > Some(0.0)
}

fn cache_files(program: &Program) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for bucket in fs::read_dir(program.cache_folder().join("code"))? {
        for file in fs::read_dir(bucket?.path())? {
            files.push(file?.path());
        }
    }
    Ok(files)
}

fn entries(program: &Program) -> Result<Vec<PathBuf>> {
    let mut files = cache_files(program)?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "entry"));
    Ok(files)
}

fn only_entry(program: &Program) -> Result<PathBuf> {
    let mut entries = entries(program)?;
    ensure!(entries.len() == 1, "expected one entry: {entries:?}");
    Ok(entries.remove(0))
}

fn cache_bytes(program: &Program) -> Result<u64> {
    cache_files(program)?.iter().map(|path| Ok(path.metadata()?.len())).sum()
}

#[test]
fn second_run_hits_at_other_addresses_and_without_an_optimiser() -> Result<()> {
    with_platform(|program, folder| {
        let cold = expect("miss", program, USUAL)?;
        ensure!(cold.report["watch"]["words"].as_u64() > Some(0), "{:#}", cold.report);
        // This moves the stack, where the modules are, even on a host with ASLR switched off.
        let moved = program.env("PADDING", "x".repeat(10_000));
        let warm = expect("hit", &moved.env("TWETO_OPTIMIZER", folder.join("absent")), USUAL)?;
        for member in ["processes", "call_sites", "watch"] {
            ensure!(warm.report[member] == cold.report[member], "{member}: {cold:?} {warm:?}");
        }
        Ok(())
    })
}

/// Each image size comes with another seed and count. Only the first two runs may compile.
fn check_images(sizes: &[u32]) -> Result<()> {
    with_platform(|program, _| {
        for (index, &image_words) in (0..).zip(sizes) {
            let workload =
                Workload { seed: 7 * index + 1, count: 5000 + 999 * index, image_words, ..USUAL };
            match index {
                0 | 1 => run_specialised(program, workload)?,
                _ => expect("hit", program, workload)?,
            };
        }
        Ok(())
    })
}

#[test]
fn other_seeds_counts_and_images_take_at_most_two_compiles() -> Result<()> {
    check_images(&[700, 300, 1024, 5000, 33])?;
    check_images(&[100_000, 1_000_000, 700, 200_000])
}

#[test]
fn images_that_outgrow_the_heap_take_no_third_compile() -> Result<()> {
    // malloc gives the last two a mapping of their own.
    check_images(&[700, 300, 100_000, 1_000_000])
}

#[test]
fn another_topology_misses() -> Result<()> {
    with_platform(|program, _| {
        expect("miss", program, USUAL)?;
        expect("miss", program, Workload { targets: 4, ..USUAL })?;
        expect("hit", program, USUAL)?;
        // The same modules, bound in another order, may share code if the results are right.
        run_specialised(program, Workload { first_port: 1, ..USUAL })?;
        Ok(())
    })
}

#[test]
fn stress_mode_has_entries_of_its_own() -> Result<()> {
    with_platform(|program, _| {
        expect("miss", program, USUAL)?;
        expect("hit", &program.env("TWETO_STRESS", "0"), USUAL)?;
        expect("miss", &program.env("TWETO_STRESS", "1"), USUAL)?;
        expect("hit", &program.env("TWETO_STRESS", "1"), USUAL).map(drop)
    })
}

#[test]
fn changed_source_misses() -> Result<()> {
    with_platform(|program, folder| {
        let before = expect("miss", program, USUAL)?;
        let after = expect("miss", &build_edited(folder)?, USUAL)?;
        ensure!(before.stdout != after.stdout, "the edit has no effect");
        Ok(())
    })
}

#[test]
fn remap_is_reported_and_then_learnt() -> Result<()> {
    with_platform(|program, _| {
        let workload = Workload { remap_at_ns: Some(20_000), ..USUAL };
        let watch = &expect("miss", program, workload)?.report["watch"];
        let line = &watch["list"][0];
        ensure!(watch["failed_checks"].as_u64() > Some(0), "{watch:#}");
        ensure!(line["failed_checks"].as_u64() > Some(0) && line["changed_words"] == 2, "{line:#}");
        ensure!(line["function"].as_str().is_some_and(|f| f.contains("Cpu::run")), "{line:#}");
        ensure!(line["processes"] == serde_json::json!(["cpu.run"]), "{line:#}");

        run_specialised(program, workload)?;
        let watch = &expect("hit", program, workload)?.report["watch"];
        ensure!(watch["failed_checks"] == 0, "{watch:#}");
        ensure!(watch["list"][0]["passed_checks"].as_u64() > Some(0), "{watch:#}");
        Ok(())
    })
}

#[test]
fn sixteen_runs_together_compile_once() -> Result<()> {
    with_platform(|program, folder| {
        let native = USUAL.on(program).env("TWETO", "off").run()?;
        let start = |index: usize| {
            let own = folder.join(index.to_string());
            fs::create_dir(&own)?;
            let copy = Program::new(program.executable(), own).env("TWETO", "eager");
            USUAL.on(&copy.env("TWETO_CACHE_DIR", program.cache_folder())).run()
        };
        let outcomes: Vec<Outcome> = thread::scope(|scope| {
            let runs: Vec<_> = (0..16).map(|index| scope.spawn(move || start(index))).collect();
            runs.into_iter().map(|run| run.join().unwrap()).collect::<Result<_>>()
        })?;
        for outcome in &outcomes {
            ensure!(outcome.status.success() && outcome.stdout == native.stdout, "{outcome:?}");
            ensure!(
                outcome.stderr.is_empty() && outcome.optimized("processes") == 1,
                "{outcome:?}"
            );
        }
        let counts = ["miss", "hit"]
            .map(|cache| outcomes.iter().filter(|run| run.report["cache"] == cache).count());
        ensure!(counts == [1, 15], "misses and hits: {counts:?}");
        only_entry(program).map(drop)
    })
}

#[test]
fn damaged_entry_is_replaced() -> Result<()> {
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| {
            let in_the_code = bytes.len() * 3 / 4;
            bytes[in_the_code] ^= 1;
        },
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    with_platform(|program, _| {
        expect("miss", program, USUAL)?;
        for damage in damages {
            let entry = only_entry(program)?;
            let mut bytes = fs::read(&entry)?;
            damage(&mut bytes);
            fs::write(entry, bytes)?;
            expect("miss", program, USUAL)?;
            expect("hit", program, USUAL)?;
        }
        only_entry(program).map(drop)
    })
}

// Permissions do not stop root, so these put a regular file where a folder is needed.
#[test]
fn unusable_folder_costs_only_speed() -> Result<()> {
    with_platform(|program, folder| {
        fs::write(folder.join("file"), "")?;
        expect("miss", &program.env("TWETO_CACHE_DIR", folder.join("file/cache")), USUAL)?;

        expect("miss", program, USUAL)?;
        let bucket = only_entry(program)?.with_file_name("").components().collect::<PathBuf>();
        fs::remove_dir_all(&bucket)?;
        fs::write(bucket, "")?;
        // A remap also has something to write while running.
        expect("miss", program, Workload { remap_at_ns: Some(20_000), ..USUAL }).map(drop)
    })
}

/// Expects `line` alone, a compile in place of the entry, and that `entry` stays.
fn expect_passed_over(program: &Program, entry: &Path, line: &str) -> Result<()> {
    let outcome = run(program, USUAL)?;
    ensure!(outcome.stderr == format!("tweto: {line}\n"), "expected {line}: {outcome:?}");
    ensure!(outcome.report["cache"] == "miss" && compiled(&outcome), "{outcome:?}");
    ensure!(entry.exists(), "{} was removed", entry.display());
    Ok(())
}

fn refusal(culprit: &Path) -> String {
    format!("refused a cache entry: another user could write {}", culprit.display())
}

/// Compiles into an empty cache, and returns the entry with the file or folder `level` above it.
fn fresh_entry(program: &Program, level: usize) -> Result<(PathBuf, PathBuf)> {
    let _ = fs::remove_dir_all(program.cache_folder());
    expect("miss", program, USUAL)?;
    let entry = only_entry(program)?;
    let above = entry.ancestors().nth(level).context("the path is too short")?.into();
    Ok((entry, above))
}

#[test]
fn world_writable_entry_or_folder_is_refused_and_kept() -> Result<()> {
    with_platform(|program, folder| {
        // The entry, its bucket, `code` and the cache folder.
        for level in 0..4 {
            let (entry, path) = fresh_entry(program, level)?;
            let before = path.metadata()?.permissions();
            fs::set_permissions(&path, Permissions::from_mode(before.mode() | 0o002))?;
            let farm = run(&program.env("TWETO_OPTIMIZER", folder.join("absent")), USUAL)?;
            ensure!(farm.stderr.contains(&refusal(&path)), "the cause is hidden: {farm:?}");
            expect_passed_over(program, &entry, &refusal(&path))?;
            if path.is_dir() {
                fs::set_permissions(&path, before)?;
                ensure!(only_entry(program)? == entry, "a refused folder got another entry");
            }
            expect("hit", program, USUAL)?;
        }
        Ok(())
    })
}

#[test]
fn another_users_entry_or_folder_is_refused_and_kept() -> Result<()> {
    with_platform(|program, folder| {
        if folder.metadata()?.uid() != 0 {
            // The harness hides what a passing test prints through the macros.
            let line = "SKIPPED another_users_entry_or_folder_is_refused_and_kept: it needs root\n";
            return Ok(std::io::stderr().write_all(line.as_bytes())?);
        }
        for level in [0, 3] {
            let (entry, path) = fresh_entry(program, level)?;
            chown(&path, Some(NOBODY), None)?;
            expect_passed_over(program, &entry, &refusal(&path))?;
        }
        Ok(())
    })
}

/// Permissions do not stop root, so this library fails for each path that holds `FAILING_PATH`.
/// Loaded libraries are part of the key, so the runs that fill the cache need it too.
fn with_fallible_open(program: &Program, folder: &Path) -> Result<Program> {
    let source = r#"#include <cerrno>
        #include <cstdlib>
        #include <cstring>
        #include <sys/syscall.h>
        #include <unistd.h>
        extern "C" int open64(const char* path, int flags, int mode) {
            const char* part = std::getenv("FAILING_PATH");
            if (part && std::strstr(path, part)) return errno = std::atoi(std::getenv("ERRNO")), -1;
            return syscall(SYS_open, path, flags, mode);
        }"#;
    fs::write(folder.join("fail.cpp"), source)?;
    let options = ["-shared", "-fPIC", "fail.cpp", "-o", "fail.so"];
    succeed(Command::new("g++").current_dir(folder).args(options))?;
    Ok(program.env("LD_PRELOAD", folder.join("fail.so")))
}

fn failing_to_open(program: &Program, part: &str, errno: i32) -> Program {
    program.env("FAILING_PATH", part).env("ERRNO", errno.to_string())
}

#[test]
fn unreadable_entry_is_named_and_kept() -> Result<()> {
    with_platform(|program, folder| {
        let program = &with_fallible_open(program, folder)?;
        for errno in [libc::EACCES, libc::EIO] {
            let (entry, _) = fresh_entry(program, 0)?;
            let error = std::io::Error::from_raw_os_error(errno);
            let line = format!("cannot read {} in the cache: {error}", entry.display());
            expect_passed_over(&failing_to_open(program, ".entry", errno), &entry, &line)?;
        }
        Ok(())
    })
}

#[test]
fn unreadable_unstable_words_are_not_replaced() -> Result<()> {
    with_platform(|program, folder| {
        let (program, name) = (&with_fallible_open(program, folder)?, "unstable-words");
        let remap = Workload { remap_at_ns: Some(20_000), ..USUAL };
        expect("miss", program, remap)?;
        let mut files = cache_files(program)?.into_iter();
        let file = files.find(|file| file.ends_with(name)).context(name)?;
        // While it is open, no new file can get its number.
        let before = fs::File::open(&file)?;
        expect("miss", &failing_to_open(program, name, libc::EIO), remap)?;
        ensure!(file.metadata()?.ino() == before.metadata()?.ino(), "{name} was written again");
        Ok(())
    })
}

#[test]
fn result_with_a_warning_is_not_kept() -> Result<()> {
    with_platform(|program, folder| {
        // Written by another process, so that no thread of this one can fork with it open.
        let script = r"printf '#!/bin/sh\ncat answer >&0; exec cat\n' > stub; chmod +x stub";
        succeed(Command::new("sh").current_dir(folder).args(["-c", script]))?;
        for (warnings, kept) in [(vec!["a unit is damaged"], 0), (vec![], 1)] {
            let message = serde_json::json!({"Done": {"warnings": warnings}}).to_string();
            let length = (message.len() as u64).to_le_bytes();
            fs::write(folder.join("answer"), [&length, message.as_bytes(), &[0; 8]].concat())?;
            let outcome = run(&program.env("TWETO_OPTIMIZER", folder.join("stub")), USUAL)?;
            ensure!(outcome.report["scheduler"]["optimized"] == true, "not used: {outcome:?}");
            ensure!(entries(program)?.len() == kept, "with {warnings:?}");
        }
        Ok(())
    })
}

#[test]
fn size_is_capped_and_the_oldest_entry_goes() -> Result<()> {
    with_platform(|program, _| {
        let largest = Workload { targets: 4, ..USUAL };
        expect("miss", program, largest)?;
        let (oldest, limit) = (only_entry(program)?, cache_bytes(program)? * 5 / 4);
        let capped = program.env("TWETO_CACHE_SIZE", limit.to_string());
        expect("miss", &capped, USUAL)?;
        let bytes = cache_bytes(program)?;
        ensure!(bytes <= limit && !oldest.exists(), "{bytes} bytes, with a limit of {limit}");
        expect("hit", &capped, USUAL)?;

        expect("miss", &program.env("TWETO_CACHE_SIZE", "1k"), largest)?;
        ensure!(entries(program)?.is_empty(), "an entry larger than the limit is kept");
        Ok(())
    })
}

#[test]
fn info_describes_the_cache_and_clear_empties_it() -> Result<()> {
    with_platform(|program, folder| {
        let tweto = Program::new(tool("tweto"), folder)
            .env("TWETO_CACHE_SIZE", "3MiB")
            .env("XDG_CACHE_HOME", folder.join("home"));
        let says = |action: &str, parts: &[&str]| {
            let outcome = tweto.arg("cache").arg(action).run()?;
            let has_parts = parts.iter().all(|part| outcome.stdout.contains(part));
            ensure!(outcome.status.success() && has_parts, "expected {parts:?}: {outcome:?}");
            Ok(())
        };
        let cache = program.cache_folder().display().to_string();
        says("info", &[&cache, "entries  0\n"])?;
        expect("miss", program, USUAL)?;
        says("info", &[&cache, "entries  1\n", "of 3.0 MiB"])?;

        let stranger = program.cache_folder().join("notes");
        fs::write(&stranger, "")?;
        says("clear", &["removed", &cache])?;
        ensure!(cache_files(program)?.is_empty() && stranger.exists(), "the wrong files remain");
        says("info", &["entries  0\n"])?;
        expect("miss", program, USUAL).map(drop)
    })
}
