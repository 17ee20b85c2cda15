//! The loads and stores of a trace. Each address is one of these:
//!
//! | Kind | Load | Store |
//! |---|---|---|
//! | Read-only | A constant | |
//! | A setting | A constant, compared on entry | Drops all translated code |
//! | Guest code | A constant, compared where the step reads it | As one of the next two |
//! | Read by an acquiring load | From a sample that is taken on entry | Drops all translated code |
//! | State | Once in a trace | At an exit, or before one |
//! | Guest memory | In its place | When its step has passed all its guards |
//!
//! Which it is is a guess. What makes every guess sound is in `knowledge.rs`.

use super::Tracer;
use super::cells::{self, Cell};
use super::graph::{FROM_CODE, FROM_COUNTER, FROM_GUEST, Instruction, Origin, Value};
use crate::budget;
use crate::knowledge::Word;
use crate::machine::{LOCALS, Site, Stop};
use tweto_protocol::steps::{LoadKind, Operator, Width};
use tweto_protocol::{Address, Span};

/// A store of the step in hand.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub address: Value,
    pub word: Word,
    pub value: Value,
}

impl Tracer<'_> {
    pub(super) fn read(&mut self, at: Value, size: u8, site: Site) -> Result<Value, Stop> {
        let address = self.resolve(at, size)?;
        let word = Word { address: address.bits, size };
        if site.kind == LoadKind::Acquiring {
            return self.read_sample(address, word);
        } else if address.node.is_some() {
            return self.read_guest_memory(address, word);
        }
        let pending = self.to_state.iter().rfind(|it| it.word.span().overlaps(word.span()));
        if let Some(bits) = self.knowledge.setting(word).filter(|_| pending.is_none()) {
            return Ok(Value {
                bits,
                node: None,
                origin: if address.origin != 0 { FROM_CODE } else { 0 },
            });
        }
        let cached = pending.map(|it| (it.word, it.value)).or_else(|| self.cells.find(word));
        match cached {
            Some(whole) if whole.0.span().covers(word.span()) => {
                Ok(cells::part(&mut self.trace.graph, whole, word))
            }
            Some(_) => self.read_halves(address, word, site),
            None if word.address >= LOCALS => Ok(0.into()),
            None => self.read_afresh(address, word, site),
        }
    }

    fn read_halves(&mut self, address: Value, word: Word, site: Site) -> Result<Value, Stop> {
        let [low, high] = word.halves().map(|half| Value { bits: half.address, ..address });
        let size = word.size / 2;
        let (low, high) = (self.read(low, size, site)?, self.read(high, size, site)?);
        let high = self.trace.graph.wide(Operator::ShiftLeft, high, 8 * u64::from(size));
        Ok(self.trace.graph.compute(Operator::Or, Width::W64, [low, high]))
    }

    fn read_afresh(&mut self, address: Value, word: Word, site: Site) -> Result<Value, Stop> {
        let (span, bits) = (word.span(), self.overlay.read(word.address, word.size));
        let constant = |origin| Ok(Value { bits, node: None, origin });
        let (is_indexed, changes) = (address.origin != 0, site.kind == LoadKind::Changing);
        if self.read_only.covers(span) {
            return constant(if is_indexed { FROM_CODE } else { 0 });
        }
        let is_code = address.origin & (FROM_COUNTER | FROM_GUEST) == FROM_COUNTER
            && !self.knowledge.tag_sites.contains(&site.identity)
            && !self.knowledge.data.overlaps(span)
            && self.knowledge.changes(word) < budget::CHANGES_OF_CODE;
        if is_code && !changes && self.forwarded(address, word)?.is_none() {
            self.expect(word, bits);
            self.expected.push((word, site));
            // A pointer leads on to the code: to its page, say, or to its decoded form.
            return constant(if bits >> 32 != 0 && bits >> 47 == 0 {
                FROM_COUNTER
            } else {
                FROM_CODE
            });
        }
        if !self.claim(address, word)? {
            return self.read_guest_memory(address, word);
        }
        let origin = if is_indexed { FROM_CODE } else { 0 };
        let may_be_setting = !changes && address.origin & FROM_COUNTER == 0;
        let value = if may_be_setting && self.take_as_setting(word, bits, is_indexed) {
            Value { bits, node: None, origin }
        } else {
            let is_guests =
                self.knowledge.written.overlaps(span) && !self.knowledge.bookkeeping.overlaps(span);
            let from_guest = if is_indexed || is_guests && !changes { FROM_GUEST } else { 0 };
            self.emit_load(address, word, origin | from_guest)
        };
        let cell = Cell { word, value, held: Some(value), is_bookkeeping: false };
        self.cells.put(&mut self.trace.graph, cell);
        Ok(value)
    }

    /// Translated code reads such a word once, as it is entered and before anything else. That is as if
    /// all of its steps ran at that moment, so nothing that it has cached can be too old.
    fn read_sample(&mut self, address: Value, word: Word) -> Result<Value, Stop> {
        self.pin(address);
        self.claim(word.address.into(), word)?;
        let is_written = self.to_state.iter().any(|it| it.word.span().overlaps(word.span()));
        let sample = self.knowledge.sample(word).filter(|_| !is_written && word.address < LOCALS);
        let sample = sample.ok_or(Stop::Because("an atomic load"))?;
        self.read(sample.into(), word.size, Site { kind: LoadKind::Changing, ..Site::OWN })
    }

    fn take_as_setting(&mut self, word: Word, bits: u64, is_indexed: bool) -> bool {
        let known = &self.knowledge;
        let is_likely = !known.written.overlaps(word.span())
            && known.changes(word) < budget::CHANGES_OF_A_SETTING
            && !(is_indexed && known.is_near_registers(word))
            && known.settings.len() + self.new_settings.len() < budget::SETTINGS;
        self.new_settings.extend(is_likely.then_some((word, bits)));
        is_likely
    }

    fn emit_load(&mut self, address: Value, word: Word, origin: Origin) -> Value {
        let load = Instruction::Load(self.trace.graph.place(address), word.size);
        let bits = self.overlay.read(word.address, word.size);
        self.trace.graph.add(load, bits, origin, u64::MAX >> (64 - 8 * word.size))
    }

    fn read_guest_memory(&mut self, address: Value, word: Word) -> Result<Value, Stop> {
        let forwarded = self.forwarded(address, word)?;
        Ok(forwarded.unwrap_or_else(|| self.emit_load(address, word, FROM_GUEST)))
    }

    /// What this step has stored to `word` of guest memory. It requires that its other stores miss.
    fn forwarded(&mut self, address: Value, word: Word) -> Result<Option<Value>, Stop> {
        for index in (0..self.to_memory.len()).rev() {
            let write = self.to_memory[index];
            let graph = &mut self.trace.graph;
            let distance = graph.compute(Operator::Subtract, Width::W64, [address, write.address]);
            if write.word.span().covers(word.span()) {
                self.pin(distance);
                let whole = (write.word, write.value);
                return Ok(Some(cells::part(&mut self.trace.graph, whole, word)));
            } else if write.word.span().overlaps(word.span()) {
                return Err(Stop::Because("a load of parts of several stores"));
            }
            let to_last_byte = graph.wide(Operator::Add, distance, u64::from(word.size) - 1);
            let overlapping = u64::from(word.size + write.word.size - 1).into();
            self.require(Operator::AtMost, Width::W64, [overlapping, to_last_byte]);
        }
        Ok(None)
    }

    pub(super) fn write(&mut self, at: Value, size: u8, value: Value) -> Result<(), Stop> {
        let address = self.resolve(at, size)?;
        let write = Write { address, word: Word { address: address.bits, size }, value };
        let is_local = address.bits >= LOCALS;
        if address.node.is_none() && (is_local || self.claim(address, write.word)?) {
            self.to_state.push(write);
        } else {
            self.to_memory.push(write);
        }
        Ok(())
    }

    /// Returns whether `word`, whose address is constant, is state. If not, it is granted.
    fn claim(&mut self, address: Value, word: Word) -> Result<bool, Stop> {
        let (known, span) = (&mut *self.knowledge, word.span());
        if self.cells.find(word).is_some_and(|it| it.0 == word) || known.state.covers(span) {
            return Ok(true);
        }
        let is_granted = known.granted.overlaps(span);
        let is_indexed = address.origin != 0 && !known.state.overlaps(span);
        if is_indexed && (is_granted || known.memories.overlaps(span)) {
            known.grant(span);
            return Ok(false);
        }
        known.state.insert(span);
        if is_indexed {
            known.indexed.insert(span);
        }
        if is_granted { Err(Stop::Mistaken) } else { Ok(true) }
    }

    /// Makes an address constant, or else keeps it from reaching state, and grants what it can reach.
    fn resolve(&mut self, address: Value, size: u8) -> Result<Value, Stop> {
        let address = self.trace.graph.settled(address);
        if address.node.is_none() {
            return Ok(address);
        }
        let (base, _) = self.trace.graph.split(address, Width::W64);
        let reach = |(low, high): (u64, u64)| Span {
            start: Address(address.bits.saturating_sub(base.bits - low)),
            end: Address(address.bits.saturating_add(high - base.bits).saturating_add(size.into())),
        };
        let whole = reach(self.trace.graph.range(base));
        if budget::GUEST_MEMORY.contains(&whole.size()) && self.knowledge.note_memory(whole) {
            return Err(Stop::Mistaken);
        }
        let word = Word { address: address.bits, size };
        if word.address >= LOCALS || self.knowledge.state.overlaps(word.span()) {
            return Ok(Value { bits: self.pin(address), node: None, ..address });
        }
        let (below, above) = self.knowledge.state.neighbours(Address(word.address));
        let down = word.address - below.map_or(0, |it| it.end.0);
        let up = above.map_or(LOCALS, |it| it.start.0).saturating_sub(word.span().end.0);
        self.confine(base, base.bits.saturating_sub(down), base.bits.saturating_add(up));
        self.knowledge.grant(reach(self.trace.graph.range(base)));
        Ok(address)
    }

    /// The step has passed all its guards, so its stores take effect.
    pub(super) fn commit(&mut self) -> Result<(), Stop> {
        let mut is_mistaken = false;
        for write in self.to_state.drain(..).filter(|it| it.word.address < LOCALS) {
            let (known, span) = (&mut *self.knowledge, write.word.span());
            let value = self.trace.graph.settled(write.value);
            let is_bookkeeping =
                self.cells.is_bookkeeping(write.word) || known.bookkeeping.covers(span);
            if !is_bookkeeping && !known.written.covers(span) {
                known.written.insert(span);
                let mut settings = known.settings.iter().chain(&self.new_settings);
                is_mistaken |= settings.any(|it| it.0.span().overlaps(span));
                is_mistaken |= known.sampled.iter().any(|it| it.span().overlaps(span));
            }
            let replaced = self.expected.iter().filter(|it| it.0.span().overlaps(span));
            known.tag_sites.extend(replaced.map(|it| it.1.identity));
            if !is_bookkeeping && value.node.is_some() && !known.data.covers(span) {
                known.data.insert(span);
                if write.address.origin != 0 {
                    known.note_register(write.word);
                }
            }
            // An address that is kept in a register is the guest's from the next step on.
            let origin = value.origin & !FROM_COUNTER | if is_bookkeeping { 0 } else { FROM_CODE };
            let cell = Cell {
                word: write.word,
                value: Value { origin, ..value },
                held: None,
                is_bookkeeping,
            };
            self.cells.put(&mut self.trace.graph, cell);
        }
        for Write { address, word, value } in self.to_memory.drain(..) {
            let store =
                Instruction::Store(self.trace.graph.place(address), word.size, value.term());
            self.trace.graph.add_effect(store);
            self.overlay.write(word.address, word.size, value.bits);
            self.joinable.first_expectation = self.trace.expectations.len();
            self.can_go_back = false;
        }
        self.expected.clear();
        self.new_settings.drain(..).for_each(|(word, bits)| self.knowledge.add_setting(word, bits));
        if is_mistaken { Err(Stop::Mistaken) } else { Ok(()) }
    }
}
