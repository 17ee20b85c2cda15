//! gdb and perf on specialised code, when it is compiled and when it comes from the cache.

use crate::bench::*;
use anyhow::{Result, ensure};
use tweto_tests::Outcome;

/// Runs the `commands`, each as if it were typed.
fn gdb(bench: &Bench, executable: &str, commands: &[&str]) -> Result<Outcome> {
    let mut arguments = vec!["-nx", "-batch", "-ex", "set breakpoint pending on"];
    arguments.extend(commands.iter().flat_map(|command| ["-ex", command]));
    bench.program("gdb", &arguments).arg("--args").arg(built(executable)).run()
}

/// Whether the backtrace has these functions at these lines, in this order.
fn has_frames(outcome: &Outcome, frames: &[(&str, &str)]) -> bool {
    let mut shown = outcome.stdout.lines().filter(|frame| frame.starts_with('#'));
    frames.iter().all(|(function, name)| {
        shown.any(|frame| frame.contains(function) && frame.ends_with(&line(name)))
    })
}

#[test]
fn gdb_stops_at_a_line_and_shows_each_inlined_caller() -> Result<()> {
    with_bench(|bench| {
        let stop = format!("break {}", line("ram"));
        for cache in ["miss", "hit"] {
            let outcome = gdb(bench, "sim-g", &[&stop, "run", "backtrace", "info symbol $pc"])?;
            ensure!(outcome.report["cache"] == cache, "{outcome:?}");
            let frames =
                [("Ram::transport", "ram"), ("Bus::transport", "bus"), ("Cpu::access", "cpu")];
            ensure!(has_frames(&outcome, &frames), "{outcome:?}");
            expect_all(
                &outcome.stdout,
                &["payload.get_data_length()); // line: ram", "tweto.0.cpu"],
            )?;
        }
        Ok(())
    })
}

#[test]
fn gdb_shows_the_lines_of_calls_without_g() -> Result<()> {
    with_bench(|bench| {
        let commands = ["break foo_stir", "run", "backtrace", "up", "info symbol $pc"];
        let outcome = gdb(bench, "sim", &commands)?;
        ensure!(has_frames(&outcome, &[("Cpu::run", "plain")]), "{outcome:?}");
        expect_all(&outcome.stdout, &["tweto.0.cpu"])
    })
}

#[test]
fn perf_names_the_process_after_the_run_has_ended() -> Result<()> {
    with_bench(|bench| {
        let record = ["record", "--no-buildid-cache", "--event=cpu-clock:u", "--output=perf.data"];
        let report = ["report", "--input=perf.data", "--stdio", "--comms=sim", "--sort=dso,symbol"];
        // The second compile follows the first run.
        for cache in ["miss", "miss", "hit"] {
            let run = bench.program("perf", &record).arg(built("sim")).arg("model").run()?;
            ensure!(succeeded(run)?.report["cache"] == cache);
            let table = succeeded(bench.program("perf", &report).run()?)?.stdout;
            let first = table.lines().find(|row| !row.starts_with('#')).unwrap_or_default();
            let is_named =
                ["] tweto.0.cpu.run", "] Bus::transport"].iter().any(|it| first.contains(it));
            ensure!(first.contains(" tweto-") && is_named, "{table}");
        }
        Ok(())
    })
}

#[test]
fn the_copy_for_perf_cannot_change_the_run() -> Result<()> {
    with_bench(|bench| {
        let program = bench.program(built("sim"), &[""]);
        succeeded(program.run()?)?;
        for damage in ["dd if=/dev/zero bs=1k count=32 conv=notrunc of=$0", ": > $0", "rm $0"] {
            let script = format!("sh -c '{damage}' cache/code/*/tweto-*.so");
            succeeded(bench.program("sh", &["-c", &script]).run()?)?;
            let outcome = succeeded(program.run()?)?;
            ensure!(outcome.stdout == "lamp 3\n" && outcome.stderr.is_empty(), "{outcome:?}");
            ensure!(outcome.report["cache"] == "hit" && outcome.optimized("processes") > 0);
        }
        Ok(())
    })
}
