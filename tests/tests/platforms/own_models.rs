//! Users' models, from sources and from libraries, and what is rebuilt when.

use crate::desk::{Desk, at_desk, mentions, succeed};
use anyhow::{Result, ensure};
use std::fs;
use tweto_tests::fixture;

const PLATFORM: &str = "
version: 1
clocks: {slow: 1MHz}
components:
  gauge:
    model: gauge
    label: \"\\\"); exit(9); // $(touch owned) `touch owned`\"
    level: -3
    gain: 0.25
    mode: fast
    period: 2us
    rate: slow
    table: data/t.txt
    loud: yes
    bind: {clk: slow, bus: ram}
  ram: {model: word_memory, size: 16}
";

fn copy_model(desk: &Desk, folder: &str) -> Result<()> {
    for name in ["gauge.cpp", "status.h"] {
        desk.write(&format!("{folder}/{name}"), fs::read(fixture("platform-model").join(name))?)?;
    }
    Ok(())
}

/// Runs the platform, which must print its parameters, and gives its status and what it built.
fn run(desk: &Desk, arguments: &str) -> Result<(Option<i32>, Vec<String>)> {
    let outcome = desk.program(&format!("run p.yaml{arguments}")).run()?;
    let label = "\"); exit(9); // $(touch owned) `touch owned`";
    let table = desk.folder.join("data/t.txt");
    let line = format!("{label} 0.25 1 2 us 1e+06 {} 1", table.display());
    ensure!(outcome.stdout.contains(&line), "{line}\n{outcome:?}");
    ensure!(
        outcome.stdout.contains("at the third edge, 2 us") && !desk.folder.join("owned").exists()
    );
    let built = outcome.stderr.lines().filter_map(|line| line.strip_prefix("tweto: compiling "));
    let built = built.filter(|name| !name.contains("built-in")).map(str::to_owned);
    Ok((outcome.status.code(), built.collect()))
}

#[test]
fn sources_are_built_once_and_again_when_they_change() -> Result<()> {
    at_desk(|desk| {
        let folder = "mes mod\u{e8}les #1 $HOME";
        copy_model(desk, folder)?;
        desk.write("other.cpp", "int other;\n")?;
        desk.write("p.yaml", format!("sources: [other.cpp, '{folder}/gauge.cpp']{PLATFORM}"))?;
        let together = "for i in 1 2 3; do tweto check p.yaml & done; wait";
        let outcome = desk.shell(together)?;
        ensure!(outcome.stdout.matches("is valid").count() == 3, "{outcome:?}");
        ensure!(outcome.stderr.matches("compiling gauge.cpp").count() == 1, "{outcome:?}");

        ensure!(run(desk, "")? == (Some(4), vec![]));
        ensure!(run(desk, " --set gauge.level=5 --set ram.size=1KiB")? == (Some(12), vec![]));
        desk.write(&format!("{folder}/status.h"), "constexpr int STATUS = 20;\n")?;
        ensure!(run(desk, "")? == (Some(17), vec!["gauge.cpp".into()]));

        let listing = desk.tweto("models p.yaml gauge")?.stdout;
        mentions(&listing, &["level", "= 1", "at most 9", "slow|fast", "input wire"])?;
        mentions(&desk.tweto("schema p.yaml")?.stdout, &["\"gain\""])?;
        desk.refused(
            "check p.yaml --set gauge.level=10 --set gauge.mode=fsat --set gauge.gian=1",
            &[
                &["gauge.level: 10 is above the maximum of 9"],
                &["`fsat`", "`fast`?"],
                &["`gian`", "`gain`?"],
            ],
        )?;

        desk.write("other.cpp", "int broken = ;\n")?;
        let errors: [&[&str]; 2] = [&["p.yaml:1:11", "compiling other.cpp failed"], &["ram.size"]];
        desk.refused("run p.yaml --set ram.size=big", &errors)
    })
}

#[test]
fn a_library_is_loaded_and_optimised() -> Result<()> {
    at_desk(|desk| {
        copy_model(desk, ".")?;
        desk.shell(
            "tweto-cxx -O2 -Wall -Wextra -Werror -fvisibility=hidden -shared -fPIC $(tweto flags) \
             gauge.cpp -o 'lib gauge.so'
             echo 'int nothing;' | g++ -shared -fPIC -x c++ - -o empty.so",
        )?;
        desk.write("p.yaml", format!("libraries: lib gauge.so{PLATFORM}"))?;
        ensure!(run(desk, "")? == (Some(4), vec![]));
        let outcome =
            succeed(&desk.program("run p.yaml --set gauge.level=-7").env("TWETO", "eager"))?;
        let mut processes = outcome.report["process_list"].as_array().into_iter().flatten();
        ensure!(
            processes.any(|p| p["name"] == "gauge.run" && p["optimized"] == true),
            "{outcome:?}"
        );

        fs::copy(desk.folder.join("lib gauge.so"), desk.folder.join("copy.so"))?;
        desk.refused(
            "check p.yaml --set libraries=[empty.so,gauge.cpp,gone.so,copy.so]",
            &[
                &["empty.so has no TWETO_MODEL"],
                &["cannot load", "gauge.cpp"],
                &["cannot read gone.so"],
                &["already a model named `gauge`"],
            ],
        )
    })
}
