//! The mappings of this process at one moment.

use crate::allocator;
use crate::snapshot::images;
use anyhow::{Context, Result};
use tweto_protocol::snapshot::Image;
use tweto_protocol::{Address, Span};

/// How long memory stays readable, unless the program protects it or maps over it.
pub(crate) enum Permanence {
    Permanent,
    /// While the program break is above it.
    BelowBreak,
    None,
}

pub(crate) struct Mappings {
    /// Readable private mappings, in order, with neighbours joined. Shared mappings are left out:
    /// they may be devices, and other programs can change them at any time.
    readable: Vec<Span>,
    /// All mappings, with neighbours joined: one object can span several protections.
    regions: Vec<Span>,
    /// The images that `dlclose` cannot take away.
    pub permanent: Vec<Span>,
    /// The program's own mappings that have no name.
    pub anonymous: Vec<Span>,
    pub heap: Option<Span>,
    pub stack: Option<Span>,
}

impl Mappings {
    pub fn read(images: &[Image]) -> Result<Mappings> {
        let maps = std::fs::read("/proc/self/maps").context("cannot read /proc/self/maps")?;
        let maps = String::from_utf8_lossy(&maps);
        let unnamed = maps.lines().filter(|line| line.split_whitespace().count() == 5);
        let is_programs = |span: &Span| !allocator::is_distant(span.start.0 as usize);
        let named = |name| maps.lines().find(|line| line.ends_with(name)).and_then(private_mapping);
        Ok(Mappings {
            readable: joined(maps.lines().filter_map(private_mapping)),
            regions: joined(maps.lines().filter_map(any_mapping)),
            permanent: images.iter().map(|it| it.span).take(images::permanent(images)).collect(),
            anonymous: unnamed.filter_map(private_mapping).filter(is_programs).collect(),
            heap: named(" [heap]"),
            stack: named(" [stack]"),
        })
    }

    pub fn permanence(&self, address: Address) -> Permanence {
        if self.readable(address).is_none() {
            Permanence::None
        } else if self.permanent.iter().chain(&self.stack).any(|span| span.contains(address)) {
            Permanence::Permanent
        } else if self.heap.is_some_and(|heap| heap.contains(address)) {
            Permanence::BelowBreak
        } else {
            Permanence::None
        }
    }

    pub fn readable(&self, address: Address) -> Option<Span> {
        containing(&self.readable, address)
    }

    /// Absent unless `address` itself is readable.
    pub fn region(&self, address: Address) -> Option<Span> {
        self.readable(address).and(containing(&self.regions, address))
    }
}

fn joined(mappings: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut joined: Vec<Span> = Vec::new();
    for span in mappings {
        match joined.last_mut() {
            Some(last) if last.end == span.start => last.end = span.end,
            _ => joined.push(span),
        }
    }
    joined
}

fn containing(ordered: &[Span], address: Address) -> Option<Span> {
    let index = ordered.partition_point(|span| span.end <= address);
    ordered.get(index).copied().filter(|span| span.contains(address))
}

fn any_mapping(line: &str) -> Option<Span> {
    let (start, end) = line.split_whitespace().next()?.split_once('-')?;
    let address = |text| u64::from_str_radix(text, 16).ok().map(Address);
    Some(Span { start: address(start)?, end: address(end)? })
}

fn private_mapping(line: &str) -> Option<Span> {
    let mut fields = line.split_whitespace();
    let access = fields.nth(1)?;
    let is_device = fields.nth(3).is_some_and(|path| path.starts_with("/dev/"));
    any_mapping(line).filter(|_| access.starts_with('r') && access.ends_with('p') && !is_device)
}
