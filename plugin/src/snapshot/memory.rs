//! Reads this process's memory at addresses that may be nonsense.

use crate::guard::{Held, keeping_errno};
use crate::snapshot::heap::Heap;
use crate::snapshot::mapped;
use crate::snapshot::mappings::Mappings;
use anyhow::{Context, Result};
use std::cell::RefCell;
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use tweto_protocol::snapshot::{Image, Memory};
use tweto_protocol::{Address, Span};

const PAGE: u64 = 4096;
/// Small reads come in runs, so the pages last read are kept.
const KEPT_PAGES: usize = 64;

type Page = Option<(Address, Box<[u8]>)>;

pub(crate) struct OwnMemory {
    /// Reading through the kernel cannot fault, even while a host thread unmaps memory.
    file: Held<File>,
    /// In the companion: the memory of the simulation itself.
    live: Option<Held<File>>,
    pub mappings: Mappings,
    /// The images or their pieces, and glibc's mapped blocks, in order.
    wholes: Vec<Span>,
    heap: Option<Heap>,
    /// What can be read without the kernel's help.
    direct: Option<Span>,
    pages: RefCell<Vec<Page>>,
}

impl OwnMemory {
    pub fn open(images: &[Image]) -> Result<OwnMemory> {
        let mut memory = OwnMemory::without_objects(images)?;
        memory.wholes = mapped::blocks(&memory.mappings.anonymous, &memory.file);
        memory.wholes.extend(images.iter().map(|image| image.span));
        memory.wholes.sort();
        let heap = memory.mappings.heap.and_then(|mapping| Heap::extent(mapping.start));
        // Only another thread could shrink or protect glibc's heap while the plugin is at work.
        let is_alone = std::fs::metadata("/proc/self/task").is_ok_and(|it| it.nlink() == 3);
        memory.direct = memory.mappings.heap.filter(|_| heap.is_some() && is_alone);
        memory.heap = heap.and_then(|extent| Heap::index(extent, &memory));
        Ok(memory)
    }

    /// Only for reading, at a cost that does not grow with the heap.
    pub fn without_objects(images: &[Image]) -> Result<OwnMemory> {
        let (mappings, pages) = (Mappings::read(images)?, vec![None; KEPT_PAGES].into());
        Ok(OwnMemory {
            file: open_file()?,
            live: None,
            mappings,
            wholes: Vec::new(),
            heap: None,
            direct: None,
            pages,
        })
    }

    /// Puts `pieces` in the place of the `images`.
    pub fn divide(&mut self, images: &[Image], pieces: Vec<Span>) {
        self.wholes.retain(|&whole| images.iter().all(|image| image.span != whole));
        self.wholes.extend(pieces);
        self.wholes.sort();
    }

    /// After a fork, reads the copy. `live` is the parent's memory.
    pub fn follow_fork(&mut self, live: File) -> Result<()> {
        (self.file, self.live) = (open_file()?, Some(Held::new(live)));
        Ok(())
    }

    pub fn descriptor(&self) -> RawFd {
        self.file.as_raw_fd()
    }
}

/// Fills as many `words` as can be read. It allocates nothing, and leaves `errno` alone.
pub(crate) fn read_words(address: Address, words: &mut [u64]) {
    let iov_len = size_of_val(words);
    let to = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len };
    let from = libc::iovec { iov_base: address.0 as *mut _, iov_len };
    // SAFETY: the destination is ours, and the kernel checks the source.
    keeping_errno(|| unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) });
}

fn open_file() -> Result<Held<File>> {
    Ok(Held::new(File::open("/proc/self/mem").context("cannot open /proc/self/mem")?))
}

impl Memory for OwnMemory {
    fn read(&self, address: Address, bytes: &mut [u8]) -> bool {
        let wanted = Span::new(address, bytes.len() as u64);
        if self.direct.is_some_and(|direct| direct.covers(wanted)) {
            // SAFETY: the mapping is readable and stays so, and `bytes` is the plugin's own.
            unsafe { bytes.as_mut_ptr().copy_from(address.0 as *const u8, bytes.len()) };
            return true;
        }
        if !self.mappings.readable(address).is_some_and(|span| span.covers(wanted)) {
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

    fn read_live(&self, address: Address, bytes: &mut [u8]) -> bool {
        let live = self.live.as_ref().filter(|_| self.mappings.readable(address).is_some());
        live.is_some_and(|live| live.read_exact_at(bytes, address.0).is_ok())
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
        let mapping = self.mappings.region(address)?;
        let below = next.checked_sub(1).map(|index| self.wholes[index]);
        Some(Span {
            start: below.map_or(mapping.start, |whole| whole.end.max(mapping.start)),
            end: above.map_or(mapping.end, |whole| whole.start.min(mapping.end)),
        })
    }
}
