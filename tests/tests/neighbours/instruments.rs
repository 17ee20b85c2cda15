//! Sanitizers report, and coverage counts, as they do without Tweto.

use crate::project::{Project, printed};
use crate::with_devices;
use anyhow::{Result, ensure};
use tweto_tests::{Outcome, Program};

/// The sanitizers' shadow memory does not fit beside the most random of address layouts.
fn at_fixed_addresses(project: &Project) -> Program {
    let program = Program::new("setarch", &project.folder).arg("-R").arg("./sim");
    let can = program.env("TWETO", "off").run().is_ok_and(|it| !it.stderr.contains("setarch"));
    if can { program.env("TWETO", "eager") } else { project.program("sim") }
}

/// `sim` must be clean without `fault`, and with it report `finding`. Returns the clean run.
fn check_sanitizer(program: &Program, fault: &str, finding: &str) -> Result<Outcome> {
    let clean = program.run()?;
    ensure!(clean.status.success() && clean.stdout == printed(0..1000, 31), "{clean:?}");
    ensure!(!clean.stderr.contains("Sanitizer: "), "{clean:?}");
    let faulty = program.env("FAULT", fault);
    let (ours, native) = (faulty.run()?, faulty.env("TWETO", "off").run()?);
    ensure!(ours.stderr.contains(finding) && ours.stderr.contains("faults.cpp"), "{ours:?}");
    ensure!(!ours.status.success() && ours.status == native.status, "{ours:?}\n{native:?}");
    Ok(clean)
}

/// Only the device is instrumented, so its caller is specialised.
fn check_mixed(options: &str, fault: &str, finding: &str) -> Result<()> {
    with_devices(|project| {
        project.sh(&format!("$CXX -g {options} main.o faults.cpp mixer.o -lsystemc -o sim"))?;
        let clean = check_sanitizer(&at_fixed_addresses(project), fault, finding)?;
        ensure!(clean.optimized("processes") == 1 && clean.optimized("call_sites") >= 2);
        Ok(())
    })
}

#[test]
fn address_sanitizer_in_one_file() -> Result<()> {
    check_mixed("-fsanitize=address", "heap", "heap-buffer-overflow")
}

#[test]
fn leak_sanitizer_finds_the_models_leak_and_none_of_twetos() -> Result<()> {
    with_devices(|project| {
        project.sh("$CXX -g -fsanitize=leak main.o faults.cpp mixer.o -lsystemc -o sim")?;
        let clean = check_sanitizer(&project.program("sim"), "leak", "detected memory leaks")?;
        ensure!(clean.stderr.is_empty() && clean.optimized("processes") == 1, "{clean:?}");
        Ok(())
    })
}

#[test]
fn thread_sanitizer_in_one_file() -> Result<()> {
    check_mixed("-fsanitize=thread", "race", "data race")
}

#[test]
fn address_sanitizer_in_every_file() -> Result<()> {
    with_devices(|project| {
        project
            .sh("$CXX -O0 -g -fsanitize=address main.cpp faults.cpp mixer.cpp -lsystemc -o sim")?;
        let program = at_fixed_addresses(project);
        let clean = check_sanitizer(&program, "heap", "heap-buffer-overflow")?;
        ensure!(clean.stderr.contains("no process has bitcode"), "{clean:?}");
        ensure!(clean.report["turned_off"].to_string().contains("a sanitizer"), "{clean:?}");
        Ok(())
    })
}

#[test]
fn undefined_behaviour_sanitizer_in_specialised_code() -> Result<()> {
    with_devices(|project| {
        project.sh("$CXX -fsanitize=undefined -fno-sanitize-recover=all main.cpp faults.cpp \
                    mixer.cpp -lsystemc -o sim")?;
        let clean = check_sanitizer(&project.program("sim"), "integer", "signed integer overflow")?;
        ensure!(clean.report["site_list"].to_string().contains("Mixer::apply"), "{clean:?}");
        Ok(())
    })
}

#[test]
fn memory_sanitizer_keeps_the_plugin_out() -> Result<()> {
    with_devices(|project| {
        project.sh("$CXX -g -fsanitize=memory main.o faults.cpp mixer.o -lsystemc -o sim")?;
        // The kernel is not instrumented, so what it passes to the C library looks unset.
        let unchecked = "intercept_memcmp=0:intercept_strlen=0:intercept_strcmp=0:check_printf=0";
        let program = at_fixed_addresses(project).env("MSAN_OPTIONS", unchecked);
        let clean = check_sanitizer(&program, "unset", "use-of-uninitialized-value")?;
        ensure!(clean.stderr.contains("MemorySanitizer would report"), "{clean:?}");
        ensure!(clean.report["warnings"].to_string().contains("MemorySanitizer"), "{clean:?}");
        Ok(())
    })
}

/// `counts` runs after `sim`, and prints and clears what it counted. Returns that.
fn check_counts(project: &Project, counts: &str, optimized: u64) -> Result<String> {
    let count = |mode| {
        let outcome = project.program("sim").env("TWETO", mode).run()?;
        ensure!(outcome.status.success(), "{outcome:?}");
        ensure!(mode == "off" || outcome.optimized("processes") == optimized, "{outcome:?}");
        anyhow::Ok(outcome.stdout + &project.sh(counts)?)
    };
    let native = count("off")?;
    for _cold_then_warm in 0..2 {
        let ours = count("eager")?;
        ensure!(ours == native, "the counts differ:\n{ours}\nTWETO=off:\n{native}");
    }
    Ok(native)
}

const PROFILE: &str = "llvm-profdata-19 show --all-functions --counts default.profraw";

#[test]
fn coverage_of_some_files() -> Result<()> {
    with_devices(|project| {
        project.sh("clang-19 -O2 -c hooks.c")?;
        let gcov = "llvm-cov-19 gcov -t mixer.gcda; rm *.gcda";
        for (options, counts, expected) in [
            ("--coverage", gcov, " 1000:"),
            ("-fprofile-instr-generate -fcoverage-mapping", PROFILE, "count: 1000"),
            ("-fprofile-generate=.", &PROFILE.replace("default", "*"), "[1000"),
            ("-fsanitize-coverage=func,trace-pc", "", "300"),
            ("-finstrument-functions", "", "\n60"),
            ("-pg", "test -s gmon.out", "300"),
        ] {
            project.sh(&format!(
                "rm -f *.profraw; $CXX {options} -c device.cpp mixer.cpp
                 $CXX {options} main.o device.o mixer.o hooks.o -lsystemc -o sim"
            ))?;
            let counted = check_counts(project, &format!("{counts}\nrm -f *.profraw"), 1)?;
            ensure!(counted.contains(expected), "{options}: {counted}");
        }
        Ok(())
    })
}

#[test]
fn coverage_of_code_that_other_files_also_have() -> Result<()> {
    with_devices(|project| {
        project.sh("$CXX -O0 -fprofile-instr-generate -mllvm -system-headers-coverage \
                 -DONLY_COPIES -c wires.cpp -o copies.o
                    $CXX -O0 -c wires.cpp
                    $CXX -fprofile-instr-generate copies.o wires.o -lsystemc -o sim")?;
        let counted = check_counts(project, PROFILE, 1)?;
        for function in ["is_odd", "sc_signal_tIbLNS_16sc_writer_policyE0EE5write"] {
            let count = counted.split(function).nth(1).and_then(|rest| rest.lines().nth(3));
            ensure!(
                count.is_some_and(|line| line.ends_with("count: 1000")),
                "{function}: {count:?}"
            );
        }
        Ok(())
    })
}

#[test]
fn coverage_of_every_file() -> Result<()> {
    with_devices(|project| {
        project.sh("$CXX -O0 --coverage -c main.cpp device.cpp mixer.cpp
                    $CXX --coverage main.o device.o mixer.o -lsystemc -o sim")?;
        let counted =
            check_counts(project, "cksum *.gcda; llvm-cov-19 gcov -t mixer.gcda; rm *.gcda", 0)?;
        ensure!(counted.contains(" 1000:"), "{counted}");
        Ok(())
    })
}
