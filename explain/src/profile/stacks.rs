//! Unwinds the sampled stacks, with the tables that the program has for exceptions.

use super::Stack;
use super::binary::{self, Binary, Frame};
use anyhow::{Context, Result};
use framehop::Unwinder;
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use std::collections::HashMap;
use std::mem::offset_of;
use std::path::Path;
use std::rc::Rc;
use tweto_protocol::Address;
use tweto_protocol::samples::{CAPACITY, Header, ImageKind, Program, Sample};

const DEPTH: usize = 256;

/// Also gives the processor time that the samples stand for.
pub(super) fn read(file: &[u8], program: &Program) -> Result<(Vec<Stack>, f64)> {
    let files: Vec<_> = program.images.iter().map(|it| binary::map(Path::new(&it.path))).collect();
    let images = program.images.iter().zip(&files);
    let binaries: Vec<_> =
        images.map(|(image, file)| Binary::new(image, file.as_deref().ok(), program)).collect();
    let (mut unwinder, mut cache) = (UnwinderX86_64::new(), CacheX86_64::new());
    binaries.iter().filter_map(Binary::unwind_tables).for_each(|it| unwinder.add_module(it));

    let mut frames = HashMap::new();
    let mut frame_at = |address: Address| -> Option<Rc<Frame>> {
        let binary = binaries.iter().find(|binary| binary.image.span.contains(address));
        frames.entry(address).or_insert_with(|| Some(Rc::new(binary?.frame(address)))).clone()
    };
    let mut unwind = |sample: &[u8]| {
        let (rip, rsp) =
            (word(sample, offset_of!(Sample, rip))?, word(sample, offset_of!(Sample, rsp))?);
        let registers = UnwindRegsX86_64::new(rip, rsp, word(sample, offset_of!(Sample, rbp))?);
        let depth = word(sample, offset_of!(Sample, depth))? as usize;
        let stack = sample[offset_of!(Sample, stack)..].get(..depth)?;
        let mut read = |address: u64| word(stack, address.wrapping_sub(rsp) as usize).ok_or(());
        // Translated code is in no file. The plugin calls it, and it keeps a frame pointer.
        let caller = read(registers.bp().wrapping_add(8)).ok().map(Address).and_then(&mut frame_at);
        if frame_at(Address(rip)).is_none()
            && caller.is_some_and(|it| it.image == ImageKind::Plugin)
        {
            return Some(vec![Rc::new(Frame::translated())]);
        }
        let mut walk = unwinder.iter_frames(rip, registers, &mut cache, &mut read);
        let addresses = std::iter::from_fn(|| walk.next().ok().flatten()).take(DEPTH);
        Some(addresses.map_while(|it| frame_at(Address(it.address_for_lookup()))).collect())
    };
    let header = |offset| word(file, offset).context("the samples are cut short");
    let count = header(offset_of!(Header, taken))?.min(CAPACITY) as usize;
    let seconds = header(offset_of!(Header, nanoseconds))? as f64 / 1e9;
    let samples = file[size_of::<Header>()..].chunks_exact(size_of::<Sample>());
    Ok((samples.take(count).filter_map(&mut unwind).collect(), seconds))
}

fn word(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
