//! Finds the program counter by what it does.
//!
//! It is the word that nearly every step writes, and from which nearly every step computes the
//! address of a load whose value decides a branch. Steps are followed on an overlay of memory, with a
//! note on each value of the words that it comes from. Any answer is sound: see `trace/mod.rs`.

use crate::budget;
use crate::knowledge::{Knowledge, Word};
use crate::machine::{Bound, Domain, LOCALS, Machine, Site, Stop, TRAPS};
use crate::overlay::Overlay;
use rustc_hash::FxHashMap;
use tweto_protocol::steps::{Operator, Width};

/// Each mask has a bit for each of `Dry::candidates`.
#[derive(Clone, Copy)]
struct Noted {
    bits: u64,
    computed_from: u64,
    /// Those that went into the address of a load that it comes from.
    selected_by: u64,
}

impl From<u64> for Noted {
    fn from(bits: u64) -> Noted {
        Noted { bits, computed_from: 0, selected_by: 0 }
    }
}

impl Noted {
    fn join(bits: u64, [left, right]: [Noted; 2]) -> Noted {
        let computed_from = left.computed_from | right.computed_from;
        Noted { bits, computed_from, selected_by: left.selected_by | right.selected_by }
    }
}

/// In how many steps something was true of a word.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// It was read or written, at an address that does not change from step to step.
    fixed: u32,
    written: u32,
    steered: u32,
}

#[derive(Default)]
pub(crate) struct Survey {
    counts: FxHashMap<Word, Counts>,
    steps: u32,
    attempts: u32,
    pub last_stop: Option<Stop>,
}

impl Survey {
    /// Follows steps from this moment on, as far as it can. Returns how many.
    pub fn extend(&mut self, bound: &Bound, frame: u64) -> u32 {
        let (mut dry, mut machine, before) = (Dry::default(), Machine::default(), self.steps);
        self.attempts += 1;
        while self.steps < budget::SURVEYED_STEPS {
            if let Err(stop) = machine.step(bound, frame, &mut dry) {
                self.last_stop = Some(stop);
                break;
            }
            self.steps += 1;
            self.count(&mut dry);
        }
        self.steps - before
    }

    /// Takes the notes of one step.
    fn count(&mut self, dry: &mut Dry) {
        let mut rewritten = 0;
        for (index, word) in dry.candidates.drain(..).enumerate() {
            rewritten |= u64::from(dry.written.contains_key(&word)) << index;
            self.counts.entry(word).or_default().steered += (dry.steering >> index & 1) as u32;
        }
        for (word, address) in dry.accessed.drain().filter(|it| it.0.address < LOCALS) {
            let (counts, is_written) =
                (self.counts.entry(word).or_default(), dry.written.contains_key(&word));
            counts.fixed += u32::from(address & rewritten == 0);
            counts.written += u32::from(is_written);
        }
        dry.written.clear();
        dry.steering = 0;
    }

    /// One that is in `haste` takes so many times fewer steps.
    pub fn is_complete(&self, haste: u32) -> bool {
        self.steps * haste >= budget::SURVEYED_STEPS
            || self.attempts * haste >= budget::SURVEY_ATTEMPTS
    }

    /// Whether most attempts could follow a step.
    pub fn could_follow(&self) -> bool {
        self.steps >= self.attempts
    }

    pub fn conclude(&self) -> Option<Knowledge> {
        let is_usual = |count: u32| 4 * count >= 3 * self.steps;
        let merit = |it: &Counts| it.steered.min(it.written).min(it.fixed);
        let (&counter, counts) = self.counts.iter().max_by_key(|(word, it)| (merit(it), **word))?;
        (self.could_follow() && is_usual(merit(counts))).then_some(())?;
        let mut knowledge = Knowledge::new(counter);
        for (&word, counts) in &self.counts {
            if is_usual(counts.fixed) {
                knowledge.state.insert(word.span());
            }
            if is_usual(counts.fixed.min(counts.written)) {
                knowledge.bookkeeping.insert(word.span());
            }
            if counts.written > 0 {
                knowledge.written.insert(word.span());
            }
            if counts.written > 0 && counts.fixed == 0 {
                knowledge.note_register(word);
            }
        }
        Some(knowledge)
    }
}

/// All but `memory` is of one step.
#[derive(Default)]
struct Dry {
    memory: Overlay,
    /// The first words that were read before they were written.
    candidates: Vec<Word>,
    /// With the candidates that the address depends on, for the access with the fewest.
    accessed: FxHashMap<Word, u64>,
    written: FxHashMap<Word, Noted>,
    steering: u64,
}

impl Dry {
    fn access(&mut self, word: Word, address: Noted) -> u64 {
        let sources = address.computed_from | address.selected_by;
        *self.accessed.entry(word).or_insert(sources) &= sources;
        sources
    }
}

impl Domain for Dry {
    type Value = Noted;

    fn bits(value: Noted) -> u64 {
        value.bits
    }

    fn compute(&mut self, by: Operator, width: Width, both: [Noted; 2]) -> Result<Noted, Stop> {
        Ok(Noted::join(by.apply(width, both[0].bits, both[1].bits).ok_or(TRAPS)?, both))
    }

    fn select(&mut self, condition: Noted, choices: [Noted; 2]) -> Noted {
        let chosen = choices[usize::from(condition.bits == 0)];
        Noted::join(chosen.bits, [condition, chosen])
    }

    fn decide(&mut self, value: Noted) -> u64 {
        self.steering |= value.selected_by;
        value.bits
    }

    fn load(&mut self, address: Noted, size: u8, _: Site) -> Result<Noted, Stop> {
        let word = Word { address: address.bits, size };
        let bits = self.memory.read(word.address, size);
        let selected_by = self.access(word, address);
        let mut written = self.written.iter().filter(|it| it.0.span().overlaps(word.span()));
        if let Some((_, &earlier)) = written.next() {
            return Ok(Noted { bits, ..earlier });
        } else if word.address >= LOCALS {
            return Ok(bits.into());
        }
        if !self.candidates.contains(&word) && self.candidates.len() < 64 {
            self.candidates.push(word);
        }
        let index = self.candidates.iter().position(|&it| it == word);
        Ok(Noted { bits, computed_from: index.map_or(0, |index| 1 << index), selected_by })
    }

    fn store(&mut self, address: Noted, size: u8, value: Noted) -> Result<(), Stop> {
        let word = Word { address: address.bits, size };
        self.memory.write(word.address, size, value.bits);
        self.written.insert(word, value);
        self.access(word, address);
        Ok(())
    }
}
