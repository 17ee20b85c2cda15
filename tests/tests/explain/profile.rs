//! `tweto run --profile`, on runs whose time is known to lie in one place.

use crate::bench::*;
use anyhow::{Result, ensure};
use serde_json::Value;
use tweto_tests::{Program, fixture, tool};

const PARTS: [&str; 4] = ["model", "transport", "scheduler", "without_bitcode"];

fn share(samples: &Value, report: &Value) -> f64 {
    samples.as_f64().unwrap_or(f64::NAN) / report["profile"]["samples"].as_f64().unwrap_or(0.0)
}

/// Returns the report, in which most of the time must be in `part`.
fn expect_mostly(part: &str, program: &Program) -> Result<Value> {
    let report = program.run()?.report;
    let profile = &report["profile"];
    let sum: u64 = PARTS.iter().filter_map(|part| profile[part].as_u64()).sum();
    ensure!(sum >= 15 && profile["samples"] == sum, "{profile}");
    ensure!(share(&profile[part], &report) > 0.55, "not mostly {part}: {profile} of {program:?}");
    Ok(report)
}

#[test]
fn the_time_is_split_with_and_without_tweto() -> Result<()> {
    with_bench(|bench| {
        let modes = [("model", PARTS[0]), ("transport", PARTS[1]), ("scheduler", PARTS[2])];
        for (mode, part) in modes.into_iter().chain([("side-foo", PARTS[3])]) {
            expect_mostly(part, &bench.run(&["--profile"], "sim", mode))?;
            // Only a line table shows what clang inlined in native code.
            let executable = if mode == "transport" { "sim-g" } else { "sim" };
            expect_mostly(part, &bench.run(&["--profile"], executable, mode).env("TWETO", "off"))?;
        }
        Ok(())
    })
}

#[test]
fn the_summary_leads_with_the_time_in_specialised_code() -> Result<()> {
    with_bench(|bench| {
        let program = bench.run(&["--profile"], "sim", "model");
        for (mode, is_specialised) in [("eager", true), ("off", false)] {
            let outcome = program.env("TWETO", mode).run()?;
            let [specialised, possible] = ["specialised", "with_bitcode"]
                .map(|member| share(&outcome.report["profile"][member], &outcome.report));
            ensure!(possible > 0.8 && (specialised > 0.8) == is_specialised, "{outcome:?}");
            expect_all(&outcome.stderr, &["Tweto pass report\n  specialised "])?;
        }
        Ok(())
    })
}

#[test]
fn data_types_tracing_and_reporting_have_figures_of_their_own() -> Result<()> {
    with_bench(|bench| {
        let topics = ["data_types", "tracing", "reporting"];
        for hot in topics {
            let report = bench.run(&["--profile"], "sim", hot).run()?.report;
            for topic in topics {
                let share = share(&report["profile"][topic], &report);
                ensure!(
                    if topic == hot { share > 0.5 } else { share < 0.2 },
                    "{hot}: {}",
                    report["profile"]
                );
            }
        }
        Ok(())
    })
}

#[test]
fn the_call_that_has_the_time_comes_first() -> Result<()> {
    with_bench(|bench| {
        let calls = [("bus", "Bus::transport"), ("side", "Cpu::run"), ("plain", "Cpu::run")];
        for (hot, _) in calls {
            let program = bench.run(&["--profile"], "sim", &format!("{hot}-foo"));
            let report = expect_mostly("without_bitcode", &program)?;
            let library = &report["profile"]["libraries"][0];
            ensure!(library["name"] == "libfoo.so" && share(&library["samples"], &report) > 0.55);
            for (name, function) in calls {
                let share = share(&call(&report, name, function)?["samples"], &report);
                ensure!(if name == hot { share > 0.55 } else { share < 0.2 }, "{name}: {report}");
            }
            let text = bench.report(&[])?.stdout;
            let first = format!("Calls that were left or end in native code\n  {}: ", line(hot));
            expect_all(&text, &[&first, "% in libfoo.so\n"])?;
        }
        Ok(())
    })
}

#[test]
fn a_model_that_uses_signals_sleeps_forks_and_fills_its_stack_sees_no_profile() -> Result<()> {
    with_bench(|bench| {
        for mode in ["eager", "off"] {
            let program = bench.run(&["--profile"], "sim", "host").env("TWETO", mode);
            let outcome = succeeded(program.run()?)?;
            let expected = "ticks 1, strays 0, interruptions 0, child 5\nlamp 3\n";
            ensure!(outcome.stdout == expected, "{outcome:?}");
            let profile = &outcome.report["profile"];
            let names = profile["functions"].to_string();
            ensure!(profile["samples"].as_u64() > Some(5), "{profile}");
            // Only the child calls the library.
            ensure!(names.contains("work_near") && !names.contains("foo_stir"), "{profile}");
        }
        Ok(())
    })
}

#[test]
fn a_run_that_is_killed_still_has_its_profile() -> Result<()> {
    with_bench(|bench| {
        let report = expect_mostly("model", &bench.run(&["--profile"], "sim", "crash"))?;
        ensure!(report["run_seconds"].is_null(), "{report}");
        Ok(())
    })
}

#[test]
fn a_profile_that_cannot_start_costs_a_message() -> Result<()> {
    with_bench(|bench| {
        let program = bench.program(built("sim"), &[""]).env("TWETO_PROFILE", "absent");
        let outcome = succeeded(program.run()?)?;
        ensure!(outcome.stdout == "lamp 3\n" && outcome.optimized("processes") > 0, "{outcome:?}");
        expect_all(&outcome.stderr, &["tweto: cannot profile: cannot write", "absent"])
    })
}

#[test]
fn a_platform_file_takes_the_options_on_either_side() -> Result<()> {
    with_bench(|bench| {
        // The user's own cache has the models that other tests have built.
        let run = Program::new(tool("tweto"), bench.folder).env("TWETO", "eager").arg("run");
        let run = run.arg("--profile").arg(fixture("../platforms/minimal.yaml"));
        let outcome = succeeded(run.arg("--html").arg("page.html").run()?)?;
        ensure!(outcome.report["profile"]["samples"].is_u64(), "{outcome:?}");
        let mut sites = items(&outcome.report, "site_list");
        ensure!(sites.any(|site| site["routes"][0][1].is_string()), "{outcome:?}");
        let page = std::fs::read_to_string(bench.folder.join("page.html"))?;
        expect_all(&page, &["<title>minimal.yaml", "<svg"])
    })
}
