//! Whatever goes wrong, the run is correct and one line on stderr names the cause.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tweto_tests::small_platform::{build, check_output, compile, link, succeed, write_object};
use tweto_tests::{Compiler, Kernel, Program, Release, fixture, tool, with_scratch};

fn check(cause: &str, optimized: u64, prepare: impl Fn(&Path) -> Result<Program>) -> Result<()> {
    with_scratch("failure", |scratch| {
        let outcome = prepare(scratch)?.run()?;
        check_output(&outcome)?;
        ensure!(outcome.status.success(), "{outcome:?}");
        ensure!(outcome.stderr.lines().count() == 1, "{outcome:?}");
        ensure!(
            outcome.stderr.starts_with("tweto: ") && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
        ensure!(outcome.optimized("processes") == optimized, "{outcome:?}");
        Ok(())
    })
}

fn script(folder: &Path, name: &str, body: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    // Written by another process, so that no thread of this one can fork with it open.
    let text = format!("#!/bin/sh\n{body}\n");
    succeed(Command::new("sh").args(["-c", r#"printf %s "$1" > "$0""#]).arg(&path).arg(text))?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(path)
}

/// Links the object after `damage` has changed its bytes.
fn damaged(folder: &Path, damage: impl Fn(&mut [u8]) -> Option<()>) -> Result<Program> {
    write_object(folder)?;
    let mut bytes = fs::read(folder.join("main.o"))?;
    damage(&mut bytes).context("the object has no such part")?;
    fs::write(folder.join("main.o"), bytes)?;
    link(folder, |command| command.arg("main.o"))
}

fn find(bytes: &[u8], pattern: &[u8]) -> Option<usize> {
    bytes.windows(pattern.len()).position(|window| window == pattern)
}

/// The word of the unit's note at `offset` from its name.
fn note_word(bytes: &mut [u8], offset: isize) -> Option<&mut [u8; 4]> {
    let name = find(bytes, b"Tweto\0\0\0")?;
    bytes[name.checked_add_signed(offset)?..].first_chunk_mut()
}

#[test]
fn missing_bitcode() -> Result<()> {
    check("no process has bitcode", 0, |folder| {
        compile(Path::new("g++"), &[], &folder.join("main.o"))?;
        link(folder, |command| command.arg("main.o"))
    })
}

#[test]
fn truncated_bitcode() -> Result<()> {
    check("truncated or damaged bitcode", 0, |folder| {
        damaged(folder, |bytes| {
            note_word(bytes, 12).map(|size| *size = (u32::from_le_bytes(*size) / 2).to_le_bytes())
        })
    })
}

#[test]
fn bitcode_that_runs_past_its_image() -> Result<()> {
    check("truncated or damaged bitcode", 0, |folder| {
        damaged(folder, |bytes| note_word(bytes, 12).map(|size| *size = [0xff; 4]))
    })
}

#[test]
fn corrupted_bitcode() -> Result<()> {
    check("truncated or damaged bitcode", 0, |folder| {
        damaged(folder, |bytes| find(bytes, b"BC\xc0\xde").map(|start| bytes[start + 9000] ^= 1))
    })
}

#[test]
fn bitcode_of_another_version() -> Result<()> {
    check("another version of Tweto", 0, |folder| {
        damaged(folder, |bytes| note_word(bytes, -4).map(|format| format[0] += 1))
    })
}

#[test]
fn missing_optimiser() -> Result<()> {
    check("cannot start the optimiser", 0, |folder| {
        Ok(build(folder)?.env("TWETO_OPTIMIZER", folder.join("absent")))
    })
}

/// The real optimiser, started by a script that does something first.
fn through_script(folder: &Path, body: &str) -> Result<Program> {
    let program = build(folder)?.env("TWETO_OPTIMIZER", script(folder, "optimizer", body)?);
    Ok(program.env("REAL", tool("tweto-optimizer")))
}

#[test]
fn optimiser_that_crashes_in_mid_job() -> Result<()> {
    check("the optimiser crashed (signal: 6", 0, |folder| {
        script(folder, "ld.lld-19", "kill -ABRT $PPID")?;
        through_script(folder, r#"ulimit -c 0; PATH=$PWD exec "$REAL" "$@""#)
    })
}

#[test]
fn optimiser_without_a_linker() -> Result<()> {
    check("install Debian's lld-19", 0, |folder| {
        through_script(folder, r#"PATH=$PWD exec "$REAL" "$@""#)
    })
}

#[test]
fn optimiser_of_another_version() -> Result<()> {
    check("another version of Tweto", 0, |folder| {
        through_script(folder, r#"exec "$REAL" --serve=0"#)
    })
}

#[test]
fn optimiser_that_talks_nonsense() -> Result<()> {
    check("the optimiser crashed", 0, |folder| through_script(folder, "echo nonsense >&0"))
}

#[test]
fn compile_past_its_time_limit() -> Result<()> {
    check("time limit of 0.001 s", 0, |folder| Ok(build(folder)?.env("TWETO_TIME_LIMIT", "0.001")))
}

#[test]
fn untested_kernel_headers() -> Result<()> {
    check("SystemC 9.3.4 is untested", 0, |folder| {
        let header = folder.join("include/sysc/kernel/sc_ver.h");
        fs::create_dir_all(folder.join("include/sysc/kernel"))?;
        let version = [("MAJOR", 9), ("MINOR", 3), ("PATCH", 4)];
        fs::write(header, version.map(|(n, v)| format!("#define SC_VERSION_{n} {v}\n")).concat())?;
        write_object(folder)?;
        // Names that kernel's release, ahead of the one that does the work.
        let names = r#"extern "C" { char _ZN7sc_core31sc_api_version_9_3_4_cxx201703LC1E;
                       char not_ZN7sc_core18sc_module_registry16elaboration_doneEv; }"#;
        fs::write(folder.join("release.cpp"), names)?;
        succeed(Command::new("g++").current_dir(folder).args(["-c", "release.cpp"]))?;
        let inputs = ["-Iinclude", "main.o", "release.o"];
        link(folder, |command| command.env("XDG_CACHE_HOME", folder).args(inputs))
    })
}

#[test]
fn untested_kernel_library() -> Result<()> {
    check("SystemC 2.3.9 is untested", 0, |folder| {
        patched(folder, "namespace sc_core { extern const unsigned sc_version_patch = 9; }")
    })
}

/// The processes are still specialised, and only the report speaks of the scheduler.
fn check_stock_scheduler(reason: &str, prepare: impl Fn(&Path) -> Result<Program>) -> Result<()> {
    with_scratch("stock-scheduler", |scratch| {
        let outcome = prepare(scratch)?.run()?;
        check_output(&outcome)?;
        ensure!(outcome.stderr.is_empty() && outcome.optimized("processes") > 0, "{outcome:?}");
        let scheduler = &outcome.report["scheduler"];
        let given = scheduler["reason"].as_str().unwrap_or_default();
        ensure!(scheduler["optimized"] == false && given.contains(reason), "{scheduler}");
        Ok(())
    })
}

/// Runs the program with `source` in front of the kernel's own definitions.
fn patched(folder: &Path, source: &str) -> Result<Program> {
    fs::write(folder.join("patch.cpp"), source)?;
    let options = ["-shared", "-fPIC", "patch.cpp", "-o", "patch.so"];
    succeed(Command::new("g++").current_dir(folder).args(options))?;
    Ok(build(folder)?.env("LD_PRELOAD", folder.join("patch.so")))
}

#[test]
fn scheduler_switched_off() -> Result<()> {
    check_stock_scheduler("TWETO_SCHEDULER=off", |folder| {
        Ok(build(folder)?.env("TWETO_SCHEDULER", "off"))
    })?;
    check("is not auto or off", 0, |folder| Ok(build(folder)?.env("TWETO_SCHEDULER", "0")))
}

#[test]
fn kernel_with_another_scheduler() -> Result<()> {
    let patches = [
        (
            "queues",
            "namespace sc_core { int sc_notify_time_compare(const void*, const void*) { return 0; } }",
        ),
        (
            "asynchronous",
            r#"extern "C" bool _ZNK7sc_core24sc_prim_channel_registry21pending_async_updatesEv() { return false; }"#,
        ),
        ("sanitizer", r#"extern "C" void __sanitizer_start_switch_fiber() {}"#),
    ];
    patches.iter().try_for_each(|(reason, source)| {
        check_stock_scheduler(reason, |folder| patched(folder, source))
    })
}

#[test]
fn debug_kernel_keeps_its_limit_on_delta_cycles() -> Result<()> {
    with_scratch("debug-kernel", |folder| {
        // The cycle's own file, built for debugging, takes the place of the one in the archive.
        let (release, object) = (Release::V3_0_1, folder.join("cycle.o"));
        let kernel = Kernel::Static(release);
        let source = release.source()?.join("src");
        let mut compile = Command::new("g++");
        compile.args([
            "-std=c++17",
            "-DDEBUG_SYSTEMC",
            "-DSC_BUILD",
            "-DSC_INCLUDE_FX",
            "-c",
            "-I",
        ]);
        compile.arg(&source).arg(source.join("sysc/kernel/sc_simcontext.cpp"));
        succeed(compile.arg("-o").arg(&object))?;
        let compiler = Compiler::under_test().kernel(kernel).flags([object]);
        let program = compiler.build(&fixture("delta-loop"), folder)?;
        let [native, ours] = ["off", "eager"].map(|mode| program.env("TWETO", mode).run());
        let (native, ours) = (native?, ours?);
        ensure!(native.stderr.contains("exceeds the limit of 10000"), "{native:?}");
        ensure!((&ours.stdout, &ours.stderr) == (&native.stdout, &native.stderr), "{ours:?}");
        let reason = ours.report["scheduler"]["reason"].as_str().unwrap_or_default();
        ensure!(ours.optimized("processes") == 1 && reason.contains("DEBUG_SYSTEMC"), "{ours:?}");
        Ok(())
    })
}

/// Valgrind offers no AVX-512, but the optimiser runs outside it.
#[test]
fn emulated_cpu_gets_code_of_its_own() -> Result<()> {
    with_scratch("valgrind", |folder| {
        let program = Compiler::under_test().build(&fixture("wide-vectors"), folder)?;
        let on_host = program.env("TWETO", "eager").run()?;
        let valgrind = Program::new("valgrind", folder).arg("-q").arg("--tool=none");
        let emulated = valgrind.arg(program.executable()).env("TWETO", "eager").run()?;
        ensure!(emulated.status.success() && emulated.stdout == on_host.stdout, "{emulated:?}");
        ensure!(emulated.optimized("processes") == 1, "{emulated:?}");
        Ok(())
    })
}

/// Tweto's own mappings, which it makes through `syscall`, fail once `ALLOWED` have been made.
const SCARCE_MEMORY: &str = r#"#include <cerrno>
    #include <cstdlib>
    #include <dlfcn.h>
    #include <sys/syscall.h>
    extern "C" long syscall(long call, long a, long b, long c, long d, long e, long f) {
        static long left = std::atol(std::getenv("ALLOWED"));
        if (call == SYS_mmap && left-- <= 0) return errno = ENOMEM, -1;
        return ((decltype(&syscall))dlsym(RTLD_NEXT, "syscall"))(call, a, b, c, d, e, f);
    }"#;

#[test]
fn memory_that_runs_out_at_any_point() -> Result<()> {
    with_scratch("scarce-memory", |folder| {
        let program = patched(folder, SCARCE_MEMORY)?;
        // A cold run that fails late costs a compile, so fewer of those are tried.
        for (is_cold, step) in [(true, 7), (false, 1)] {
            for (failures, allowed) in (0..).step_by(step).enumerate() {
                if is_cold {
                    let _ = fs::remove_dir_all(program.cache_folder());
                }
                let outcome = program.env("ALLOWED", format!("{allowed}")).run()?;
                check_output(&outcome).with_context(|| format!("after {allowed} mappings"))?;
                ensure!(outcome.status.success(), "after {allowed} mappings: {outcome:?}");
                if outcome.stderr.is_empty() {
                    ensure!(outcome.optimized("processes") > 0 && failures > 3, "{outcome:?}");
                    break;
                }
                let is_explained = outcome.stderr.starts_with("tweto: too little memory");
                ensure!(is_explained && outcome.stderr.lines().count() == 1, "{outcome:?}");
            }
        }
        Ok(())
    })
}

#[test]
fn panic_during_start_up() -> Result<()> {
    check("internal error", 0, |folder| {
        // The standard library cannot go on without a clock, which the plugin reads as it starts.
        let source = r#"extern "C" int clock_gettime(int, void*) { return -1; }"#;
        patched(folder, source)
    })
}

#[test]
fn message_to_a_pipe_that_nobody_reads() -> Result<()> {
    with_scratch("closed-pipe", |folder| {
        build(folder)?;
        // The plugin has something to say in the first case, and the runtime in the second.
        for trouble in ["export TWETO_OPTIMIZER=absent", "ulimit -f 8"] {
            let pipe = "rm -f pipe; mkfifo pipe; exec 3<>pipe 2>pipe 3<&-";
            let command = format!("{pipe}; {trouble}; exec ./sim");
            let outcome = Program::new("sh", folder).arg("-c").arg(command).run()?;
            check_output(&outcome)?;
            ensure!(outcome.status.success() && outcome.optimized("processes") == 0, "{outcome:?}");
        }
        Ok(())
    })
}

#[test]
fn small_limit_on_open_files() -> Result<()> {
    check("ulimit -n", 0, |folder| {
        build(folder)?;
        Ok(Program::new("sh", folder).arg("-c").arg("ulimit -n 16; exec ./sim"))
    })
}

#[test]
fn unwritable_report() -> Result<()> {
    check("cannot write the report", 0, |folder| {
        Ok(build(folder)?.env("TWETO_REPORT", folder.join("absent/report.json")))
    })
}

#[test]
fn small_limit_on_file_size() -> Result<()> {
    check("ulimit -f", 0, |folder| {
        build(folder)?;
        Ok(Program::new("sh", folder).arg("-c").arg("ulimit -f 8; exec ./sim"))
    })
}

#[test]
fn misspelt_settings() -> Result<()> {
    check("not auto, eager or off", 0, |folder| Ok(build(folder)?.env("TWETO", "of")))?;
    check("is not 0, 1, guided, loops or", 0, |folder| {
        Ok(build(folder)?.env("TWETO_STRESS", "yes"))
    })?;
    check("not a number of seconds", 0, |folder| Ok(build(folder)?.env("TWETO_TIME_LIMIT", "-1")))
}
