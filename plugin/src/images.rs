//! Finds the loaded executable and libraries, and the bitcode that they carry.
//!
//! Each translation unit leaves one ELF note, so its bitcode survives `strip` and needs no file.
//! `cli/embed/embed.cpp` writes the note.

use object::elf::NT_GNU_BUILD_ID;
use std::ffi::{CStr, c_int, c_void};
use tweto_protocol::snapshot::{Image, Unit};
use tweto_protocol::{Address, Span};

const NOTE_NAME: &[u8] = b"Tweto\0";
/// The note's type.
const UNIT_FORMAT: u32 = 1;
const PAGE: u64 = 4096;

#[derive(Default)]
pub(crate) struct Program {
    pub images: Vec<Image>,
    pub units: Vec<Unit>,
    pub warnings: Vec<String>,
}

pub(crate) fn survey() -> Program {
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and `to` is the `Program` below.
        unsafe { (*to.cast::<Program>()).add_image(&*info) };
        0
    }
    let mut program = Program::default();
    // SAFETY: `program` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut program).cast()) };
    program.warnings.dedup();
    program
}

impl Program {
    /// # Safety
    /// `info` must describe a loaded image.
    unsafe fn add_image(&mut self, info: &libc::dl_phdr_info) {
        // SAFETY: both belong to the loaded image.
        let (headers, name) = unsafe {
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            (headers, CStr::from_ptr(info.dlpi_name).to_string_lossy())
        };
        let span = |h: &libc::Elf64_Phdr| Span::new(Address(info.dlpi_addr) + h.p_vaddr, h.p_memsz);
        let loaded = || headers.iter().filter(|h| h.p_type == libc::PT_LOAD);
        let start = loaded().map(|h| span(h).start.0).min().unwrap_or(0);
        let end = loaded().map(|h| span(h).end.0).max().unwrap_or(0);
        let relocated = headers.iter().filter(|h| h.p_type == libc::PT_GNU_RELRO);
        let never_written = loaded().filter(|h| h.p_flags & libc::PF_W == 0);
        let own_path = || std::env::current_exe().unwrap_or_default().display().to_string();
        self.images.push(Image {
            path: if name.is_empty() { own_path() } else { name.into_owned() },
            span: Span {
                start: Address(start / PAGE * PAGE),
                end: Address(end.next_multiple_of(PAGE)),
            },
            build_id: Vec::new(),
            read_only: never_written.chain(relocated).map(span).collect(),
            code: loaded().filter(|h| h.p_flags & libc::PF_X != 0).map(span).collect(),
        });
        for notes in headers.iter().filter(|h| h.p_type == libc::PT_NOTE) {
            let start = span(notes).start.0 as *const u8;
            // SAFETY: note segments lie in loaded, read-only memory.
            let bytes = unsafe { std::slice::from_raw_parts(start, notes.p_memsz as usize) };
            self.add_notes(bytes, notes.p_align.max(4) as usize);
        }
    }

    fn add_notes(&mut self, mut notes: &[u8], align: usize) -> Option<()> {
        loop {
            let (name_size, size, format) = (word(notes, 0)?, word(notes, 1)?, word(notes, 2)?);
            let start = (12 + name_size as usize).next_multiple_of(align);
            let body = notes.get(start..start + size as usize)?;
            match notes.get(12..12 + name_size as usize)? {
                NOTE_NAME => self.add_unit(format, body),
                b"GNU\0" if format == NT_GNU_BUILD_ID => {
                    self.images.last_mut()?.build_id = body.into()
                }
                _ => {}
            }
            notes = notes.get((start + body.len()).next_multiple_of(align)..)?;
        }
    }

    fn add_unit(&mut self, format: u32, body: &[u8]) {
        let index = self.images.len() - 1;
        let image = &self.images[index];
        // Each part is an offset from that word itself, then a size.
        let part = |at: usize| {
            let place = Address(body.as_ptr() as u64) + 4 * at as u64;
            let start = place.offset((word(body, at)? as i32).into());
            Some(Span::new(start, word(body, at + 1)?.into())).filter(|s| image.span.covers(*s))
        };
        let unit = || {
            let hash = u64::from(word(body, 6)?) | u64::from(word(body, 7)?) << 32;
            let (bitcode, symbols, definitions) = (part(0)?, part(2)?, part(4)?);
            Some(Unit { image: index, bitcode, symbols, definitions, hash })
        };
        let fault = match unit() {
            _ if format != UNIT_FORMAT => "bitcode from another version of Tweto",
            None => "truncated or damaged bitcode",
            Some(unit) => return self.units.push(unit),
        };
        self.warnings.push(format!("{} has {fault}, and that code runs natively", image.path));
    }
}

fn word(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(bytes.get(4 * index..4 * index + 4)?.try_into().ok()?))
}
