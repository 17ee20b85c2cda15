//! Makes probes count, by rewriting them in the running code.
//!
//! A probe is found by its four bytes and a distance that leads exactly to a counter. Nothing else
//! in the program names the counters, so no other instruction has such a distance.

use crate::allocator::PAGE;
use crate::observe::recorder;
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
pub(super) fn counters_of(unit: &Unit, image: &Image, memory: &dyn Memory) -> Option<Span> {
    let last = Some(unit.symbols).filter(|symbols| symbols.size() > 0)?.end.offset(-8);
    let description = memory.pointer(last)?;
    (memory.integer(description, 8)? == MAGIC).then_some(())?;
    let size = memory.integer(description + 16, 8)?.checked_mul(8)?;
    Some(Span::new(memory.pointer(description + 8)?, size)).filter(|&it| image.span.covers(it))
}

/// Makes the `wanted` probes of the `segments` count for the rest of the run.
///
/// # Safety
/// `wanted` must accept only the addresses of counters.
pub(super) unsafe fn switch_on(
    segments: &[Span],
    wanted: impl Fn(Kind, Address) -> bool,
) -> Result<()> {
    let maps = std::fs::read("/proc/self/maps")?;
    let maps = String::from_utf8_lossy(&maps);
    for segment in segments {
        let start = segment.start.0 / PAGE as u64 * PAGE as u64;
        let end = segment.end.0.next_multiple_of(PAGE as u64);
        let usual = format!("{start:08x}-{end:08x} r-xp ");
        ensure!(maps.lines().any(|line| line.starts_with(&usual)), "its code has been remapped");
        // SAFETY: the segment is readable, and is written only once the search is over.
        let probes = find(unsafe {
            std::slice::from_raw_parts(segment.start.0 as *const u8, segment.size() as usize)
        });
        protect(start, end, PROT_READ | PROT_WRITE | PROT_EXEC)?;
        for (place, kind, counter) in probes.into_iter().filter(|it| wanted(it.1, it.2)) {
            let [_, active] = if kind == Kind::Site { SITE_PROBE } else { BLOCK_PROBE };
            let active = u32::from_le_bytes(active);
            // SAFETY: by the caller's promise. One store changes the instruction as a whole, also
            // for a host thread that is running it.
            unsafe {
                if kind == Kind::Site {
                    (counter.0 as *mut u64).write_volatile(recorder::address());
                }
                std::arch::asm!("mov [{}], {:e}", in(reg) place.0, in(reg) active, options(nostack));
            }
        }
        protect(start, end, PROT_READ | PROT_EXEC)?;
    }
    Ok(())
}

/// Whatever looks like a probe: its address, its kind, and its counter.
fn find(code: &[u8]) -> Vec<(Address, Kind, Address)> {
    let examine = |at: usize| {
        let (bytes, rest) = code.get(at..)?.split_first_chunk()?;
        let kinds = [(BLOCK_PROBE[0], Kind::Block), (SITE_PROBE[0], Kind::Site)];
        let (_, kind) = kinds.into_iter().find(|(idle, _)| idle == bytes)?;
        let place = Address(bytes.as_ptr() as u64);
        let counter = (place + PROBE_SIZE).offset(i32::from_le_bytes(*rest.first_chunk()?).into());
        counter.0.is_multiple_of(8).then_some((place, kind, counter))
    };
    let found = memchr::memmem::find_iter(code, &BLOCK_PROBE[0][1..]);
    found.filter_map(|at| examine(at.checked_sub(1)?)).collect()
}

/// The runtime stands in for the C library's `mprotect`, and need not hear of this.
fn protect(start: u64, end: u64, access: libc::c_int) -> Result<()> {
    // SAFETY: the pages stay readable and executable.
    let result = unsafe { libc::syscall(libc::SYS_mprotect, start, end - start, access) };
    ensure!(result == 0, std::io::Error::last_os_error());
    Ok(())
}
