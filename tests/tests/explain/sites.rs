//! What the report says of each call.

use crate::bench::*;
use anyhow::{Result, ensure};
use serde_json::{Value, json};

const SOCKET: &str = "tlm_utils::simple_target_socket_b<";

fn says(value: &Value, start: &str) -> bool {
    value.as_str().is_some_and(|text| text.starts_with(start))
}

fn check_explanations(report: &Value) -> Result<()> {
    let first = call(report, "cpu", "Cpu::run")?;
    ensure!(first["outcome"] == "direct" && first["routes"] == json!([["cpu", "bus"]]), "{first}");
    ensure!(first["remedy"].is_null() && first["note"].is_null(), "{first}");
    // This call is in TLM's header, and gets the line that leads to it.
    let inner = call(report, "cpu", SOCKET)?;
    ensure!(says(&inner["targets"][0], "Bus::transport"), "{inner}");

    let bus = call(report, "bus", "Bus::transport")?;
    let routes = json!([["cpu", "bus", "ram"], ["cpu", "bus", "rom"], ["cpu", "bus", "uart"]]);
    ensure!(bus["outcome"] == "guarded" && bus["routes"] == routes, "{bus}");
    let (side, plain) = (call(report, "side", "Cpu::run")?, call(report, "plain", "Cpu::run")?);
    ensure!(side["outcome"] == "direct" && side["routes"] == json!([["cpu", "codec"]]), "{side}");
    for (site, target) in [(bus, "b_transport"), (side, "b_transport"), (plain, "foo_stir")] {
        ensure!(says(&site["note"], NO_BITCODE) && says(&site["remedy"], REMEDY), "{site}");
        ensure!(site["reason"].is_null(), "{site}");
        expect_all(&site["native_targets"][0]["function"].to_string(), &[target])?;
    }
    let hook = call(report, "hook", "Cpu::run")?;
    ensure!(
        hook["outcome"] == "left" && says(&hook["reason"], "the target is not known"),
        "{hook}"
    );
    ensure!(hook["remedy"].is_null(), "a later compile finds the target by itself: {hook}");

    let native = items(report, "process_list").find(|process| process["name"] == "uart.reset");
    let native = native.unwrap_or(&Value::Null);
    ensure!(says(&native["reason"], NO_BITCODE) && says(&native["remedy"], REMEDY), "{native}");
    ensure!(report["call_sites"]["total"] == items(report, "site_list").count(), "{report}");
    Ok(())
}

#[test]
fn each_call_is_explained_alike_on_a_miss_and_a_hit_with_and_without_g() -> Result<()> {
    with_bench(|bench| {
        for executable in ["sim", "sim-g"] {
            let program = bench.program(built(executable), &[""]);
            let [miss, hit] =
                [succeeded(program.run()?)?.report, succeeded(program.run()?)?.report];
            ensure!(miss["cache"] == "miss" && hit["cache"] == "hit", "{miss} {hit}");
            check_explanations(&miss)?;
            for member in ["site_list", "native_call_list", "process_list", "graph"] {
                ensure!(miss[member] == hit[member], "{member}: {miss} {hit}");
            }
        }
        Ok(())
    })
}

#[test]
fn the_graph_has_each_binding_once_and_in_its_direction() -> Result<()> {
    with_bench(|bench| {
        let report = bench.program(built("sim"), &[""]).env("TWETO", "off").run()?.report;
        let nodes: Vec<_> = items(&report["graph"], "nodes").collect();
        let name = |end: &Value| nodes[end.as_u64().unwrap() as usize]["name"].as_str().unwrap();
        let edge = |it: &Value| format!("{} {} {}", name(&it["from"]), name(&it["to"]), it["kind"]);
        let mut edges: Vec<_> = items(&report["graph"], "edges").map(edge).collect();
        edges.sort();
        let expected = "bus ram socket, bus rom socket, bus uart socket, cpu bus socket, \
                        cpu codec socket, cpu level port, level lamp port";
        ensure!(edges.join(", ").replace('"', "") == expected, "{edges:?}");
        let of_foo = nodes.iter().filter(|node| node["library"] == "libfoo.so");
        ensure!(
            of_foo.map(|node| &node["name"]).eq([&json!("codec"), &json!("uart")]),
            "{nodes:?}"
        );
        Ok(())
    })
}

#[test]
fn instances_that_share_code_each_have_their_own_route() -> Result<()> {
    with_bench(|bench| {
        let program = bench.program(built("sim"), &["tiles"]);
        let report = program.env("TWETO_EXCLUDE", "tile_0,cpu").run()?.report;
        for function in ["Core::step", SOCKET] {
            let site = call(&report, "core", function)?;
            let own = |tile| json!([format!("tile_{tile}.core"), format!("tile_{tile}.ram")]);
            let expected: Vec<_> = (1..=16).map(own).collect();
            ensure!(site["routes"] == json!(expected) && site["has_more_routes"] == true, "{site}");
        }
        ensure!(report["native_call_list"] == json!([]), "{}", report["native_call_list"]);
        Ok(())
    })
}

/// The instructions of the one object in the cache, without their numbers: offsets into the two
/// executables differ.
fn instructions(bench: &Bench, executable: &str) -> Result<Vec<String>> {
    let cache = bench.folder.join(format!("cache-{executable}"));
    succeeded(bench.program(built(executable), &[""]).env("TWETO_CACHE_DIR", &cache).run()?)?;
    let script = r#"objdump -d --no-addresses --no-show-raw-insn "$0"/code/*/tweto-*.so"#;
    let listing = succeeded(bench.program("sh", &["-c", script]).arg(cache).run()?)?.stdout;
    let shape = |line: &str| {
        let code = line.split(['#', '<']).next().unwrap_or_default();
        let words = code.split(|c: char| !c.is_ascii_alphanumeric());
        words.filter(|word| !word.starts_with("0x")).collect()
    };
    Ok(listing.lines().filter(|line| line.starts_with('\t')).map(shape).collect())
}

#[test]
fn line_information_does_not_change_the_code() -> Result<()> {
    with_bench(|bench| {
        let [without, with] = [instructions(bench, "sim")?, instructions(bench, "sim-g")?];
        let difference = without.iter().zip(&with).find(|(a, b)| a != b);
        ensure!(without.len() > 300 && without == with, "{}: {difference:?}", without.len());
        Ok(())
    })
}
