//! What the translator has learnt of one interpreter's memory.
//!
//! Two things here are relied on by translated code, and the rest only guides guesses:
//!
//! - Each of the `settings` has its value. They are compared on entry, and no trace stores to one.
//! - No access that is `granted` reaches `state`. So a trace can keep state in registers.

use crate::budget;
use rustc_hash::FxHashMap;
use tweto_protocol::{Address, Span, Spans};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Word {
    pub address: u64,
    pub size: u8,
}

impl Word {
    pub fn span(self) -> Span {
        Span::new(Address(self.address), self.size.into())
    }

    pub fn halves(self) -> [Word; 2] {
        let size = self.size / 2;
        [0, size].map(|offset| Word { address: self.address + u64::from(offset), size })
    }
}

pub(crate) struct Knowledge {
    pub counter: Word,
    /// Words of the model that traces cache, or take as settings.
    pub state: Spans,
    /// Those of them that were reached at an address which an instruction selects.
    pub indexed: Spans,
    /// Memory that traces access as they go, and at any address.
    pub granted: Spans,
    /// Arrays that are taken for the guest's memory.
    pub memories: Spans,
    /// In the order in which they were first read.
    pub settings: Vec<(Word, u64)>,
    /// What nearly every step writes, such as counters of time and of instructions.
    pub bookkeeping: Spans,
    pub written: Spans,
    /// Where steps have written what is not a constant.
    pub data: Spans,
    near_registers: Spans,
    /// How often the setting, or the byte of code, at an address has changed.
    changes: FxHashMap<u64, u8>,
}

impl Knowledge {
    pub fn new(counter: Word) -> Knowledge {
        let own: Spans = [counter.span()].into_iter().collect();
        let (indexed, granted, memories, settings, data, near_registers, changes) =
            Default::default();
        Knowledge {
            counter,
            state: own.clone(),
            bookkeeping: own.clone(),
            written: own,
            indexed,
            granted,
            memories,
            settings,
            data,
            near_registers,
            changes,
        }
    }

    /// For when all translated code has been dropped.
    pub fn forget_promises(&mut self) {
        self.settings.clear();
        self.granted = Spans::default();
    }

    pub fn note_register(&mut self, word: Word) {
        let start = Address(word.address.saturating_sub(budget::REGISTER_FILE));
        self.near_registers.insert(Span::new(start, 2 * budget::REGISTER_FILE));
    }

    pub fn is_near_registers(&self, word: Word) -> bool {
        self.near_registers.overlaps(word.span())
    }

    pub fn note_change(&mut self, address: u64) {
        let count = self.changes.entry(address).or_default();
        *count = count.saturating_add(1);
    }

    pub fn changes(&self, word: Word) -> u8 {
        let bytes =
            (word.address..).take(if self.changes.is_empty() { 0 } else { word.size.into() });
        bytes.filter_map(|at| self.changes.get(&at).copied()).max().unwrap_or(0)
    }

    /// Takes `memory` for the guest's. Returns whether words in it had been taken for state.
    pub fn note_memory(&mut self, memory: Span) -> bool {
        self.memories.insert(memory);
        if !self.indexed.overlaps(memory) {
            return false;
        }
        let (inside, outside): (Vec<_>, _) =
            self.indexed.iter().partition(|it| it.overlaps(memory));
        inside.into_iter().for_each(|span| self.state.remove(span));
        self.state.insert(self.counter.span());
        self.indexed = outside.into_iter().collect();
        true
    }
}
