//! Reads the symbols' names in a linker's input, and nothing more of it.

use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadCache, ReadRef};
use std::fs::File;
use std::path::Path;

/// An archive's signature, then the header of its first member, which is the index.
const ARCHIVE_START: u64 = 8 + 60;

/// Names, each ended by a null byte.
#[derive(Default)]
pub(super) struct Names(Vec<u8>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Which {
    /// Of an archive, only the defined ones are known.
    All,
    Defined,
}

impl Names {
    /// None unless `path` is an archive or an ELF file.
    pub fn of(path: &Path, which: Which) -> Option<Names> {
        let file = ReadCache::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?);
        let names = match (&file).read_bytes_at(0, 8).ok()? {
            b"!<arch>\n" | b"!<thin>\n" => archive_index(&file).unwrap_or_default(),
            _ => elf_names(&file, which)?,
        };
        Some(Names(names))
    }

    pub fn mention(&self, text: &str) -> bool {
        let (bytes, text) = (&self.0, text.as_bytes());
        // SAFETY: the pointers and lengths are those of two slices.
        let found = unsafe {
            libc::memmem(bytes.as_ptr().cast(), bytes.len(), text.as_ptr().cast(), text.len())
        };
        !found.is_null()
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

fn archive_index(file: &ReadCache<File>) -> Option<Vec<u8>> {
    let header = &file.read_bytes_at(0, ARCHIVE_START).ok()?[8..];
    let size = std::str::from_utf8(&header[48..58]).ok()?.trim().parse().ok()?;
    let is_index = header.starts_with(b"/ ") || header.starts_with(b"/SYM64/");
    is_index.then(|| file.read_bytes_at(ARCHIVE_START, size).ok().map(Vec::from))?
}

fn elf_names(file: &ReadCache<File>, which: Which) -> Option<Vec<u8>> {
    let header = FileHeader64::<LE>::parse(file).ok()?;
    let sections = header.section_headers(LE, file).ok()?;
    let of_type = |kind| sections.iter().find(|section| section.sh_type(LE) == kind);
    // Other files can use only what a library exports.
    let table = match which {
        Which::All => of_type(elf::SHT_SYMTAB).or(of_type(elf::SHT_DYNSYM)),
        Which::Defined => of_type(elf::SHT_DYNSYM).or(of_type(elf::SHT_SYMTAB)),
    }?;
    let strings = sections.get(table.sh_link(LE) as usize)?.data(LE, file).ok()?;
    if which == Which::All {
        return Some(strings.to_vec());
    }
    let symbols: &[Sym64<LE>] = table.data_as_array(LE, file).ok()?;
    let names = symbols.iter().filter(|symbol| !symbol.is_undefined(LE)).filter_map(|symbol| {
        strings.get(symbol.st_name(LE) as usize..)?.split_inclusive(|&byte| byte == 0).next()
    });
    Some(names.collect::<Vec<_>>().concat())
}
