//! What the translator has learnt of one interpreter's memory.
//!
//! Two things here are relied on by translated code, and the rest only guides guesses:
//!
//! - Each of the `settings` has its value. They are compared on entry, and no trace stores to one.
//! - No access that is `granted` reaches `state`. So a trace can keep state in registers.

use crate::budget;
use crate::overlay;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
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
    values: FxHashMap<Word, u64>,
    /// The words that have `samples`. No trace stores to one either.
    pub sampled: Vec<Word>,
    samples: Box<[Cell<u64>; budget::SAMPLES]>,
    /// Loads whose word a step has gone on to replace, such as that of the tag in a cache of decoded
    /// instructions. What they read is not taken for code.
    pub tag_sites: FxHashSet<usize>,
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
        let (values, sampled, samples, tag_sites) = Default::default();
        Knowledge {
            values,
            sampled,
            samples,
            tag_sites,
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
        self.values.clear();
        self.sampled.clear();
        self.granted = Spans::default();
    }

    pub fn setting(&self, word: Word) -> Option<u64> {
        self.values.get(&word).copied()
    }

    pub fn add_setting(&mut self, word: Word, bits: u64) {
        self.settings.push((word, bits));
        self.values.insert(word, bits);
    }

    /// The address of the sample of `word`, which the loop is about to read.
    pub fn sample(&mut self, word: Word) -> Option<u64> {
        let index = self.sampled.iter().position(|&it| it == word).unwrap_or(self.sampled.len());
        let sample = self.samples.get(index).filter(|_| !self.written.overlaps(word.span()))?;
        if index == self.sampled.len() {
            self.sampled.push(word);
            // SAFETY: as the loop's own load.
            sample.set(unsafe { overlay::read(word.address, word.size) });
        }
        Some(sample.as_ptr() as u64)
    }

    /// Takes the samples, and returns whether the settings hold.
    ///
    /// # Safety
    /// The words must be readable.
    pub unsafe fn refresh(&self) -> bool {
        // SAFETY: by the caller's promise.
        let read = |word: Word| unsafe { overlay::read(word.address, word.size) };
        self.sampled.iter().zip(&*self.samples).for_each(|(&word, it)| it.set(read(word)));
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        self.settings.iter().all(|&(word, bits)| read(word) == bits)
    }

    pub fn grant(&mut self, span: Span) {
        if !self.granted.covers(span) {
            self.granted.insert(span);
        }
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
        if self.memories.covers(memory) {
            return false;
        }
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
