//! `tweto map`, `graph`, `models` and `schema`.

use crate::desk::{at_desk, check_generated, mentions, project, succeed};
use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[test]
fn the_map_is_resolved_through_buses() -> Result<()> {
    at_desk(|desk| {
        desk.write(
            "p.yaml",
            "version: 1
components:
  cpu: {model: rv32, bind: {bus: top}}
  source: {model: traffic, size: 4, bind: {bus: side}}
  top: {model: router, map: {side: {base: 0x1_0000, size: 0x1800, offset: 0x800}, top.control: 0}}
  side: {model: router, map: {ram: {base: 0, stride: 6KiB}}}
  ram: {model: ram, instances: 3, size: 4KiB}
",
        )?;
        let expected = "\
cpu.bus
  0x0000_0000-0x0000_0fff  4KiB  top.control   router  via top
  0x0001_0000-0x0001_07ff  2KiB  ram0 + 0x800  ram     via top, side
  0x0001_1000-0x0001_17ff  2KiB  ram1          ram     via top, side

source.bus
  0x0000_0000-0x0000_0fff  4KiB  ram0  ram  via side
  0x0000_1800-0x0000_27ff  4KiB  ram1  ram  via side
  0x0000_3000-0x0000_3fff  4KiB  ram2  ram  via side
";
        let found = desk.tweto("map p.yaml")?.stdout;
        ensure!(found == expected, "{found}");
        Ok(())
    })
}

#[test]
fn the_graph_has_every_component_and_connection() -> Result<()> {
    at_desk(|desk| {
        let dot = desk.tweto("graph platforms/riscv-soc.yaml")?.stdout;
        ensure!(
            dot.matches("shape=box").count() == 9 && dot.matches(" -> ").count() == 14,
            "{dot}"
        );
        mentions(&dot, &["0 -> 1 [ label=\"bus\"", "0x8000_0000", "source10\" style=dashed"])?;
        desk.tweto("graph platforms/riscv-soc.yaml -o soc.svg")?;
        let svg = std::fs::read_to_string(desk.folder.join("soc.svg"))?;
        mentions(&svg, &["<svg", ">uart16550<", ">0x8000_0000<", "</svg>"])
    })
}

#[test]
fn an_unknown_model_gets_a_suggestion() -> Result<()> {
    at_desk(|desk| mentions(&desk.program("models uart").run()?.stderr, &["`uart16550`?"]))
}

#[test]
fn the_schema_accepts_the_examples_and_refuses_mistakes() -> Result<()> {
    at_desk(|desk| {
        let text = desk.tweto("schema")?.stdout;
        check_generated("docs/platform.schema.json", &text)?;
        desk.write("schema.json", &text)?;
        let validate = |yaml: &str| {
            desk.write("instance.json", serde_yaml::from_str::<Value>(yaml)?.to_string())?;
            let validator = desk.command("jsonschema", &["-i", "instance.json", "schema.json"]);
            succeed(&validator).context("the validator is in Debian's python3-jsonschema")
        };
        for entry in project("platforms").read_dir()? {
            let path = entry?.path();
            if path.is_file() {
                validate(&std::fs::read_to_string(path)?)?;
            }
        }
        let soc = std::fs::read_to_string(project("platforms/riscv-soc.yaml"))?;
        let mistakes =
            [("quantum", "quantom"), ("size:", "sise:"), ("128MiB", "big"), ("100us", "5m")];
        for (right, wrong) in mistakes {
            ensure!(validate(&soc.replace(right, wrong)).is_err(), "{wrong} is accepted");
        }
        Ok(())
    })
}
