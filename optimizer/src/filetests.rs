//! Runs the `.ll` files in `optimizer/tests/`. `docs/testing.md` describes their form.

use crate::llvm::{Datum, Function, Machine, Module, Value};
use crate::passes::{
    Workshop, calm, dispatch, dissolve, expect, fanout, fold, nest, peel, proxies, retry, ring,
    rounding, watch,
};
use crate::specialise::{Context, Specialiser};
use crate::values::{Facts, Set};
use crate::world::World;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Instant;
use tweto_protocol::Spans;
use tweto_protocol::snapshot::{Fanout, Image, Memory, Scheduler, Snapshot, Unit};
use tweto_protocol::{Address, Span};

const EXPECTED: &str = "; ---- expected\n";
const FIRST_ADDRESS: u64 = 1 << 44;
const SPACING: u64 = 1 << 20;

/// Each global of the file is an object of its own.
#[derive(Default)]
struct Program {
    objects: BTreeMap<Address, Vec<u8>>,
    names: HashMap<Address, String>,
    snapshot: Snapshot,
}

impl Memory for Program {
    fn read(&self, address: Address, bytes: &mut [u8]) -> bool {
        let found = self.objects.range(..=address).next_back().and_then(|(start, content)| {
            content.get((address.0 - start.0) as usize..)?.get(..bytes.len())
        });
        found.map(|found| bytes.copy_from_slice(found)).is_some()
    }

    fn object(&self, address: Address) -> Option<Span> {
        let (&start, content) = self.objects.range(..=address).next_back()?;
        Some(Span::new(start, content.len() as u64 + 16)).filter(|span| span.contains(address))
    }
}

impl Program {
    fn lay_out(module: Module) -> Program {
        let symbols: Vec<_> =
            module.functions().map(Function::value).chain(module.variables()).collect();
        let nth = |index: usize| Address(FIRST_ADDRESS + SPACING * index as u64);
        let address = |symbol: Value| nth(symbols.iter().position(|&s| s == symbol).unwrap());
        let bytes = |words: Vec<u64>| words.into_iter().flat_map(u64::to_le_bytes).collect();
        let mut program = Program::default();
        let mut read_only = Vec::new();
        let mut definitions = Vec::new();
        for (index, &symbol) in symbols.iter().enumerate() {
            let words = match symbol.as_function() {
                Some(function) => {
                    if !function.is_declaration() {
                        definitions.extend([nth(index).0, index as u64]);
                    }
                    vec![0]
                }
                None => (symbol.data(module).into_iter())
                    .map(|datum| match datum {
                        Datum::Number(number) => number,
                        Datum::Address(target, offset) => address(target).offset(offset).0,
                    })
                    .collect(),
            };
            let span = program.add(nth(index), bytes(words));
            program.names.insert(span.start, symbol.name());
            let (design, section) = (&mut program.snapshot.design, symbol.section());
            design.constants.extend(Some(span).filter(|_| section.contains("constant")));
            if symbol.name() == "calm" {
                let (calm, none) = ([span.start; 2], Address::NULL);
                let (run_methods, update_channels, channels) = (none, none, vec![]);
                let fanout = Fanout { run_agenda: none, before_other_code: none, careful: vec![] };
                design.scheduler = Some(Scheduler {
                    cycle: none,
                    entrances: [none; 3],
                    calm,
                    run_methods,
                    update_channels,
                    channels,
                    fanout,
                });
            }
            design.tables.extend(Some(span).filter(|_| section.contains("table")));
            read_only.extend(Some(span).filter(|_| section == "read-only"));
        }
        let code = Span { start: nth(0), end: nth(module.functions().count()) };
        let image = Image {
            path: "test".into(),
            span: code,
            build_id: vec![],
            read_only,
            code: vec![code],
        };
        let bitcode = module.bitcode();
        let addresses = (0..symbols.len()).map(|index| nth(index).0).collect();
        let unit = Unit {
            image: 0,
            hash: xxhash_rust::xxh3::xxh3_64(&bitcode),
            bitcode: program.add(nth(symbols.len()), bitcode),
            symbols: program.add(nth(symbols.len() + 1), bytes(addresses)),
            definitions: program.add(nth(symbols.len() + 2), bytes(definitions)),
        };
        (program.snapshot.images, program.snapshot.units) = (vec![image], vec![unit]);
        program
    }

    fn add(&mut self, start: Address, content: Vec<u8>) -> Span {
        let span = Span::new(start, content.len() as u64);
        self.objects.insert(start, content);
        span
    }

    fn describe(&self, span: Span) -> String {
        let start = self.object(span.start).unwrap().start;
        format!("@{}+{}", self.names[&start], span.start.0 - start.0)
    }

    fn address(&self, name: &str) -> Address {
        let found = self.names.iter().find(|(_, own)| *own == name.trim_start_matches('@'));
        *found.unwrap_or_else(|| panic!("the test has no {name}")).0
    }
}

fn directive<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    let line = text.lines().find_map(|line| line.strip_prefix(&format!("; {name}:")));
    line.unwrap_or_default().split_whitespace().collect()
}

/// The IR of `@test` after the file's passes, with slots named after the file's globals.
fn outcome(text: &str) -> String {
    let program = Program::lay_out(Module::parse(text).unwrap_or_else(|error| panic!("{error}")));
    let machine = Machine::host("").unwrap();
    let world = World::new(&program.snapshot, &program, machine.new_module(), Spans::default());
    let mut specialiser = Specialiser::new(Workshop::new(&world, &machine), Instant::now());
    let objects =
        |name| directive(text, name).into_iter().map(|n| world.pointer(program.address(n)));
    let sets = [Set::new(objects("this"), true), Set::new(objects("guess"), false)];
    let receivers = sets.into_iter().find(|set| !set.words.is_empty());
    let mut notes = Vec::new();

    let address = program.address("test");
    let mut function = match specialiser.shop.importer.import(address) {
        Ok(function) => function,
        Err(reason) => return format!("native: {reason}\n"),
    };
    let facts: Facts = function.parameters().into_iter().zip(receivers.clone()).collect();
    for pass in directive(text, "passes") {
        let shop = &mut specialiser.shop;
        match pass {
            "fold" => drop(fold::run(shop, function, &facts)),
            "dispatch" => drop(dispatch::run(shop, function, &facts)),
            "dissolve" => drop(dissolve::run(shop, function, &HashMap::new())),
            "expect" => expect::run(shop, function, &facts),
            "watch" => {
                let watches = watch::run(shop, &[(function, facts.clone())]);
                let words = watches.iter().flat_map(|(_, words)| words.keys());
                notes.extend(words.map(|&span| format!("watches {}", program.describe(span))));
            }
            "calm" => calm::run(shop.importer.calm.unwrap(), &[vec![function]]),
            "fanout" => {
                let named = |name| *program.names.iter().find(|it| it.1 == name).unwrap().0;
                let (before_other_code, careful) = (named("tell"), vec![named("careful")]);
                let plans = Fanout { run_agenda: Address::NULL, before_other_code, careful };
                fanout::run(shop, &plans, &[function]);
            }
            "nest" => nest::run(shop, function),
            "peel" => function = peel::run(shop, address, function).unwrap(),
            "proxies" => drop(proxies::run(&world, function)),
            "rounding" => rounding::run(function),
            "retry" => retry::run(function),
            "ring" => ring::run(function),
            "simplify" => shop.simplify(function),
            "specialise" => {
                let arguments = receivers.iter().map(|set| (0, set.clone())).collect();
                function = specialiser.specialise(Context { address, arguments }).unwrap().function;
            }
            other => panic!("there is no pass {other}"),
        }
    }
    assert!(function.is_valid());
    function.rename("result");
    let mut printed = function.print();
    let mut slots = world.slots();
    slots.sort_by_key(|(slot, _)| std::cmp::Reverse(slot.len()));
    for (slot, address) in slots {
        printed = printed.replace(&format!("@{slot}"), &format!("@{}", program.names[&address]));
    }
    let contradicted = specialiser.shop.contradicted.iter().flat_map(Spans::iter);
    notes.extend(contradicted.map(|span| format!("retracts {}", program.describe(span))));
    let lines = printed.lines().map(without_numbering).filter(|line| !line.is_empty());
    lines.chain(notes).map(|line| line + "\n").collect()
}

/// Drops comments, and the numbers of attribute groups and metadata, which depend on the host.
fn without_numbering(line: &str) -> String {
    let code = line.split(';').next().unwrap_or_default().trim_end().split(' ');
    let is_number = |word: &str| {
        word.strip_prefix(['#', '!'])
            .is_some_and(|n| n.trim_end_matches(',').parse::<u32>().is_ok())
    };
    code.filter(|word| !is_number(word)).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_file_gives_its_expected_ir() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let mut failures = Vec::new();
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once(EXPECTED).unwrap_or((&text, ""));
        let actual: String = outcome(input).lines().map(|line| format!("; {line}\n")).collect();
        if std::env::var_os("TWETO_BLESS").is_some() {
            std::fs::write(&path, format!("{input}{EXPECTED}{actual}")).unwrap();
        } else if actual != expected {
            failures.push(format!("{} now gives:\n{actual}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}\nTWETO_BLESS=1 accepts this", failures.join("\n"));
}
