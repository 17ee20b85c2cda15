//! The core as a binary translator. The equivalence cases `translated-*` break its guesses.

use crate::desk::{Desk, at_desk, project};
use anyhow::{Result, ensure};
use tweto_tests::Outcome;

/// Runs `arguments` natively, and then with Tweto until the code is guided.
fn compare(desk: &Desk, arguments: &str) -> Result<Outcome> {
    let native = desk.tweto(&format!("run {arguments}"))?;
    let eager = desk.program(&format!("run --profile {arguments}")).env("TWETO", "eager");
    for _ in 0..3 {
        let run = eager.env("TWETO_STRESS", "guided").run()?;
        ensure!(run.stdout == native.stdout, "{arguments}:\n{}\n{}", run.stdout, native.stdout);
        ensure!(run.report["end"] == native.report["end"], "{arguments}: {}", run.report["end"]);
        if run.report["guided"] == true {
            return Ok(run);
        }
    }
    anyhow::bail!("no run was guided")
}

#[test]
fn one_compile_serves_firmware_of_every_kind() -> Result<()> {
    at_desk(|desk| {
        std::os::unix::fs::symlink(project("benches"), desk.folder.join("benches"))?;
        for kind in (0..4).rev() {
            let set = format!("--set cpu.image.defines.KIND={kind}");
            let run = compare(desk, &format!("benches/firmware/kinds.yaml {set}"))?;
            let translation = &run.report["translations"][0];
            let steps = translation["translated_steps"].as_u64();
            ensure!(steps > Some(100_000), "{kind}: {translation:#}");
            ensure!(
                run.stderr.contains("% of the steps of tweto::models::Rv32::run()"),
                "{}",
                run.stderr
            );
        }
        Ok(())
    })
}

#[test]
fn interrupts_and_dma_fall_on_the_same_instruction_and_the_profile_names_the_code() -> Result<()> {
    at_desk(|desk| {
        let run = compare(desk, "platforms/riscv-soc.yaml --set cpu.image.defines.ROUNDS=100")?;
        let functions = run.report["profile"]["functions"].as_array().into_iter().flatten();
        let mut of_model = functions.filter(|it| it["part"] == "model");
        ensure!(of_model.any(|it| it["name"] == "translated guest code"), "{}", run.stderr);
        Ok(())
    })
}

#[test]
fn the_report_says_what_keeps_a_core_from_being_translated() -> Result<()> {
    at_desk(|desk| {
        let run = compare(desk, "platforms/riscv-soc.yaml --set cpu.trace=true --time 5ms")?;
        let said = ["translated  nothing of the loop in", "because most steps come to a call of"];
        ensure!(said.iter().all(|text| run.stderr.contains(text)), "{}", run.stderr);
        Ok(())
    })
}
