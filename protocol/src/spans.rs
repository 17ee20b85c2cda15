//! A set of addresses, kept as disjoint spans.

use crate::{Address, Span};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Spans {
    /// Start to end. No two touch.
    ends: BTreeMap<Address, Address>,
}

impl Spans {
    pub fn insert(&mut self, mut span: Span) {
        if span.size() == 0 {
            return;
        }
        while let Some(old) = self.last_starting_by(span.end).filter(|old| old.end >= span.start) {
            self.ends.remove(&old.start);
            span = span.hull(old);
        }
        self.ends.insert(span.start, span.end);
    }

    pub fn remove(&mut self, span: Span) {
        let last = span.end.offset(-1);
        while let Some(old) = self.last_starting_by(last).filter(|old| old.overlaps(span)) {
            self.ends.remove(&old.start);
            let rest = [(old.start, span.start), (span.end, old.end)];
            self.ends.extend(rest.into_iter().filter(|(start, end)| start < end));
        }
    }

    pub fn covers(&self, span: Span) -> bool {
        self.last_starting_by(span.start).is_some_and(|own| own.covers(span))
    }

    pub fn overlaps(&self, span: Span) -> bool {
        span.size() > 0
            && self.last_starting_by(span.end.offset(-1)).is_some_and(|own| own.overlaps(span))
    }

    /// The span that starts at or before `address`, and the one that starts after it.
    pub fn neighbours(&self, address: Address) -> (Option<Span>, Option<Span>) {
        let above = self.ends.range(address + 1..).next().map(|(&start, &end)| Span { start, end });
        (self.last_starting_by(address), above)
    }

    pub fn iter(&self) -> impl Iterator<Item = Span> {
        self.ends.iter().map(|(&start, &end)| Span { start, end })
    }

    fn last_starting_by(&self, address: Address) -> Option<Span> {
        self.ends.range(..=address).next_back().map(|(&start, &end)| Span { start, end })
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Spans {
        let mut spans: Vec<_> = spans.into_iter().filter(|span| span.size() > 0).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            *kept = if touches { kept.hull(*next) } else { *kept };
            touches
        });
        Spans { ends: spans.into_iter().map(|span| (span.start, span.end)).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_set_of_bytes() {
        let mut state = 7u64;
        let mut random_span = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            Span::new(Address(state >> 56), 1 + (state >> 40) % 9)
        };
        let (mut spans, mut bytes) = (Spans::default(), [false; 300]);
        let range = |span: Span| span.start.0 as usize..span.end.0 as usize;
        let mut all = Vec::new();
        for _ in 0..60 {
            let added = random_span();
            spans.insert(added);
            all.push(added);
            assert!(spans.iter().eq(all.iter().copied().collect::<Spans>().iter()));
            bytes[range(added)].fill(true);
            let (mut spans, mut bytes, removed) = (spans.clone(), bytes, random_span());
            spans.remove(removed);
            bytes[range(removed)].fill(false);
            for asked in std::iter::repeat_with(&mut random_span).take(50) {
                assert_eq!(spans.covers(asked), bytes[range(asked)].iter().all(|&b| b));
                assert_eq!(spans.overlaps(asked), bytes[range(asked)].iter().any(|&b| b));
            }
        }
    }
}
