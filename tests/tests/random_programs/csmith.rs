//! Builds a batch of csmith's programs into one simulation, and compares those that end.

use std::fs;
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tweto_tests::{Compiler, Program};

use crate::comparison::Comparison;
use crate::tally::Tally;
use crate::{csmith_model, sources};

/// These keep a program near 20 kB. Many small programs find more in a given time than few large.
const OPTIONS: &str = "--lang-cpp --cpp11 --no-argc --concise --no-hash-value-printf --max-funcs 5 \
    --max-array-dim 2 --max-array-len-per-dim 4 --max-block-depth 3 --max-expr-complexity 6";
/// csmith often writes a program of one function that does next to nothing, so each seed stands
/// for this many of csmith's, and takes the first that has a call.
const ATTEMPTS: u64 = 32;

pub fn check(seeds: Range<u64>, folder: &Path, tally: &Tally) -> Result<()> {
    let program = build(seeds.clone(), folder)?;
    let mut names = Vec::new();
    for seed in seeds {
        if ends_natively(&program, seed)? {
            names.push(name(seed));
        } else {
            tally.did_not_end(seed);
        }
    }
    ensure!(!names.is_empty(), "none of these programs ends, so nothing is tested: choose more");

    let batch = names.iter().fold(program.clone(), |program, name| program.arg(name));
    let comparison = Comparison::run(&batch, folder)?;
    let processes: Vec<_> = names.iter().map(|name| format!("{name}.run")).collect();
    processes.chunks(1).for_each(|process| tally.ran(comparison.coverage(process)));
    if !comparison.ended_alike() {
        // A crash does not say whose it is.
        for name in &names {
            Comparison::run(&program.arg(name), folder)
                .and_then(|alone| alone.check())
                .with_context(|| format!("{name} by itself"))?;
        }
    }
    comparison.check()?;
    comparison.coverage(&processes).check()
}

/// Of the program's namespace, header and module.
fn name(seed: u64) -> String {
    format!("seed_{seed}")
}

fn build(seeds: Range<u64>, folder: &Path) -> Result<Program> {
    let source = sources::copy("csmith", folder)?;
    let (mut includes, mut entries) = (String::new(), String::new());
    for seed in seeds {
        let name = name(seed);
        let model = generate(seed, folder)
            .and_then(|text| csmith_model::convert(&text, &name, seed))
            .with_context(|| name.clone())?;
        fs::write(source.join(format!("{name}.h")), model)?;
        includes += &format!("#include \"{name}.h\"\n");
        entries += &format!("        {{\"{name}\", create<{name}::Model>}},\n");
    }
    let main = format!(
        "#include \"program.h\"\n\n#pragma clang diagnostic ignored \"-Weverything\"\n{includes}\n\
         int sc_main(int argc, char* argv[]) {{\n    \
         return simulate({{\n{entries}    }}, argc, argv);\n}}\n"
    );
    fs::write(source.join("main.cpp"), main)?;
    // Otherwise an endless loop is undefined behaviour, and the trial run could pass through it.
    Compiler::under_test().flags(["-fno-finite-loops"]).build(&source, folder)
}

fn generate(seed: u64, folder: &Path) -> Result<String> {
    for attempt in 0..ATTEMPTS {
        let output = Command::new("csmith")
            .args(OPTIONS.split_whitespace())
            .args(["--seed", &seed.wrapping_mul(ATTEMPTS).wrapping_add(attempt).to_string()])
            // It leaves a file `platform.info` where it runs.
            .current_dir(folder)
            .output()
            .context("cannot start csmith: install Debian's csmith and libcsmith-dev")?;
        let text = String::from_utf8(output.stdout)?;
        if output.status.success() && csmith_model::function_count(&text) > 1 {
            return Ok(text);
        }
    }
    bail!("csmith wrote no program with a call in {ATTEMPTS} attempts")
}

fn ends_natively(program: &Program, seed: u64) -> Result<bool> {
    let trial = program.env("TWETO", "off").arg("--trial").arg(name(seed)).run()?;
    let is_endless = trial.status.signal() == Some(libc::SIGVTALRM);
    ensure!(
        is_endless || trial.status.success(),
        "{} ends with {} even natively:\n{}",
        name(seed),
        trial.status,
        trial.stderr
    );
    Ok(!is_endless)
}
