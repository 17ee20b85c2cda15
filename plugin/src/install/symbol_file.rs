//! Lets perf name specialised code.
//!
//! perf knows code by the file that it is mapped from, and reads that file after the run, when the
//! file in memory has gone. So a copy of the object is kept beside its cache entry, and the code is
//! mapped again under that name. Every page is a private copy, so the file may be deleted.

use crate::install::loader::Code;
use anyhow::{Context, Result, ensure};
use libc::{MAP_FAILED, MREMAP_FIXED, MREMAP_MAYMOVE, PROT_EXEC, PROT_READ, PROT_WRITE};
use object::LittleEndian;
use object::elf::PF_X;
use object::read::elf::{ElfFile64, ProgramHeader};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use tweto_cache::{Bucket, Store};
use tweto_protocol::Span;

const PAGE: u64 = 4096;

/// The pages that hold an object's instructions.
struct Text {
    offset: u64,
    address: u64,
    size: usize,
}

/// The copy of `object`, which is that of this `entry`. Without one, only perf is the poorer.
pub(crate) fn provide(store: &Store, bucket: &Bucket, entry: &str, object: &[u8]) -> Option<File> {
    let name = name_for(entry);
    let open = || {
        let mut options = File::options();
        options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        options.open(bucket.path(&name)).ok().filter(|file| is_sound(file, object))
    };
    open().or_else(|| {
        let wanted: Vec<_> = bucket.entries().ok()?.iter().map(|entry| name_for(entry)).collect();
        wanted.contains(&name).then_some(())?;
        // A copy outlives its entry until now, for the run that retired the entry to be read.
        let copies = bucket.names("so").ok()?;
        copies.iter().filter(|copy| !wanted.contains(copy)).for_each(|copy| bucket.remove(copy));
        bucket.write(&name, object).ok()?;
        store.trim();
        open()
    })
}

fn name_for(entry: &str) -> String {
    format!("tweto-{}.so", entry.split('.').next().unwrap_or_default())
}

/// Whoever can cut the file short can take the private pages away too.
fn is_sound(file: &File, object: &[u8]) -> bool {
    // SAFETY: geteuid has no preconditions.
    let owners = [0, unsafe { libc::geteuid() }];
    file.metadata().is_ok_and(|status| {
        let is_private = owners.contains(&status.uid()) && status.mode() & 0o022 == 0;
        status.is_file() && is_private && status.len() >= object.len() as u64
    })
}

/// Must come before any of the code runs. After an error, none of it may.
pub(crate) fn remap(code: &Code, object: &[u8], file: &File) -> Result<()> {
    let text = text(object).context("the specialised code is malformed")?;
    let (start, size) = ((code.base()?.0 + text.address) as *mut libc::c_void, text.size);
    let Some(copy) = private_copy(start as u64, file, &text) else { return Ok(()) };
    // SAFETY: the copy has the same bytes as the pages that it replaces. The kernel tells perf of a
    // change of protection, though not of a move.
    let has_moved = unsafe {
        libc::mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start
            && libc::mprotect(start, size, PROT_READ) == 0
            && libc::mprotect(start, size, PROT_READ | PROT_EXEC) == 0
    };
    ensure!(has_moved, "cannot map the specialised code: {}", std::io::Error::last_os_error());
    Ok(())
}

/// Where the instructions of `object` are, now that it has been loaded as `code`.
pub(crate) fn instructions(code: &Code, object: &[u8]) -> Result<Span> {
    let text = text(object).context("the specialised code is malformed")?;
    Ok(Span::new(code.base()? + text.address, text.size as u64))
}

fn text(object: &[u8]) -> Option<Text> {
    let file = ElfFile64::<LittleEndian>::parse(object).ok()?;
    let mut headers = file.elf_program_headers().iter();
    let header = headers.find(|header| header.p_flags(LittleEndian) & PF_X != 0)?;
    let (offset, size) = header.file_range(LittleEndian);
    let slack = offset % PAGE;
    let address = header.p_vaddr(LittleEndian) - slack;
    Some(Text { offset: offset - slack, address, size: (size + slack) as usize })
}

/// Executable pages of `named` that hold what is now at `start`, with any breakpoints that a
/// debugger has set there. Some file systems allow none.
fn private_copy(start: u64, named: &File, text: &Text) -> Option<*mut libc::c_void> {
    let memory = File::open("/proc/self/mem").ok()?;
    let (size, offset, access) = (text.size, text.offset as i64, PROT_READ | PROT_WRITE);
    // SAFETY: the mapping is new, and only the kernel touches it here, which cannot fault.
    unsafe {
        let anywhere = std::ptr::null_mut();
        let copy = libc::mmap(anywhere, size, access, libc::MAP_PRIVATE, named.as_raw_fd(), offset);
        (copy != MAP_FAILED).then_some(())?;
        let bytes = std::slice::from_raw_parts_mut(copy.cast(), size);
        let is_ready = memory.read_exact_at(bytes, start).is_ok()
            && libc::mprotect(copy, size, PROT_READ | PROT_EXEC) == 0;
        if !is_ready {
            libc::munmap(copy, size);
        }
        is_ready.then_some(copy)
    }
}
