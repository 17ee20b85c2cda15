//! Observes a run by the probes in its native and its specialised code.

use crate::cache::observations::RARE_PART;
use crate::install::spawned;
use crate::observe::probes::{self, Kind, Probes};
use crate::observe::recorder::{self, Sample};
use crate::snapshot::images;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::os::unix::fs::FileExt;
use tweto_protocol::manifest::Counted;
use tweto_protocol::observation::{Calls, Locator, Near, Observation, Spawned};
use tweto_protocol::snapshot::{Image, Memory, Snapshot};
use tweto_protocol::{Address, Span};

pub(crate) struct Observer {
    /// What the counters stand for that start at each address. A unit's are all taken for blocks,
    /// and its sites are told by the recorder's address.
    counters: BTreeMap<Address, Counted>,
    segments: Vec<Span>,
    images: Vec<Image>,
    /// They are sorted only when the run ends.
    roots: Vec<Address>,
}

impl Observer {
    pub fn of_native_code(snapshot: &Snapshot, memory: &dyn Memory) -> Observer {
        let (mut counters, mut segments) = (BTreeMap::new(), Vec::new());
        for (index, unit) in snapshot.units.iter().enumerate() {
            let image = &snapshot.images[unit.image];
            let span = probes::counters_of(unit, image, memory).filter(|span| span.size() > 0);
            let Some(span) = span else { continue };
            counters.insert(span.start, Counted::Blocks(index, 0, (span.size() / 8) as u32));
            segments.extend(&image.code);
        }
        segments.sort();
        segments.dedup();
        Observer { counters, segments, images: snapshot.images.clone(), roots: snapshot.roots() }
    }

    /// Forgets all that has been counted so far. No probe may be on.
    pub fn clear(&self) {
        let is_loaded = images::still_loaded();
        recorder::clear();
        for (start, counted) in self.counters.iter().filter(|(start, _)| is_loaded(**start)) {
            // SAFETY: these are the counters of an image that is loaded.
            unsafe { (start.0 as *mut u64).write_bytes(0, counted.words() as usize) };
        }
    }

    /// `list` describes the counters from `start`.
    pub fn add_specialised(&mut self, code: Span, mut start: Address, list: &[Counted]) {
        self.segments.push(code);
        for &counted in list {
            self.counters.insert(start, counted);
            start = start + 8 * u64::from(counted.words());
        }
    }

    /// With what is `known`, it gives only those of the blocks that were rare, which slow no other.
    pub(super) fn probes(&self, known: Option<&Observation>) -> Result<Probes> {
        let rare = known.map_or(0, Observation::work) / RARE_PART;
        let wanted = |kind, counter: Address| {
            let found = self.counters.range(..=counter).next_back();
            let found = found.map(|(start, &counted)| ((counter.0 - start.0) / 8, counted));
            match (found.filter(|(offset, counted)| *offset < counted.words().into()), known) {
                (Some((offset, Counted::Blocks(unit, first, _))), Some(known)) => {
                    kind == Kind::Block && known.count(unit, first + offset as u32) <= rare
                }
                (found, known) => found.is_some() && known.is_none(),
            }
        };
        // SAFETY: each address is checked against the counters.
        unsafe { Probes::find(&self.segments, wanted) }
    }

    /// A library may have been unloaded by now, and reading through a file cannot fault.
    pub fn finish(self, is_complete: bool) -> Option<Observation> {
        // Only a complete observation has receivers.
        let locator = Locator::new(&self.images, if is_complete { &self.roots } else { &[] });
        let (memory, mut seen) = (File::open("/proc/self/mem").ok()?, Observation::default());
        let (mut samples, mut first_calls) =
            (by_site(recorder::samples()), by_site(recorder::first_calls()));
        for (&start, &counted) in &self.counters {
            let mut bytes = vec![0; 8 * counted.words() as usize];
            if memory.read_exact_at(&mut bytes, start.0).is_err() {
                continue;
            }
            let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            let mut words = (0..).zip(words);
            while let Some((offset, count)) = words.find(|&(_, word)| word != 0) {
                match counted {
                    Counted::Arm(unit, site, target, receiver) => {
                        seen.add_calls(unit, site, Calls { target, receiver, count });
                    }
                    Counted::Blocks(unit, first, _) if count != recorder::address() => {
                        seen.add_count(unit, first + offset, count);
                    }
                    Counted::Blocks(unit, first, _) | Counted::Site(unit, first) => {
                        let total = words.next().map_or(0, |(_, total)| total);
                        let site = start + 8 * u64::from(offset);
                        let own = samples.remove(&site).filter(|_| total > recorder::LOGGED);
                        let own = own.or_else(|| first_calls.remove(&site));
                        for calls in self.share_out(&locator, total, &own.unwrap_or_default()) {
                            seen.add_calls(unit, first + offset, calls);
                        }
                    }
                }
            }
        }
        seen.spawned =
            spawned::kinds().iter().filter_map(|kind| self.describe(&locator, kind)).collect();
        Some(seen)
    }

    fn share_out(&self, locator: &Locator, total: u64, samples: &[Sample]) -> Vec<Calls> {
        let calls = |sample: &Sample| {
            let target = Near::in_image(sample.target, &self.images)?;
            let count = total.div_ceil(samples.len() as u64);
            Some(Calls { target, receiver: locator.near(sample.receiver), count })
        };
        samples.iter().filter_map(calls).collect()
    }

    fn describe(&self, locator: &Locator, kind: &spawned::Kind) -> Option<Spawned> {
        let functors = kind.functors.iter().take(kind.count);
        let functors =
            functors.map(|words| words.map(|word| locator.near(Address(word)))).collect();
        Some(Spawned { entry: Near::in_image(kind.entry, &self.images)?, functors })
    }
}

fn by_site(samples: impl Iterator<Item = Sample>) -> HashMap<Address, Vec<Sample>> {
    let mut sites = HashMap::<_, Vec<_>>::new();
    samples.for_each(|sample| sites.entry(sample.site).or_default().push(sample));
    sites
}
