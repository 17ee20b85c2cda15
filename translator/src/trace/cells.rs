//! The words of state that a trace has read or written, and what memory holds of them meanwhile.

use super::graph::{Graph, Term, Value};
use crate::knowledge::Word;
use tweto_protocol::steps::{Operator, Width};

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub word: Word,
    pub value: Value,
    /// What memory holds, if that is known.
    pub held: Option<Value>,
    pub is_bookkeeping: bool,
}

/// How an exit brings a word up to date, with no help from a register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    Set(Word, u64),
    Add(Word, u64),
}

impl Cell {
    pub fn is_dirty(&self) -> bool {
        self.held.map(Value::term) != Some(self.value.term())
    }

    pub fn update(&self, graph: &Graph) -> Option<Update> {
        if let Term::Number(bits) = self.value.term() {
            return Some(Update::Set(self.word, bits));
        }
        let mut widths = [Width::W32, Width::W64].into_iter();
        let width = widths.find(|it| it.bits() == 8 * u32::from(self.word.size))?;
        let [(new, ahead), (old, behind)] =
            [self.value, self.held?].map(|it| graph.split(it, width));
        (new.node == old.node).then(|| Update::Add(self.word, ahead.wrapping_sub(behind)))
    }
}

/// In order of address. No two overlap.
#[derive(Default)]
pub(super) struct Cells(pub Vec<Cell>);

impl Cells {
    fn first_ending_after(&self, address: u64) -> usize {
        self.0.partition_point(|cell| cell.word.address + u64::from(cell.word.size) <= address)
    }

    /// One of those that overlap `word`.
    pub fn find(&self, word: Word) -> Option<(Word, Value)> {
        let cell = self.0.get(self.first_ending_after(word.address))?;
        cell.word.span().overlaps(word.span()).then_some((cell.word, cell.value))
    }

    /// Whether an earlier step has written `word` as bookkeeping.
    pub fn is_bookkeeping(&self, word: Word) -> bool {
        let cell = self.0.get(self.first_ending_after(word.address));
        cell.is_some_and(|cell| cell.word == word && cell.is_bookkeeping)
    }

    /// Takes the place of whatever `new` overlaps.
    pub fn put(&mut self, graph: &mut Graph, mut new: Cell) {
        let span = new.word.span();
        loop {
            let index = self.first_ending_after(span.start.0);
            let Some(&old) = self.0.get(index).filter(|it| it.word.span().overlaps(span)) else {
                return self.0.insert(index, new);
            };
            if old.word == new.word {
                new.held = old.held;
                return self.0[index] = new;
            }
            let halves = (!span.covers(old.word.span())).then(|| old.word.halves());
            let halves = halves.into_iter().flatten().map(|word| {
                let value = part(graph, (old.word, old.value), word);
                Cell { word, value, held: Some(value).filter(|_| !old.is_dirty()), ..old }
            });
            self.0.splice(index..=index, halves);
        }
    }
}

/// The value of `word`, which lies within the word of `whole`.
pub(super) fn part(graph: &mut Graph, (whole, value): (Word, Value), word: Word) -> Value {
    if whole == word {
        return value;
    }
    let shifted = graph.wide(Operator::ShiftRight, value, 8 * (word.address - whole.address));
    graph.wide(Operator::And, shifted, u64::MAX >> (64 - 8 * word.size))
}
