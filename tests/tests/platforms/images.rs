//! ELF files, raw images and firmware sources.

use crate::desk::{Desk, at_desk, mentions};
use anyhow::{Result, ensure};

/// Exits with the word at the start of `table`.
const PROGRAM: &str = "
    .globl _start
    unimp
_start:
    li t0, 0x20000000
    lw t0, (t0)
    slli t0, t0, 16
    li t1, 0x3333
    or t0, t0, t1
    li t1, 0x100000
    sw t0, (t1)
";

const PLATFORM: &str = "\
version: 1
components:
  cpu: {model: rv32, bind: {bus: bus}}
  bus:
    model: router
    map: {ram: 0x8000_0000, table: {base: 0x2000_0000, offset: 4}, finisher: 0x10_0000}
  ram: {model: ram, size: 4KiB}
  table: {model: rom, size: 16, image: {file: table.bin, offset: 4}}
  finisher: {model: finisher}
";

fn prepare(desk: &Desk) -> Result<()> {
    desk.write("p.yaml", PLATFORM)?;
    desk.write("a.S", PROGRAM)?;
    desk.write("table.bin", [42, 0, 0, 0])?;
    desk.write("big.bin", [1; 4097])?;
    desk.write("empty.bin", "")?;
    desk.write("text.elf", "not firmware")?;
    desk.shell(
        "build() { clang-19 -nostdlib -fuse-ld=lld-19 a.S \"$@\"; }
         rv32='--target=riscv32-unknown-elf -march=rv32imc'
         build $rv32 -Wl,-Ttext=0x80000000 -o a.elf
         build $rv32 -Wl,-Ttext=0x80000000,--oformat=binary -o a.bin
         build $rv32 -Wl,-Ttext=0x80000ff0 -o high.elf
         build $rv32 -c -o a.o
         build --target=riscv64-unknown-elf -Wl,-Ttext=0x80000000 -o wide.elf
         build $rv32 -march=rv32imfc -mabi=ilp32f -Wl,-Ttext=0x80000000 -o float.elf
         head -c 100 a.elf > cut.elf",
    )?;
    Ok(())
}

#[test]
fn each_kind_of_image_is_loaded_and_started() -> Result<()> {
    at_desk(|desk| {
        prepare(desk)?;
        let ways = [
            "cpu.image=a.elf",
            "ram.image=a.elf",
            "cpu.image.sources=a.S",
            "ram.image=a.bin --set cpu.reset=0x8000_0002",
            "cpu.image.file=a.bin --set cpu.image.address=0x8000_0100 --set cpu.reset=0x8000_0102",
        ];
        for way in ways {
            let outcome = desk.program(&format!("run p.yaml --set {way}")).run()?;
            ensure!(outcome.status.code() == Some(42), "{way}: {outcome:?}");
        }
        // A file takes the place of the example's sources.
        let outcome = desk.program("run platforms/riscv-soc.yaml --set cpu.image=a.elf").run()?;
        mentions(&outcome.stderr, &["failed load from 0x20000000"])
    })
}

#[test]
fn faulty_images_are_refused() -> Result<()> {
    let cases: [(&str, &[&str]); 14] = [
        ("cpu.image=/bin/sh", &["for another machine", "x86-64", "riscv32"]),
        ("ram.image=wide.elf", &["for another machine", "riscv64"]),
        ("cpu.image=float.elf", &["for another machine", "floating-point"]),
        ("cpu.image=high.elf", &["high.elf does not fit", "ram is at 0x8000_0000-0x8000_0fff"]),
        ("ram.image=big.bin", &["big.bin does not fit", "4097B", "4KiB"]),
        ("cpu.image=cut.elf", &["damaged ELF"]),
        ("cpu.image=text.elf", &["not an ELF file"]),
        ("cpu.image=a.o", &["link it first"]),
        ("cpu.image=a.bin", &["needs an `address`"]),
        ("cpu.image=a.S", &["list it under `sources`"]),
        ("ram.image=empty.bin", &["is empty"]),
        ("ram.image=platforms", &["is not a file"]),
        ("ram.image=[a.elf,table.bin]", &["overlaps"]),
        ("finisher.image=a.bin", &["neither a memory nor an initiator"]),
    ];
    at_desk(|desk| {
        prepare(desk)?;
        cases.iter().try_for_each(|(setting, pieces)| {
            desk.refused(&format!("run p.yaml --set {setting}"), &[pieces])
        })
    })
}

#[test]
fn only_the_firmware_that_changed_is_built() -> Result<()> {
    at_desk(|desk| {
        desk.write("main.c", "#include \"status.h\"\nint main(void) { return STATUS; }\n")?;
        desk.write_soc("p.yaml", "main.c")?;
        let run = |status: i32| {
            desk.write("status.h", format!("#define STATUS {status}\n"))?;
            let outcome = desk.program("run p.yaml").run()?;
            ensure!(outcome.status.code() == Some(status), "{outcome:?}");
            let steps = outcome
                .stderr
                .lines()
                .filter(|line| line.contains("compiling") || line.contains("linking"));
            Ok(steps.collect::<Vec<_>>().join("\n"))
        };
        run(5)?;
        ensure!(run(5)?.is_empty());
        ensure!(run(6)? == "tweto: compiling main.c\ntweto: linking the firmware");
        desk.write("status.h", "")?;
        desk.refused("check p.yaml", &[&["p.yaml:4:5", "compiling main.c failed"]])
    })
}
