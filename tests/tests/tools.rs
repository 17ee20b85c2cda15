//! `tweto run` and its report, used as an engineer uses them.

use anyhow::{Result, ensure};
use std::fs;
use tweto_tests::small_platform::{build, check_output};
use tweto_tests::{Program, tool, with_scratch};

#[test]
fn the_report_lists_the_design_and_each_site() -> Result<()> {
    with_scratch("tools", |folder| {
        let program = build(folder)?;
        let report = program.run()?.report;
        ensure!(report["version"] == 1 && report["run_seconds"].is_number(), "{report}");
        ensure!(report["design"]["modules"] == 2 && report["design"]["bindings"] == 2, "{report}");
        let process = &report["process_list"][0];
        ensure!(process["name"] == "/tmp/cpu.run" && process["kind"] == "thread", "{report}");
        let sites = report["site_list"].as_array().cloned().unwrap_or_default();
        ensure!(sites.iter().all(|site| site["outcome"] == "direct"), "{report}");
        let reaches =
            |target: &str| sites.iter().any(|s| s["targets"].to_string().contains(target));
        ensure!(reaches("Memory::transport"), "{report}");

        let off = program.env("TWETO", "off").run()?;
        check_output(&off)?;
        ensure!(off.stderr.is_empty() && off.report["process_list"][0]["reason"] == "TWETO=off");
        Ok(())
    })
}

#[test]
fn tweto_run_passes_on_arguments_and_status_and_saves_ir() -> Result<()> {
    with_scratch("tools", |folder| {
        build(folder)?;
        let run = Program::new(tool("tweto"), folder).arg("run");
        let outcome = run.arg("--emit-ir").arg("i r").arg("sim").arg("7").arg("--help").run()?;
        check_output(&outcome)?;
        ensure!(outcome.status.code() == Some(7) && outcome.stdout.ends_with("arguments 3\n"));
        ensure!(outcome.stderr.contains("call sites  2/2 optimized"), "{outcome:?}");
        let ir = |stage| fs::read_to_string(folder.join(format!("i r/_tmp_cpu.run.{stage}.ll")));
        let constructor = "tlm_generic_payloadC1";
        ensure!(ir("before")?.contains(constructor) && !ir("after")?.contains(constructor));

        let absent = run.arg("./absent").run()?;
        ensure!(absent.status.code() == Some(127) && absent.stderr.contains("cannot run ./absent"));
        let plain = run.arg("true").run()?;
        ensure!(plain.status.success() && plain.stderr.contains("no pass report"), "{plain:?}");
        Ok(())
    })
}
