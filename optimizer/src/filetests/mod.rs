//! Runs the `.ll` files in `optimizer/tests/`. `docs/testing.md` describes their form.

mod print;
mod program;

use crate::analysis::values::{Facts, Set};
use crate::llvm::{Function, Machine, Module};
use crate::passes::idioms::{blocks, digits, proxies, ring, rounding, widths};
use crate::passes::scheduler::{fanout, nest, retry, wait_horizon};
use crate::passes::specialise::entries::{reachable, roots};
use crate::passes::specialise::{Context, Specialiser, casts, dispatch, dissolve, expect, peel};
use crate::passes::{Workshop, fold, watch};
use crate::pipeline::{self};
use crate::world::World;
use program::Program;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tweto_protocol::snapshot::{Helper, Process, ProcessKind, Role};
use tweto_protocol::wire::Guidance;
use tweto_protocol::{Address, Spans};

const EXPECTED: &str = "; ---- expected\n";

fn directives<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    let prefix = format!("; {name}:");
    text.lines().filter_map(|line| line.strip_prefix(&prefix)).map(str::trim).collect()
}

fn words<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    directives(text, name).into_iter().flat_map(str::split_whitespace).collect()
}

fn lay_out(text: &str) -> Program {
    let mut program = Program::lay_out(Module::parse(text).unwrap_or_else(|e| panic!("{e}")));
    for (directive, role) in [("helper", Role::Equivalent), ("native helper", Role::Native)] {
        for name in words(text, directive) {
            let (real, body) = (Address::NULL, program.address(name));
            program.snapshot.design.helpers.push(Helper { real, body, role });
        }
    }
    program
}

fn with_specialiser(program: &Program, work: impl FnOnce(&mut Specialiser) -> String) -> String {
    let machine = Machine::host("").unwrap();
    let world = World::new(&program.snapshot, program, machine.new_module(), Spans::default());
    work(&mut Specialiser::new(Workshop::new(&world, &machine, &Guidance::None)))
}

fn show(function: Function, program: &Program, shop: &Workshop) -> String {
    print::print(function, program, shop.world, shop.importer.slots())
}

/// The IR of `@test` after the file's passes.
fn after_passes(text: &str, program: &Program, specialiser: &mut Specialiser) -> String {
    let world = specialiser.shop.world;
    let objects = |name| words(text, name).into_iter().map(|n| world.pointer(program.address(n)));
    let sets = [Set::new(objects("this"), true), Set::new(objects("guess"), false)];
    let receivers = sets.into_iter().find(|set| !set.words.is_empty());
    let mut notes = String::new();

    let address = program.address("test");
    let mut function = match specialiser.shop.importer.import(address) {
        Ok(function) => function,
        Err(reason) => return format!("native: {reason}\n"),
    };
    let facts: Facts = function.parameters().into_iter().zip(receivers.clone()).collect();
    for pass in words(text, "passes") {
        let shop = &mut specialiser.shop;
        match pass {
            "wait_horizon" => {
                wait_horizon::run(shop.importer.wait_horizon.unwrap(), &[vec![function]])
            }
            "blocks" => blocks::run(specialiser, function),
            "casts" => drop(casts::run(shop, function, &facts)),
            "dispatch" => drop(dispatch::run(shop, function, &facts)),
            "dissolve" => drop(dissolve::run(shop, function, &HashMap::new())),
            "exact" => shop.run(function, "tweto-exact"),
            "expect" => expect::run(shop, function, &facts),
            "fanout" => {
                let scheduler = program.snapshot.design.scheduler.as_ref().unwrap();
                fanout::run(shop, &scheduler.fanout, &[function]);
            }
            "fold" => drop(fold::run(shop, function, &facts)),
            "nest" => nest::run(shop, function),
            "peel" => function = peel::run(shop, address, function).unwrap(),
            "digits" => drop(digits::run(function)),
            "proxies" => drop(proxies::run(shop, function)),
            "widths" => drop(widths::run(function)),
            "retry" => retry::run(function),
            "ring" => ring::run(function, true),
            "rounding" => rounding::run(function),
            "simplify" => shop.simplify(function),
            "specialise" => {
                let arguments = receivers.iter().map(|set| (0, set.clone())).collect();
                function = specialiser.specialise(Context { address, arguments }).unwrap().function;
            }
            "watch" => {
                let watches = watch::run(shop, &[(function, facts.clone())]);
                let words = watches.iter().flat_map(|(_, words)| words.keys());
                notes.extend(words.map(|&span| format!("watches {}\n", program.describe(span))));
            }
            other => panic!("there is no pass {other}"),
        }
    }
    function.rename("result");
    let contradicted = specialiser.shop.contradicted.iter().flat_map(Spans::iter);
    notes.extend(contradicted.map(|span| format!("retracts {}\n", program.describe(span))));
    show(function, program, &specialiser.shop) + &notes
}

/// All the code of a design whose processes run `@test`, with the scheduler's loops last.
fn after_the_pipeline(text: &str) -> String {
    let mut receivers = [words(text, "this"), words(text, "guess")].concat();
    // A process's entry takes its receiver first.
    let with_receiver = text.replace("@test(", "@test(ptr %self, ").replace("%self, )", "%self)");
    let mut program = lay_out(if receivers.is_empty() { &with_receiver } else { text });
    receivers.extend(receivers.is_empty().then_some("test"));
    let entry = program.address("test");
    let process = |receiver: Address| Process {
        name: "test".into(),
        kind: ProcessKind::Method,
        entry,
        receiver,
    };
    let processes = receivers.into_iter().map(|name| process(program.address(name))).collect();
    program.snapshot.design.processes = processes;
    with_specialiser(&program, |specialiser| {
        let code = pipeline::run(specialiser, &[]);
        let loops = code.loops.into_iter().map(|(_, function)| function);
        let functions = reachable(&roots(&code.entries)).into_iter().chain(loops);
        functions.map(|function| show(function, &program, &specialiser.shop)).collect()
    })
}

fn outcome(text: &str) -> String {
    if words(text, "passes") == ["all"] {
        return after_the_pipeline(text);
    }
    let program = lay_out(text);
    with_specialiser(&program, |specialiser| after_passes(text, &program, specialiser))
}

/// Each file's path, its input and its expected outcome.
fn files() -> Vec<(PathBuf, String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once(EXPECTED).unwrap_or((&text, ""));
        (path, input.to_owned(), expected.to_owned())
    };
    let files: Vec<_> = folder.read_dir().unwrap().map(|it| read(it.unwrap().path())).collect();
    assert!(!files.is_empty());
    files
}

#[test]
fn every_file_gives_its_expected_ir() {
    let mut failures = Vec::new();
    for (path, input, expected) in files() {
        let actual: String = outcome(&input).lines().map(|line| format!("; {line}\n")).collect();
        if std::env::var_os("TWETO_BLESS").is_some() {
            std::fs::write(&path, format!("{input}{EXPECTED}{actual}")).unwrap();
        } else if actual != expected {
            failures.push(format!("{} now gives:\n{actual}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}\nTWETO_BLESS=1 accepts this", failures.join("\n"));
}

/// A pass that works by itself is of no use if nothing runs it.
#[test]
fn the_pipeline_runs_every_pass() {
    let (mut failures, mut checked) = (Vec::new(), 0);
    for (path, input, _) in files() {
        let (has, lacks) =
            (directives(&input, "pipeline has"), directives(&input, "pipeline lacks"));
        if has.is_empty() && lacks.is_empty() {
            continue;
        }
        let code = after_the_pipeline(&input);
        let missing = has.iter().filter(|text| !code.contains(*text));
        for text in missing.chain(lacks.iter().filter(|text| code.contains(*text))) {
            failures.push(format!("{} is wrong about `{text}` in:\n{code}", path.display()));
        }
        checked += 1;
    }
    assert!(checked > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
