//! Reads the ELF notes that `wrapper/embed/addresses.h` writes. As notes, they survive `strip` and
//! need no file.
//!
//! All fields are 32-bit words, and a *place* is a distance from the word itself.
//!
//! | Owner | One for each | Body |
//! |---|---|---|
//! | `Tweto` | Translation unit | The bitcode's place and size, its count of symbols, its hash, and the place of any fingerprints |
//! | `TwetoFn` | Function that the linker kept | The bitcode's place; a table's place and length; a symbol's index for each pointer in the table; pairs of an index and a PLT entry's place |
//! | `TwetoCc` | Source that `wrapper/src/gcc.rs` gave to GCC | Its name |
//!
//! The first pointer of a table is the function's own body.

use super::bytes_in;
use super::stubs::Loader;
use object::elf::NT_GNU_BUILD_ID;
use std::collections::HashMap;
use tweto_protocol::snapshot::{Image, Unit};
use tweto_protocol::{Address, Span};

/// The type of these notes.
const FORMAT: u32 = 2;
/// Marks an index whose address is null in the native code too. Any other null is a gap.
const MAY_BE_NULL: u32 = 1 << 31;
const DAMAGED: &str = "truncated or damaged bitcode";

#[derive(Default)]
pub(super) struct Contents {
    pub build_id: Vec<u8>,
    pub units: Vec<Tables>,
    pub files_from_gcc: Vec<String>,
    pub fault: Option<&'static str>,
}

/// A [`Unit`], with the memory that it points to.
pub(super) struct Tables {
    image: usize,
    bitcode: Span,
    hash: u64,
    fingerprints: Option<Address>,
    symbols: Vec<u64>,
    pub definitions: Vec<[u64; 2]>,
}

impl Tables {
    pub fn unit(&self) -> Unit {
        let span =
            |words: &[u64]| Span::new(Address(words.as_ptr() as u64), 8 * words.len() as u64);
        let (symbols, definitions) = (span(&self.symbols), span(self.definitions.as_flattened()));
        let Tables { image, bitcode, hash, fingerprints, .. } = *self;
        Unit { image, bitcode, hash, symbols, definitions, fingerprints }
    }

    fn new(index: usize, image: &Image, note: &[u8]) -> Option<Tables> {
        let bitcode = Span::new(place(note, 0)?, word(note, 1)?.into());
        let count = word(note, 2).filter(|&count| u64::from(count) <= bitcode.size())?;
        let hash = u64::from(word(note, 3)?) | u64::from(word(note, 4)?) << 32;
        image.span.covers(bitcode).then(|| {
            let symbols = vec![Unit::NO_ADDRESS.0; count as usize];
            let (fingerprints, definitions) = (place(note, 5), Vec::new());
            Tables { image: index, bitcode, hash, fingerprints, symbols, definitions }
        })
    }

    fn add_function(&mut self, image: &Image, note: &[u8], loader: &mut Loader) -> Option<()> {
        let length = word(note, 2)? as usize;
        // SAFETY: the linker gave the place.
        let table = unsafe { bytes_in(image, Span::new(place(note, 1)?, 8 * length as u64)) }?;
        let mut pointers = table.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        let body = pointers.next()?;
        for (position, pointer) in pointers.enumerate() {
            let index = word(note, 4 + position)?;
            if pointer != 0 || index & MAY_BE_NULL != 0 {
                *self.symbols.get_mut((index & !MAY_BE_NULL) as usize)? = pointer;
            }
        }
        for at in (3 + length..note.len() / 4).step_by(2) {
            let callee = loader.callee(self.image, place(note, at + 1)?);
            *self.symbols.get_mut(word(note, at)? as usize)? = callee.0;
        }
        // After link-time optimisation, another image's copy may have taken the function's place.
        if image.span.contains(Address(body)) {
            self.definitions.push([body, word(note, 3)?.into()]);
        }
        Some(())
    }
}

impl Contents {
    pub fn read(index: usize, image: &Image, segments: &[Span], loader: &mut Loader) -> Contents {
        let notes = segments.iter().flat_map(|&span| {
            // SAFETY: the loader gave the segment.
            let mut rest = unsafe { bytes_in(image, span) }.unwrap_or_default();
            std::iter::from_fn(move || next_note(&mut rest))
        });
        let (mut contents, mut functions) = (Contents::default(), Vec::new());
        for (owner, format, body) in notes {
            match (owner, format) {
                (b"GNU\0", NT_GNU_BUILD_ID) => contents.build_id = body.into(),
                (b"Tweto\0", FORMAT) => match Tables::new(index, image, body) {
                    Some(unit) => contents.units.push(unit),
                    None => contents.fault = Some(DAMAGED),
                },
                (b"Tweto\0", _) => contents.fault = Some("bitcode from another version of Tweto"),
                (b"TwetoFn\0", FORMAT) => functions.push(body),
                (b"TwetoCc\0", FORMAT) => {
                    contents.files_from_gcc.push(String::from_utf8_lossy(body).into())
                }
                _ => {}
            }
        }
        let mut units: HashMap<_, _> =
            contents.units.iter_mut().map(|unit| (unit.bitcode.start, unit)).collect();
        for note in functions {
            let unit = place(note, 0).and_then(|bitcode| units.get_mut(&bitcode));
            if unit.and_then(|unit| unit.add_function(image, note, loader)).is_none() {
                contents.fault.get_or_insert(DAMAGED);
            }
        }
        contents
    }
}

/// Takes a note off the front of `rest`, and returns its owner, type and body.
///
/// A segment's alignment says nothing of its notes, since mold puts all kinds in one. Those that are
/// aligned to 8 read the same as the rest, apart from the zeros before them.
fn next_note<'n>(rest: &mut &'n [u8]) -> Option<(&'n [u8], u32, &'n [u8])> {
    while word(rest, 0)? == 0 {
        *rest = &rest[4..];
    }
    let (name_size, size, format) = (word(rest, 0)?, word(rest, 1)?, word(rest, 2)?);
    let start = (12 + name_size as usize).next_multiple_of(4);
    let (owner, body) = (rest.get(12..12 + name_size as usize)?, rest.get(start..)?);
    let body = body.get(..size as usize)?;
    *rest = rest.get((start + body.len()).next_multiple_of(4)..).unwrap_or_default();
    Some((owner, format, body))
}

fn word(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(bytes.get(4 * index..4 * index + 4)?.try_into().ok()?))
}

fn place(note: &[u8], index: usize) -> Option<Address> {
    let here = Address(note.as_ptr() as u64) + 4 * index as u64;
    Some(here.offset((word(note, index)? as i32).into()))
}
