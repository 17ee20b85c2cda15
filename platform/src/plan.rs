//! Writes the plan that `models/host/platform.cpp` follows: words, each ended by a zero byte.

use super::catalogue::Kind;
use super::design::images::Images;
use super::design::{Design, Driver, End};
use super::session::Tools;
use indexmap::{IndexMap, IndexSet};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Plan<'d> {
    design: &'d Design,
    bytes: Vec<u8>,
}

impl<'d> Plan<'d> {
    pub fn new(design: &'d Design, images: &Images, libraries: &[PathBuf], tools: &Tools) -> Self {
        let mut plan = Plan { design, bytes: Vec::new() };
        for library in libraries {
            plan.word("library").path(library);
        }
        plan.word("quantum").word(design.quantum);
        if let Some(limit) = design.time_limit {
            plan.word("limit").word(limit);
        }
        plan.wishes(tools);
        plan.components(images);
        plan.sockets();
        plan.wires();
        for load in images.loads.keys() {
            plan.word("load").instance(load.memory).word(load.offset).path(&load.file);
            plan.word(load.start).word(load.length);
        }
        plan
    }

    /// Everything that decides what the simulation does, apart from the contents of files.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn finish(mut self, progress_file: Option<&Path>) -> Vec<u8> {
        if let Some(file) = progress_file {
            self.word("progress").path(file);
        }
        self.word("end");
        self.bytes
    }

    fn word(&mut self, word: impl Display) -> &mut Self {
        self.path(word.to_string().as_ref())
    }

    fn path(&mut self, path: &Path) -> &mut Self {
        self.bytes.extend(path.as_os_str().as_bytes().iter().chain(&[0]));
        self
    }

    fn instance(&mut self, index: usize) -> &mut Self {
        self.word(&self.design.components.instances[index].name)
    }

    fn port(&mut self, end: End) -> &mut Self {
        self.instance(end.instance).word(end.port)
    }

    /// What the simulation must tell the session.
    fn wishes(&mut self, Tools { gdb, traces, keeps_output, is_quiet }: &Tools) {
        let test = &self.design.test;
        let switches = [
            ("quiet", *is_quiet),
            ("gdb", gdb.is_some()),
            ("output", *keeps_output || !test.is_empty()),
            ("input", test.sends()),
        ];
        for (record, _) in switches.iter().filter(|(_, is_on)| *is_on) {
            self.word(record);
        }
        for (kind, _) in traces.files() {
            self.word("trace").word(kind).word(traces.window.start).word(traces.window.end);
        }
        for name in &traces.only {
            self.word("only").word(name);
        }
    }

    fn components(&mut self, images: &Images) {
        for (index, instance) in self.design.components.instances.iter().enumerate() {
            let given = instance.settings.iter();
            let mut settings: IndexMap<_, _> =
                given.filter_map(|(name, value)| Some((name, value.clone()?))).collect();
            if let Some((parameter, entry)) =
                instance.model.entry.as_ref().zip(images.entries.get(&index))
            {
                settings.entry(parameter).or_insert(entry.to_string());
            }
            self.word("component").word(&instance.name).word(&instance.model.name);
            self.word(settings.len());
            for (name, value) in settings {
                self.word(name).word(value);
            }
        }
    }

    fn sockets(&mut self) {
        for (&initiator, &(target, _)) in &self.design.wiring.sockets {
            self.word("bind").port(initiator).port(target);
        }
        for (instance, windows) in self.design.windows.iter().enumerate() {
            let model = &self.design.components.instances[instance].model;
            let Some(port) = model.first_port(Kind::Map) else { continue };
            let mut targets = IndexSet::new();
            for window in windows {
                let (index, is_new) = targets.insert_full(window.target);
                if is_new {
                    self.word("bind").port(End { instance, port, index: 0 }).port(window.target);
                }
                self.word("window").instance(instance).word(window.range.start);
                self.word(window.range.end - window.range.start).word(window.offset).word(index);
            }
        }
    }

    /// Open inputs share a wire that stays low. Each output has its own, since a model may read it.
    fn wires(&mut self) {
        let Design { components, wiring, clocks, .. } = self.design;
        let mut nets = IndexMap::<Option<Driver>, Vec<End>>::new();
        for (instance, owner) in components.instances.iter().enumerate() {
            for (port, description) in owner.model.ports.iter().enumerate() {
                for end in (0..owner.width(description)).map(|index| End { instance, port, index })
                {
                    let driver = match description.kind {
                        Kind::Input => wiring.wires.get(&end).map(|&(driver, _)| driver),
                        Kind::Output => Some(Driver::Output(end)),
                        _ => continue,
                    };
                    nets.entry(driver).or_default().push(end);
                }
            }
        }
        // A colon keeps these names apart from those of components.
        for (driver, ends) in nets {
            match driver {
                None => self.word("wire").word("wire:low"),
                Some(Driver::Output(end)) => {
                    self.word("wire").word(components.full_name(end).replace('.', ":"))
                }
                Some(Driver::Clock(index)) => {
                    let (name, hertz) = clocks.get_index(index).expect("the clock was found");
                    let period = (1e12 / hertz.expect("the design has no errors")).round();
                    self.word("clock").word(format!("clock:{name}")).word(period)
                }
            };
            self.word(ends.len());
            for end in ends {
                self.port(end).word(end.index);
            }
        }
    }
}
