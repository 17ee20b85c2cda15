//! Lays a `.ll` file out as a program in memory, with a snapshot of it.

use crate::llvm::{Datum, Function, Module, Value};
use std::collections::{BTreeMap, HashMap};
use tweto_protocol::snapshot::{Fanout, Image, Memory, Scheduler, Snapshot, Unit};
use tweto_protocol::{Address, Span};

const FIRST_ADDRESS: u64 = 1 << 44;
const SPACING: u64 = 1 << 20;

/// Each global of the file is an object of its own.
#[derive(Default)]
pub(super) struct Program {
    objects: BTreeMap<Address, Vec<u8>>,
    pub names: HashMap<Address, String>,
    pub snapshot: Snapshot,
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
    pub fn lay_out(module: Module) -> Program {
        let symbols: Vec<_> =
            module.functions().map(Function::value).chain(module.variables()).collect();
        let nth = |index: usize| Address(FIRST_ADDRESS + SPACING * index as u64);
        let address = |symbol: Value| nth(symbols.iter().position(|&s| s == symbol).unwrap());
        let bytes =
            |words: Vec<u64>| -> Vec<u8> { words.into_iter().flat_map(u64::to_le_bytes).collect() };
        let mut program = Program::default();
        let mut read_only = Vec::new();
        let mut definitions = Vec::new();
        for (index, &symbol) in symbols.iter().enumerate() {
            let content = match symbol.as_function() {
                Some(function) => {
                    if !function.is_declaration() {
                        definitions.extend([nth(index).0, index as u64]);
                    }
                    vec![0; 8]
                }
                None => (symbol.data(module).into_iter())
                    .flat_map(|datum| match datum {
                        Datum::Number(number, size) => number.to_le_bytes()[..size].to_vec(),
                        Datum::Address(target, offset) => {
                            bytes(vec![address(target).offset(offset).0])
                        }
                    })
                    .collect(),
            };
            let span = program.add(nth(index), content);
            program.names.insert(span.start, symbol.name());
            let (design, section) = (&mut program.snapshot.design, symbol.section());
            design.constants.extend(Some(span).filter(|_| section.contains("constant")));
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
            zeroed: None,
        };
        let bitcode = module.bitcode();
        let addresses = (0..symbols.len()).map(|index| nth(index).0).collect();
        let unit = Unit {
            image: 0,
            fingerprints: None,
            hash: xxhash_rust::xxh3::xxh3_64(&bitcode),
            bitcode: program.add(nth(symbols.len()), bitcode),
            symbols: program.add(nth(symbols.len() + 1), bytes(addresses)),
            definitions: program.add(nth(symbols.len() + 2), bytes(definitions)),
        };
        (program.snapshot.images, program.snapshot.units) = (vec![image], vec![unit]);
        program.snapshot.design.scheduler = program.scheduler();
        program
    }

    /// Its parts are the globals that have their names.
    fn scheduler(&self) -> Option<Scheduler> {
        let part = |name| self.find(name).unwrap_or(Address::NULL);
        let channels = (0..).map_while(|number| self.find(&format!("channel{number}")));
        Some(Scheduler {
            wait_horizon: [self.find("wait_horizon")?; 2],
            run_methods: part("run_methods"),
            update_channels: part("update_channels"),
            cycle: part("cycle"),
            entrances: ["enter_methods", "enter_updates", "enter_agenda"].map(part),
            channels: channels.collect(),
            fanout: Fanout {
                run_agenda: part("run_agenda"),
                before_other_code: part("tell"),
                before_output: part("tell_of_output"),
                careful: self.find("careful").into_iter().collect(),
            },
        })
    }

    fn add(&mut self, start: Address, content: Vec<u8>) -> Span {
        let span = Span::new(start, content.len() as u64);
        self.objects.insert(start, content);
        span
    }

    pub fn describe(&self, span: Span) -> String {
        let start = self.object(span.start).unwrap().start;
        format!("@{}+{}", self.names[&start], span.start.0 - start.0)
    }

    fn find(&self, name: &str) -> Option<Address> {
        let found = self.names.iter().find(|(_, own)| *own == name.trim_start_matches('@'));
        found.map(|(&address, _)| address)
    }

    pub fn address(&self, name: &str) -> Address {
        self.find(name).unwrap_or_else(|| panic!("the test has no {name}"))
    }
}
