//! Ways to write the same platform.

use crate::desk::{Desk, at_desk, mentions};
use anyhow::{Result, ensure};

const CLEAN: &str = "\
version: 1
components:
  source: {model: traffic, base: 0x1000, size: 8KiB, writes: 0, bind: {bus: bus}}
  bus:
    model: router
    map: {ram0: 0x1000, ram1: 0x2000}
  ram0: {model: ram, size: 4KiB, latency: 10ns}
  ram1: {model: ram, size: 4KiB, latency: 20ns, image: data.bin}
";

fn behaviour(desk: &Desk, file: &str) -> Result<[String; 2]> {
    let output = |command| crate::desk::succeed(&desk.program(command).arg(file)).map(|o| o.stdout);
    Ok([output("map")?, output("run")?])
}

#[test]
fn spellings_do_not_change_the_result() -> Result<()> {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let quoted = CLEAN
        .replace(": 1\n", ": \"1\"\n")
        .replace("0x1000", "'4_096'")
        .replace("4KiB", "\"4 kib\"");
    let anchors = CLEAN
        .replace(
            "components:",
            "templates:\n  - &ram {model: ram, size: &size 4KiB, latency: 10ns}\ncomponents:",
        )
        .replace("{model: ram, size: 4KiB, latency: 10ns}", "*ram")
        .replace(
            "{model: ram, size: 4KiB, latency: 20ns,",
            "{latency: 0.02us, <<: [{size: *size}, *ram],",
        );
    let repeated = CLEAN
        .replace("ram0: 0x1000, ram1: 0x2000", "ram: 0x1000")
        .replace("ram0: {", "ram: {instances: 2, ")
        .replace("10ns", "$(10 + 10 * i)ns")
        .replace("model: ram, size: 4KiB, latency: 20ns, ", "");
    let from_the_target = CLEAN
        .replace(", bind: {bus: bus}", "")
        .replace("model: router", "model: router\n    bind: {in: source.bus}");
    let overridden = "include: ../wrong.yaml\ncomponents:\n  extra: null\n  ram0: {size: 4KiB}\n  \
                      bus: {map: {extra: ~, ram1: {base: 0x2000}}}\n";
    let wrong = CLEAN.replace("0x2000", "0x9000, extra: 0").replacen("4KiB", "1KiB", 1)
        + "  extra: {model: stub}\n";
    at_desk(|desk| {
        desk.write("data.bin", [7; 4096])?;
        desk.write("un caf\u{e9}/mes donn\u{e9}es.bin", [7; 4096])?;
        desk.write("clean.yaml", CLEAN)?;
        desk.write("wrong.yaml", wrong)?;
        let expected = behaviour(desk, "clean.yaml")?;
        ensure!(!expected[1].contains("checksum 00000000"), "the image was not read");
        let merged = desk.tweto("check --merged clean.yaml")?.stdout;
        let spellings = [
            ("windows.yaml", windows.clone().into_bytes()),
            ("utf16.YML", utf16(&windows)),
            ("quoted.yaml", format!("---\n{quoted}...\n").into()),
            ("anchors.yaml", anchors.into()),
            ("repeated.yaml", repeated.into()),
            ("reversed.yaml", from_the_target.into()),
            ("merged.yaml", merged.into()),
            ("sub/overridden.yaml", overridden.into()),
            (
                "un caf\u{e9}/ma carte.yaml",
                CLEAN.replace("data.bin", "mes donn\u{e9}es.bin").into(),
            ),
        ];
        for (name, text) in spellings {
            desk.write(name, text)?;
            let found = behaviour(desk, name)?;
            ensure!(found == expected, "{name} gives {found:?}, not {expected:?}");
        }
        Ok(())
    })
}

#[test]
fn a_thousand_components_are_checked() -> Result<()> {
    let windows: String = (0..998).map(|n| format!("      m{n}: {}\n", n * 4096)).collect();
    let memories: String =
        (0..998).map(|n| format!("  m{n}: {{model: ram, size: 4KiB}}\n")).collect();
    let start = "version: 1\ncomponents:\n  cpu: {model: rv32, bind: {bus: bus}}\n  bus:\n    model: router\n    map:\n";
    at_desk(|desk| {
        desk.write("p.yaml", [start, &windows, &memories].concat())?;
        mentions(&desk.tweto("check p.yaml")?.stdout, &["1000 components, 998 windows"])
    })
}
