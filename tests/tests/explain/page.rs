//! The page, as headless Chromium reads and lays it out.

use crate::bench::*;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs;

/// Opens the page in a frame, and shows what the browser made of it.
const INSPECTOR: &str = include_str!("inspector.html");

fn inspect(bench: &Bench) -> Result<Value> {
    fs::write(bench.folder.join("inspector.html"), INSPECTOR)?;
    let mut options = vec!["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"];
    options.extend([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    options.extend(["--user-data-dir=browser", "--allow-file-access-from-files", "--dump-dom"]);
    // SAFETY: geteuid has no preconditions.
    options.extend((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let address = format!("file://{}/inspector.html", bench.folder.display());
    let outcome = succeeded(bench.program("chromium", &options).arg(address).run()?)?;
    let json = outcome.stdout.split_once("<output>").and_then(|(_, it)| it.split_once("</output>"));
    let seen: Value = serde_json::from_str(json.with_context(|| format!("{outcome:?}"))?.0)?;
    let faults = ["active", "references", "overlapping", "spilling", "outside"].map(|it| &seen[it]);
    ensure!(faults.iter().all(|&fault| *fault == json!([])) && seen["fits"] == true, "{seen}");
    Ok(seen)
}

fn text<'v>(seen: &'v Value, section: &str) -> &'v str {
    seen["sections"][section].as_str().unwrap_or_default()
}

#[test]
fn the_page_shows_the_split_the_graph_and_the_costliest_call_first() -> Result<()> {
    with_bench(|bench| {
        succeeded(bench.run(&["--profile", "--html", "page.html"], "sim", "bus-foo").run()?)?;
        let seen = inspect(bench)?;
        let boxes = json!(["cpu", "bus", "ram", "rom", "lamp", "level", "codec", "uart"]);
        ensure!(seen["boxes"] == boxes && seen["arrows"] == 7, "{seen}");
        ensure!(seen["split"]["left"].as_f64() > Some(0.55), "{seen}");
        expect_all(text(&seen, "time"), &["model", "transport", "scheduler", "libfoo.so"])?;
        expect_all(text(&seen, "advice"), &[NO_BITCODE, REMEDY, "uart.reset"])?;
        let first = seen["calls"][0].as_str().unwrap_or_default();
        expect_all(
            first,
            &[&line("bus"), "cpu.run", "cpu → bus → ram | rom | uart", "guarded", REMEDY],
        )
    })
}

#[test]
fn names_from_the_model_stay_text() -> Result<()> {
    with_bench(|bench| {
        succeeded(bench.run_odd(&["--html", "page.html"])?.run()?)?;
        let seen = inspect(bench)?;
        let [library, file, target] =
            [ODD_LIBRARY, ODD_FILE, ODD_TARGET].map(|name| name.replace('\u{1b}', "\\u{1b}"));
        expect_all(text(&seen, "platform"), &[ODD_MODULE, &target, &library])?;
        expect_all(text(&seen, "left"), &[&format!("{ODD_MODULE} → {target}"), &file, &library])
    })
}

#[test]
fn two_thousand_modules_make_a_small_page() -> Result<()> {
    with_bench(|bench| {
        let outcome = succeeded(bench.run(&["--html", "page.html"], "sim", "tiles").run()?)?;
        ensure!(outcome.report["design"]["modules"].as_u64() > Some(2000));
        let seen = inspect(bench)?;
        expect_all(&seen["boxes"].to_string(), &["\"cpu\"", "\"tile_*.core\"", "\"tile_*.ram\""])?;
        expect_all(text(&seen, "platform"), &["core ×700", "share a box"])?;
        let size = fs::metadata(bench.folder.join("page.html"))?.len();
        ensure!(size < 200_000, "{size} bytes");
        Ok(())
    })
}

#[test]
fn a_tangle_of_unlike_names_is_cut_down_to_what_can_be_drawn() -> Result<()> {
    with_bench(|bench| {
        let mut random = fastrand::Rng::with_seed(1);
        let mut node = |_| {
            let name: String = (0..8).map(|_| random.lowercase()).collect();
            json!({ "name": name, "kind": "module" })
        };
        let nodes: Vec<_> = (0..2000).map(&mut node).collect();
        let mut edge = |index| {
            let reach = if index < 300 { 30 } else { 2001 };
            json!({ "from": random.usize(..reach), "to": random.usize(..reach), "kind": "socket" })
        };
        let edges: Vec<_> = (0..6000).map(&mut edge).collect();
        let report = json!({ "version": 1, "graph": { "nodes": nodes, "edges": edges } });
        fs::write(bench.folder.join("tangle.json"), report.to_string())?;
        succeeded(bench.report(&["tangle.json", "--html", "page.html"])?)?;
        let seen = inspect(bench)?;
        ensure!((10..=40).contains(&items(&seen, "boxes").count()), "{seen}");
        expect_all(text(&seen, "platform"), &["with the most bindings"])
    })
}
