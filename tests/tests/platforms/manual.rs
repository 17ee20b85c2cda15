//! Runs the examples in the manual.
//!
//! A block that opens with `LANGUAGE title=NAME` is a file. In a `console` block, each `$` line is
//! run, and the lines under it must be in its output.

use crate::desk::{at_desk, mentions, project};
use anyhow::{Context, Result, bail, ensure};

fn check_page(name: &str) -> Result<String> {
    let page = std::fs::read_to_string(project("docs").join(name))?;
    at_desk(|desk| {
        let mut commands = 0;
        for block in page.split("\n```").skip(1).step_by(2) {
            let (opening, body) = block.split_once('\n').context("a block is empty")?;
            if let Some((_, file)) = opening.split_once(" title=") {
                desk.write(file, format!("{body}\n"))?;
                continue;
            }
            ensure!(opening == "console", "a `{opening}` block is not run");
            for step in format!("\n{body}").split("\n$ ").skip(1) {
                let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                let outcome = desk.command("sh", &["-c", &format!("{command} 2>&1")]).run()?;
                if outcome.status.success() == expected.contains("error:") {
                    bail!("`{command}` ended with {}:\n{}", outcome.status, outcome.stdout);
                }
                mentions(&outcome.stdout, &[expected])
                    .with_context(|| format!("in `{command}`"))?;
                commands += 1;
            }
        }
        ensure!(commands > 0, "{name} has no examples");
        Ok(())
    })?;
    Ok(page)
}

#[test]
fn platforms() -> Result<()> {
    check_page("platforms.md").map(drop)
}

#[test]
fn the_format() -> Result<()> {
    check_page("platform-format.md").map(drop)
}

#[test]
fn firmware() -> Result<()> {
    check_page("firmware.md").map(drop)
}

#[test]
fn firmware_tests() -> Result<()> {
    check_page("firmware-tests.md").map(drop)
}

#[test]
fn adding_a_model() -> Result<()> {
    check_page("adding-a-model.md").map(drop)
}

#[test]
fn every_model_is_described_in_full() -> Result<()> {
    let page = check_page("models.md")?;
    at_desk(|desk| {
        let listing = desk.tweto("models")?.stdout;
        mentions(&page, &listing.trim_end().split("\n\n").collect::<Vec<_>>())
    })
}
