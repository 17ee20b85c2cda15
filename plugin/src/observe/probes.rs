//! Makes probes count, by rewriting them in the running code.
//!
//! A probe is found by its four bytes and a distance that leads exactly to a counter. Nothing else
//! in the program names the counters, so no other instruction has such a distance.

use crate::allocator::PAGE;
use crate::observe::recorder;
use crate::snapshot::images;
use anyhow::{Result, ensure};
use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};
use tweto_protocol::probes::{BLOCK_PROBE, MAGIC, SITE_PROBE};
use tweto_protocol::snapshot::{Image, Memory, Unit};
use tweto_protocol::{Address, Span};

const PROBE_SIZE: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Block,
    Site,
}

/// Absent if the unit has no probes.
pub(crate) fn counters_of(unit: &Unit, image: &Image, memory: &dyn Memory) -> Option<Span> {
    described(unit, image, memory, 1, 8)
}

/// The flags of its transfer points.
pub(crate) fn flags_of(unit: &Unit, image: &Image, memory: &dyn Memory) -> Option<Span> {
    let table = described(unit, image, memory, 3, 1)?;
    Some(Span::new(table.start + 8, table.size())).filter(|&it| image.span.covers(it))
}

/// The array whose address is at this `index` of the unit's description, and whose length follows.
fn described(
    unit: &Unit,
    image: &Image,
    memory: &dyn Memory,
    index: u64,
    item: u64,
) -> Option<Span> {
    let last = Some(unit.symbols).filter(|symbols| symbols.size() > 0)?.end.offset(-8);
    let description = memory.pointer(last)?;
    (memory.integer(description, 8)? == MAGIC).then_some(())?;
    let size = memory.integer(description + 8 * (index + 1), 8)?.checked_mul(item)?;
    Some(Span::new(memory.pointer(description + 8 * index)?, size))
        .filter(|&it| image.span.covers(it))
}

pub(super) struct Probe {
    place: Address,
    pub kind: Kind,
    pub counter: Address,
    is_on: bool,
    /// During a rest, if it goes on counting: its count when that began.
    pub before_rest: Option<u64>,
}

impl Probe {
    /// The word that says how often it has run.
    pub fn tally(&self) -> *mut u64 {
        (self.counter.0 + if self.kind == Kind::Site { 8 } else { 0 }) as *mut u64
    }

    pub fn count(&self) -> u64 {
        // SAFETY: `Probes` gives out only those of loaded images, and `find` checked the counter.
        unsafe { self.tally().read_volatile() }
    }
}

/// The probes of some segments of code, each with its pages.
#[derive(Default)]
pub(super) struct Probes(Vec<(Span, Vec<Probe>)>);

impl Probes {
    /// # Safety
    /// `wanted` must accept only the addresses of counters.
    pub unsafe fn find(
        segments: &[Span],
        wanted: impl Fn(Kind, Address) -> bool,
    ) -> Result<Probes> {
        let maps = std::fs::read("/proc/self/maps")?;
        let maps = String::from_utf8_lossy(&maps);
        let search = |segment: &Span| {
            let start = segment.start.0 / PAGE as u64 * PAGE as u64;
            let end = segment.end.0.next_multiple_of(PAGE as u64);
            let usual = format!("{start:08x}-{end:08x} r-xp ");
            ensure!(
                maps.lines().any(|line| line.starts_with(&usual)),
                "its code has been remapped"
            );
            // SAFETY: the segment is readable.
            let mut probes = find(unsafe {
                std::slice::from_raw_parts(segment.start.0 as *const u8, segment.size() as usize)
            });
            probes.retain(|probe| wanted(probe.kind, probe.counter));
            Ok((Span::new(Address(start), end - start), probes))
        };
        segments.iter().map(search).collect::<Result<_>>().map(Probes)
    }

    /// Those of the libraries that are still loaded.
    pub fn loaded(&mut self) -> impl Iterator<Item = &mut Probe> {
        let is_loaded = images::still_loaded();
        self.0.retain(|(pages, _)| is_loaded(pages.start));
        self.0.iter_mut().flat_map(|(_, probes)| probes)
    }

    /// Makes those probes count that are `wanted`, and no others.
    pub fn set(&mut self, wanted: impl Fn(&Probe) -> bool) -> Result<()> {
        drop(self.loaded());
        for (pages, probes) in &mut self.0 {
            protect(*pages, PROT_READ | PROT_WRITE | PROT_EXEC)?;
            for probe in probes.iter_mut().filter(|probe| probe.is_on != wanted(probe)) {
                probe.is_on = !probe.is_on;
                let forms = if probe.kind == Kind::Site { SITE_PROBE } else { BLOCK_PROBE };
                let mut form = forms[usize::from(probe.is_on)];
                // SAFETY: by the promise of `find`'s caller. One store changes the instruction as a
                // whole, also for a host thread that is running it.
                unsafe {
                    // Both forms start alike, unless a debugger has put a breakpoint there.
                    form[0] = (probe.place.0 as *const u8).read_volatile();
                    let form = u32::from_le_bytes(form);
                    if probe.kind == Kind::Site {
                        (probe.counter.0 as *mut u64).write_volatile(recorder::address());
                    }
                    std::arch::asm!("mov [{}], {:e}", in(reg) probe.place.0, in(reg) form, options(nostack));
                }
            }
            protect(*pages, PROT_READ | PROT_EXEC)?;
        }
        Ok(())
    }
}

/// Whatever looks like a probe.
fn find(code: &[u8]) -> Vec<Probe> {
    let examine = |at: usize| {
        let (bytes, rest) = code.get(at..)?.split_first_chunk()?;
        let kinds = [(BLOCK_PROBE[0], Kind::Block), (SITE_PROBE[0], Kind::Site)];
        let (_, kind) = kinds.into_iter().find(|(idle, _)| idle == bytes)?;
        let place = Address(bytes.as_ptr() as u64);
        let counter = (place + PROBE_SIZE).offset(i32::from_le_bytes(*rest.first_chunk()?).into());
        counter.0.is_multiple_of(8).then_some(Probe {
            place,
            kind,
            counter,
            is_on: false,
            before_rest: None,
        })
    };
    let found = memchr::memmem::find_iter(code, &BLOCK_PROBE[0][1..]);
    found.filter_map(|at| examine(at.checked_sub(1)?)).collect()
}

/// The runtime stands in for the C library's `mprotect`, and need not hear of this.
fn protect(pages: Span, access: libc::c_int) -> Result<()> {
    // SAFETY: the pages stay readable and executable.
    let result = unsafe { libc::syscall(libc::SYS_mprotect, pages.start.0, pages.size(), access) };
    ensure!(result == 0, std::io::Error::last_os_error());
    Ok(())
}
