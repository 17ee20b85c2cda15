//! Runs the same firmware on the example system and on QEMU's `virt` machine.

use crate::desk::{Desk, at_desk, mentions};
use crate::stream;
use anyhow::{Context, Result, ensure};
use std::time::Duration;
use tweto_tests::Outcome;

/// One for each instruction set and mode of interrupts.
const DEFAULT_STREAMS: u64 = 4;
const STEPS: usize = 4000;
/// RV32IMC in machine mode, and nothing else but A if that is asked for.
const CPU: &str = "rv32,f=false,d=false,s=false,u=false,h=false,mmu=false,\
                   zba=false,zbb=false,zbc=false,zbs=false";

fn run_qemu(desk: &Desk, platform: &str, has_atomics: bool) -> Result<Outcome> {
    // It gets no network, monitor or display.
    let options = "-M virt -nodefaults -nic none -display none -serial stdio -bios none -cpu";
    let qemu = desk.command("qemu-system-riscv32", &options.split(' ').collect::<Vec<_>>());
    let qemu =
        qemu.arg(format!("{CPU},a={has_atomics}")).arg("-kernel").arg(desk.firmware(platform)?);
    qemu.time_limit(Duration::from_secs(60)).run().context("QEMU is in Debian's qemu-system-misc")
}

/// Lines that start with one of `except` may differ.
fn compare(ours: &Outcome, qemu: &Outcome, except: &[&str]) -> Result<()> {
    let [left, right] = [ours, qemu].map(|outcome| {
        let lines = outcome.stdout.lines();
        lines.filter(|line| !except.iter().any(|start| line.starts_with(start))).collect::<Vec<_>>()
    });
    let difference = left.iter().zip(&right).find(|(left, right)| left != right);
    ensure!(difference.is_none(), "our line and QEMU's are {difference:#?}");
    ensure!(
        left.len() == right.len() && left.len() >= 5 && ours.status == qemu.status,
        "{} lines and {}, against QEMU's {} and {}\n{}{}",
        left.len(),
        ours.status,
        right.len(),
        qemu.status,
        ours.stderr,
        qemu.stderr
    );
    Ok(())
}

#[test]
fn the_example_firmware_prints_what_it_does_on_qemu() -> Result<()> {
    at_desk(|desk| {
        let platform = "platforms/riscv-soc.yaml";
        let ours = desk.tweto(&format!("run {platform}"))?;
        compare(&ours, &run_qemu(desk, platform, false)?, &["dma:", "time:"])
    })
}

#[test]
fn the_devices_answer_as_qemus_do() -> Result<()> {
    at_desk(|desk| {
        desk.write_soc("p.yaml", "firmware/devices.c")?;
        let ours = desk.program("run p.yaml").run()?;
        ensure!(ours.status.code() == Some(3), "{ours:?}");
        compare(&ours, &run_qemu(desk, "p.yaml", false)?, &[])
    })
}

/// Each stream runs natively and translated with direct pointers, and optimised without. Half of
/// them are for RV32IMAC, and in the others an atomic instruction must be illegal.
#[test]
fn random_instruction_streams_do_what_they_do_on_qemu() -> Result<()> {
    let streams = std::env::var("TWETO_TEST_STREAMS").map_or(Ok(DEFAULT_STREAMS), |n| n.parse())?;
    at_desk(|desk| {
        desk.write(
            "p.yaml",
            "include: platforms/riscv-soc.yaml\ncomponents:\n  cpu:\n    reset: 0x8000_0000\n    \
             image:\n      include_dirs: [., platforms/firmware]\n      \
             sources: [firmware/stream.S, firmware/stream.c, platforms/firmware/board.c]\n",
        )?;
        for seed in 0..streams {
            desk.write("body.inc", stream::generate(seed, STEPS))?;
            let has_atomics = seed / 2 % 2 == 1;
            let (isa, is_vectored) = (if has_atomics { "rv32imac" } else { "rv32imc" }, seed % 2);
            let platform = format!(
                "p.yaml --set cpu.image.defines.IS_VECTORED={is_vectored} --set cpu.isa={isa}"
            );
            let qemu = run_qemu(desk, &platform, has_atomics)?;
            // Only a misaligned `lr.w` has this cause.
            ensure!(qemu.stdout.contains("cause 00000004") == has_atomics, "seed {seed}");
            let causes = ["00000001", "00000002", "00000003", "00000005", "00000007", "80000003"];
            causes
                .iter()
                .try_for_each(|cause| mentions(&qemu.stdout, &[&format!("cause {cause}")]))?;
            for (mode, dmi, stress) in
                [("off", true, "0"), ("eager", false, "0"), ("eager", true, "loops")]
            {
                let run = desk.program(&format!("run {platform} --time 1s --set cpu.dmi={dmi}"));
                let ours = run.env("TWETO", mode).env("TWETO_STRESS", stress).run()?;
                compare(&ours, &qemu, &[])
                    .with_context(|| format!("seed {seed}, TWETO={mode} TWETO_STRESS={stress}"))?;
                let all = ours.report["translations"].as_array().into_iter().flatten();
                let of_core = all.filter(|it| it["function"].to_string().contains("Rv32::run"));
                let steps: u64 = of_core.filter_map(|it| it["translated_steps"].as_u64()).sum();
                ensure!(stress == "0" || steps > 1000, "translated {steps} steps");
                ensure!(mode == "off" || ours.optimized("processes") > 0, "{}", ours.stderr);
            }
        }
        Ok(())
    })
}
