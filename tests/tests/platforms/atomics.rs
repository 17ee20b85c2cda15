//! The core's `isa`, and atomic instructions between cores. `qemu.rs` checks what each one computes.

use crate::desk::{at_desk, ends, mentions};
use anyhow::{Result, ensure};

#[test]
fn atomics_hold_between_cores() -> Result<()> {
    // The CLINT's compare registers are a memory that waits in each access.
    let (memory, waiting) = ("0x8008_0000", "0x0200_4000");
    let ways = [(memory, true), (memory, false), (waiting, true)];
    at_desk(|desk| {
        desk.write_variant("p.yaml", "dual-core", "firmware/atomics.c")?;
        for ((shared, dmi), quantum) in ways.iter().flat_map(|way| [(way, "0"), (way, "170ns")]) {
            let run = format!(
                "run p.yaml --time 1s --set cpu.isa=rv32imac --set cpu.dmi={dmi} \
                 --set quantum={quantum} --set cpu.image.defines.SHARED={shared}"
            );
            let outcome = desk.tweto(&run)?;
            ensure!(outcome.stdout == "600 600 600 0 1\n", "{run}: {outcome:?}");
        }
        Ok(())
    })
}

#[test]
fn each_isa_has_its_own_instructions_and_names_the_others() -> Result<()> {
    let cases = [
        ("RV32IMAC_Zicsr", "99 99 6 7 99 99 2 2 misa 40001105\n", "F extension, which no `isa`"),
        (
            "rv32imc",
            "99 2 2 2 99 99 2 2 misa 40001104\n",
            "A extension, which rv32imc lacks: set `isa: rv32imac`",
        ),
        (
            "rv32im",
            "99 2 2 2 2 0 2 2 misa 40001100\n",
            "C extension, which rv32im lacks: set `isa: rv32imc`",
        ),
        (
            "rv32ic",
            "2 2 2 2 99 99 2 2 misa 40000104\n",
            "M extension, which rv32ic lacks: set `isa: rv32imc`",
        ),
    ];
    at_desk(|desk| {
        // Without M, the compiler calls these.
        let division = "unsigned __udivsi3(unsigned a, unsigned b) { volatile unsigned n = 0; \
                        for (unsigned bit = 32; bit--;) if (a >> bit >= b) a -= b << bit, n |= 1u << bit; return n; }
            unsigned __mulsi3(unsigned a, unsigned b) { volatile unsigned n = 0; \
                        for (; b; b >>= 1, a <<= 1) if (b & 1) n += a; return n; }
            unsigned __umodsi3(unsigned a, unsigned b) { return a - __mulsi3(__udivsi3(a, b), b); }";
        desk.write("division.c", division)?;
        desk.write_soc("p.yaml", "firmware/traps.c, division.c")?;
        for (isa, output, advice) in cases {
            let outcome = desk.tweto(&format!("run p.yaml --time 1s --set cpu.isa={isa}"))?;
            ensure!(outcome.stdout == output, "{isa}: {outcome:?}");
            ensure!(outcome.stderr.matches(advice).count() == 1, "{isa}: {outcome:?}");
            mentions(&outcome.stderr, &["Zba extension"])?;
        }
        Ok(())
    })
}

#[test]
fn check_names_what_the_core_lacks_for_an_image_and_the_setting() -> Result<()> {
    at_desk(|desk| {
        desk.write("a.S", ".globl _start\n_start: lr.w t0, (t0)\n")?;
        desk.shell(
            "build() { clang-19 --target=riscv32 -nostdlib -fuse-ld=lld-19 -Wl,-Ttext=0x80000000 a.S \"$@\"; }
             build -march=rv32imac -o a.elf; build -march=rv32imac_zba -o zba.elf",
        )?;
        let platform = "platforms/dual-core.yaml --set cpu.image=a.elf";
        let outcome = desk.tweto(&format!("check {platform}"))?;
        let warning = "warning: cpu.image: a.elf is built for the A extension, which rv32imc lacks";
        mentions(&outcome.stderr, &[warning, "--set cpu.isa=rv32imac"])?;
        mentions(&outcome.stdout, &["is valid, with 1 warning"])?;
        let error = "error: cpu0: illegal instruction 0x1002a2af at pc 0x80000000";
        let run = desk.program(&format!("run {platform} --set cpu1.isa=rv32imac"));
        ends(&run, 1, &[warning, "on cpu0, or add", error, "ns; the instruction is of the A"])?;

        let mended = format!("check {platform} --set cpu.isa=rv32imac");
        ensure!(desk.tweto(&mended)?.stderr.is_empty());
        let outcome =
            desk.tweto(&format!("{mended} --set cpu.image=null --set ram.image=zba.elf"))?;
        mentions(&outcome.stderr, &["ram.image: zba.elf is built for the Zba extension, which no"])
    })
}
