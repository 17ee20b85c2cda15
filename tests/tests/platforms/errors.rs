//! Faulty platform files: every error appears, once, with its place.

use crate::desk::at_desk;
use anyhow::Result;

fn check(text: impl AsRef<[u8]>, errors: &[&[&str]]) -> Result<()> {
    at_desk(|desk| {
        desk.write("p.yaml", text)?;
        desk.refused("check p.yaml", errors)?;
        desk.refused("run p.yaml", errors)
    })
}

#[test]
fn errors_come_together() -> Result<()> {
    check(
        "\
version: 1
quantom: 1us
include: p.yaml
components:
  cpu: {model: rv32, clok: 1MHz, image: gone.elf, bind: {bus: bus}}
  bus:
    model: router
    map:
      ram: 0x1000
      rom: 0x1800
      uart: 0x8000
  ram: {model: ram, size: 4KiB, size: 8KiB}
  rom: {model: rom, size: 4KiB, latency: 10}
  uart: {model: uart1650}
  dma: {model: dma}
",
        &[
            &["p.yaml:2:1: error: unknown key `quantom`; did you mean `quantum`?"],
            &["p.yaml:3:1", "include cycle: p.yaml -> p.yaml"],
            &["p.yaml:5:22", "unknown key `clok` in cpu; did you mean `clock`?"],
            &["p.yaml:5:34", "cpu.image", "cannot read gone.elf"],
            &[
                "p.yaml:10:7",
                "`rom` (0x0000_1800-0x0000_27ff) overlaps `ram` (0x0000_1000-",
                "p.yaml:9:7",
            ],
            &["p.yaml:12:33", "duplicate key `size`, first at p.yaml:12:21"],
            &["p.yaml:13:33", "rom.latency: `10` is not a time"],
            &["p.yaml:14:10", "unknown model `uart1650`; did you mean `uart16550`?"],
            &["p.yaml:15:3", "dma.in is unbound"],
            &["p.yaml:15:3", "dma.bus is unbound"],
        ],
    )
}

#[test]
fn a_fault_that_instances_share_is_reported_once() -> Result<()> {
    let platform = |source: &str, window: &str| {
        format!(
            "version: 1\ncomponents:\n  \
             source: {{model: traffic, instances: 5000, size: 4KiB, {source}}}\n  \
             bus: {{model: router, map: {{bank: {window}}}}}\n  \
             bank: {{model: ram, instances: 4998, size: 4KiB}}\n"
        )
    };
    let cases: [(&str, &str, &[&str]); 6] = [
        ("bind: {bus: bsu}", "0", &["no component `bsu`; did you mean `bus`?"]),
        ("bind: {bus: bsu$i}", "0", &["no component `bsu0`"]),
        ("bind: {bus: [bus, bank]}", "0", &["source0.bus is already bound"]),
        ("bind: {bus: bus}, writes: $(i + 1)", "0", &["101 is above the maximum"]),
        ("bind: {bus: bus}, image: gone$i.elf", "0", &["cannot read gone0.elf"]),
        ("bind: {bus: bus}", "{base: 0, stride: 4}", &["`bank1`", "overlaps `bank0`"]),
    ];
    at_desk(|desk| {
        cases.iter().try_for_each(|(source, window, pieces)| {
            desk.write("p.yaml", platform(source, window))?;
            desk.refused("check p.yaml", &[pieces])
        })
    })
}

#[test]
fn faulty_overrides_name_the_option() -> Result<()> {
    let cases: [(&str, &[&str]); 26] = [
        ("ram.size", &["expected KEY=VALUE"]),
        ("rma.size=1", &["`rma` has no `model`", "did you mean `ram`?"]),
        ("ram.model=rma", &["did you mean `ram`?"]),
        ("ram.size=-1", &["ram.size", "below the minimum"]),
        ("ram.size=010", &["starts with a zero"]),
        ("ram.size=[1]", &["not a list"]),
        ("ram.size=null", &["ram.size is missing"]),
        ("cpu.isa=rv32gc", &["cpu.isa", "does not have F, D", "such as rv32imac"]),
        ("cpu.isa=rv64imac", &["cpu.isa", "`rv64imac` is not one of the core's"]),
        ("cpu.semihosting_dir=gone", &["cpu.semihosting_dir", "there is no folder gone"]),
        ("ram.dmi=maybe", &["not true or false"]),
        ("ram.instances=0", &["ram.instances", "between 1 and"]),
        ("cpu.reset=0x1_0000_0000", &["above the maximum of 0xffff_ffff"]),
        ("cpu.clock=sytsem", &["did you mean `system`?"]),
        ("clocks.system=0Hz", &["clocks.system", "not between"]),
        (
            "cpu.bind.bus=plic.context0",
            &["plic.context0 is an output wire, but this needs a target"],
        ),
        ("cpu.bind.timer=clint.timer1", &["no port `timer1`; it has timer0"]),
        ("cpu.bind.timer=clint", &["write clint.PORT", "software0, timer0"]),
        ("uart.bind.irq=plic.source0", &["it has source1 to source95"]),
        ("dma.bind.irq=plic.source10", &["plic.source10 is already driven by uart.irq"]),
        ("bus.map.ram.size=1GiB", &["needs 1GiB of ram, which has only 128MiB"]),
        ("bus.map.ram.base=0xffff_ffff_ffff_ffff", &["past the last 64-bit address"]),
        ("bus.map.bus={base: 0, size: 16}", &["the address maps form a loop: bus -> bus"]),
        ("uart.map.ram=0", &["`uart16550` is not a bus"]),
        ("cpu.image.defines.X=system(1)", &["cpu.image.defines", "is not a number"]),
        ("cpu.image.optimize=2 -fplugin=x", &["cpu.image.optimize", "is not one of"]),
    ];
    at_desk(|desk| {
        cases.iter().try_for_each(|(setting, pieces)| {
            let check = desk.program("check platforms/riscv-soc.yaml --set").arg(setting).run()?;
            anyhow::ensure!(check.stderr.contains("has 1 error"), "{setting}: {}", check.stderr);
            crate::desk::mentions(&check.stderr, pieces)
        })
    })
}

#[test]
fn files_that_are_not_platforms_are_refused() -> Result<()> {
    check("", &[&["p.yaml: error: the file is empty"]])?;
    check("- a\n", &[&["p.yaml:1:1", "is a mapping"]])?;
    check("version: 2\nwhatever: 1\n", &[&["p.yaml:1:1", "reads version 1", "`2`"]])?;
    check("components:\n", &[&["`version` is missing"], &["no `components`"]])?;
    check("version: 1\ncomponents:\n\tram: 1\n", &[&["p.yaml:3:", "invalid YAML"]])?;
    check("version:\u{a0}1\ntime: 1s\n", &[&["line 1 has a no-break space"]])?;
    check("x-a: {irq: plic.source[1]}\n", &[&["p.yaml:1:23", "quote a value"]])?;
    check("version: 1\n---\nversion: 1\n", &[&["p.yaml:3:1", "only one YAML document"]])?;
    check("version: 1\nx-a: &a [*a]\n", &[&["p.yaml:2:10", "inside the value"]])?;
    check(b"version: 1\n# caf\xe9\n", &[&["p.yaml", "line 2 is not UTF-8"]])?;
    check(
        "version: 1\ninclude: gone.yaml\ncomponents: {a: {size: 1}}\n",
        &[&["p.yaml:2:1", "gone.yaml"]],
    )?;
    let name = "version: 1\ncomponents:\n  a\"; rm: {model: traffic, size: 4, bind: {bus: b}}\n  b: {model: stub}";
    check(name, &[&["p.yaml:3:3", "not a valid name"]])
}

#[test]
fn a_cycle_through_other_files_is_shown_whole() -> Result<()> {
    at_desk(|desk| {
        desk.write("a.yaml", "include: [platforms/minimal.yaml, sub/b.yaml]\n")?;
        desk.write("sub/b.yaml", "# Back up.\ninclude: ../a.yaml\n")?;
        desk.refused(
            "check a.yaml",
            &[&["sub/b.yaml:2:1", "a.yaml -> sub/b.yaml -> sub/../a.yaml"]],
        )
    })
}

#[test]
fn each_limit_is_enforced() -> Result<()> {
    check(format!("version: 1\n{}", "#".repeat(4 << 20)), &[&["limit of 4MiB"]])?;
    check("version: 1\ninclude: /dev/zero\n", &[&["limit of 4MiB"]])?;
    check(format!("x-a: {}", "[".repeat(100_000)), &[&["32 levels"]])?;
    check(format!("x-a:\n{}", "- ".repeat(100_000)), &[&["32 levels"]])?;
    let level =
        |n: usize, width| format!("x-{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(width));
    let aliases =
        |width| "x-0: &a0 x\n".to_owned() + &(1..40).map(|n| level(n, width)).collect::<String>();
    check(aliases(9), &[&["limit of 1000000 values"]])?;
    check(aliases(1), &[&["32 levels"]])?;
    let stubs = |count: u64| format!("{{model: stub, instances: {count}}}");
    check(format!("version: 1\ncomponents: {{a: {}}}", stubs(1 << 40)), &[&["limit of 10000"]])?;
    check(
        format!("version: 1\ncomponents: {{a: {0}, b: {0}}}", stubs(6000)),
        &[&["limit of 10000"]],
    )?;
    let buses = "b: {model: router, instances: 5000, map: {a: 0}}";
    check(
        format!("version: 1\ncomponents: {{a: {}, {buses}}}", stubs(5000)),
        &[&["1000000 windows"]],
    )?;
    at_desk(|desk| {
        for n in 0..30 {
            desk.write(&format!("{n}.yaml"), format!("include: [{0}.yaml, {0}.yaml]", n + 1))?;
        }
        desk.write("30.yaml", "version: 1")?;
        desk.refused("check 0.yaml", &[&["limit of 256 includes"]])
    })
}
