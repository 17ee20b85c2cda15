//! Reads this process's memory at addresses that may be nonsense.

use crate::allocator;
use crate::guard::Held;
use crate::snapshot::heap::Heap;
use crate::snapshot::{images, mapped};
use anyhow::{Context, Result};
use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::FileExt;
use tweto_protocol::snapshot::{Image, Memory};
use tweto_protocol::{Address, Span};

const PAGE: u64 = 4096;
/// Small reads come in runs, so the pages last read are kept.
const KEPT_PAGES: usize = 64;

type Page = Option<(Address, Box<[u8]>)>;

/// How long memory stays readable, unless the program protects it or maps over it.
pub(crate) enum Permanence {
    Permanent,
    /// While the program break is above it.
    BelowBreak,
    None,
}

pub(crate) struct OwnMemory {
    /// Reading through the kernel cannot fault, even while a host thread unmaps memory.
    file: Held<File>,
    /// Readable private mappings, in order, with neighbours joined. Shared mappings are left out:
    /// they may be devices, and other programs can change them at any time.
    readable: Vec<Span>,
    /// All mappings, with neighbours joined: one object can span several protections.
    regions: Vec<Span>,
    /// The images that `dlclose` cannot take away.
    permanent: Vec<Span>,
    /// The images and glibc's mapped blocks, in order.
    wholes: Vec<Span>,
    heap: Option<Heap>,
    heap_mapping: Option<Span>,
    pub stack: Option<Span>,
    pages: RefCell<Vec<Page>>,
}

impl OwnMemory {
    pub fn open(images: &[Image]) -> Result<OwnMemory> {
        let maps = std::fs::read("/proc/self/maps").context("cannot read /proc/self/maps")?;
        let maps = String::from_utf8_lossy(&maps);
        let file = Held::new(File::open("/proc/self/mem").context("cannot open /proc/self/mem")?);
        let readable = joined(maps.lines().filter_map(private_mapping));
        let regions = joined(maps.lines().filter_map(any_mapping));
        let spans: Vec<_> = images.iter().map(|image| image.span).collect();
        let permanent = spans.iter().copied().take(images::permanent(images)).collect();
        let unnamed = maps.lines().filter(|line| line.split_whitespace().count() == 5);
        let is_programs = |span: &Span| !allocator::is_distant(span.start.0 as usize);
        let anonymous: Vec<_> = unnamed.filter_map(private_mapping).filter(is_programs).collect();
        let mut wholes = [mapped::blocks(&anonymous, &file), spans].concat();
        wholes.sort();
        let named = |name| maps.lines().find(|line| line.ends_with(name)).and_then(private_mapping);
        let (heap_mapping, stack) = (named(" [heap]"), named(" [stack]"));
        let heap = heap_mapping.and_then(|mapping| Heap::index(mapping.start, &file));
        let pages = vec![None; KEPT_PAGES].into();
        Ok(OwnMemory {
            file,
            readable,
            regions,
            permanent,
            wholes,
            heap,
            heap_mapping,
            stack,
            pages,
        })
    }

    pub fn permanence(&self, address: Address) -> Permanence {
        if self.mapping(address).is_none() {
            Permanence::None
        } else if self.permanent.iter().chain(&self.stack).any(|span| span.contains(address)) {
            Permanence::Permanent
        } else if self.heap_mapping.is_some_and(|heap| heap.contains(address)) {
            Permanence::BelowBreak
        } else {
            Permanence::None
        }
    }

    fn mapping(&self, address: Address) -> Option<Span> {
        containing(&self.readable, address)
    }
}

impl Memory for OwnMemory {
    fn read(&self, address: Address, bytes: &mut [u8]) -> bool {
        let wanted = Span::new(address, bytes.len() as u64);
        if !self.mapping(address).is_some_and(|span| span.covers(wanted)) {
            return false;
        }
        let page = Span::new(Address(address.0 / PAGE * PAGE), PAGE);
        if !page.covers(wanted) {
            return self.file.read_exact_at(bytes, address.0).is_ok();
        }
        let kept = &mut self.pages.borrow_mut()[(address.0 / PAGE) as usize % KEPT_PAGES];
        if kept.as_ref().is_none_or(|(start, _)| *start != page.start) {
            let mut content = vec![0; PAGE as usize].into_boxed_slice();
            let result = self.file.read_exact_at(&mut content, page.start.0);
            *kept = result.ok().map(|()| (page.start, content));
        }
        let Some((_, content)) = kept else { return false };
        bytes.copy_from_slice(&content[(address.0 % PAGE) as usize..][..bytes.len()]);
        true
    }

    fn object(&self, address: Address) -> Option<Span> {
        let next = self.wholes.partition_point(|whole| whole.end <= address);
        let above = self.wholes.get(next);
        if let Some(whole) = above.filter(|whole| whole.contains(address)) {
            return Some(*whole);
        }
        if let Some(block) = self.heap.as_ref().and_then(|heap| heap.block(address)) {
            return Some(block);
        }
        let mapping = self.mapping(address).and(containing(&self.regions, address))?;
        let below = next.checked_sub(1).map(|index| self.wholes[index]);
        Some(Span {
            start: below.map_or(mapping.start, |whole| whole.end.max(mapping.start)),
            end: above.map_or(mapping.end, |whole| whole.start.min(mapping.end)),
        })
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
