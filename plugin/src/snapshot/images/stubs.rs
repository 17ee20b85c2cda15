//! Finds the function behind a PLT entry, which the loader may not have bound yet.
//!
//! The entry itself is always a correct thing to call, so it is the answer whenever there is doubt.

use super::{Segments, bytes_in, permanent};
use object::LittleEndian as LE;
use object::elf::{self, Dyn64, Rela64, Sym64, Vernaux, Verneed};
use object::pod::{self, Pod};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use tweto_protocol::snapshot::Image;
use tweto_protocol::{Address, Span};

const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
const BND: &[u8] = &[0xf2];
/// `jmp *offset(%rip)`
const JUMP: &[u8] = &[0xff, 0x25];

/// A function that an image calls through its PLT.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name<'i> {
    symbol: &'i CStr,
    version: Option<&'i CStr>,
}

struct Import<'i> {
    name: Name<'i>,
    /// The entry, if it serves as the function's address, as in a program without PIE.
    stand_in: Option<Address>,
}

pub(super) struct Loader<'i> {
    images: &'i [Image],
    segments: &'i [Segments],
    permanent: usize,
    /// The executable's searches the global scope.
    handles: HashMap<usize, *mut c_void>,
    /// For each image, by the address of the GOT's slot.
    imports: HashMap<usize, HashMap<Address, Import<'i>>>,
    callees: HashMap<Address, Address>,
    sole_definitions: HashMap<Name<'i>, Option<Address>>,
}

impl<'i> Loader<'i> {
    pub fn new(images: &'i [Image], segments: &'i [Segments]) -> Self {
        let (handles, imports, callees, sole_definitions) = Default::default();
        let permanent = permanent(images);
        Loader { images, segments, permanent, handles, imports, callees, sole_definitions }
    }

    /// Where a call to `entry`, in image `index`, arrives.
    pub fn callee(&mut self, index: usize, entry: Address) -> Address {
        if let Some(&known) = self.callees.get(&entry) {
            return known;
        }
        let callee = self.follow(index, entry).unwrap_or(entry);
        self.callees.insert(entry, callee);
        callee
    }

    /// The library functions whose address is a PLT entry of the executable, with that entry.
    pub fn stand_ins(&mut self) -> HashMap<Address, Address> {
        let imports = self.imports(0).values();
        let listed: Vec<_> = imports.filter_map(|it| Some((it.name, it.stand_in?))).collect();
        let mut first_definition = |name| {
            (1..self.permanent).find_map(|index| {
                self.look_up(index, name).filter(|&at| self.images[index].span.contains(at))
            })
        };
        listed.into_iter().filter_map(|(name, at)| Some((first_definition(name)?, at))).collect()
    }

    fn follow(&mut self, index: usize, entry: Address) -> Option<Address> {
        let image = &self.images[index];
        let slot = slot_of(image, entry)?;
        let value = || read::<u64>(image, slot).map(|&value| Address(value));
        let Some(name) = self.imports(index).get(&slot).map(|import| import.name) else {
            // GNU ld uses one slot, bound from the start, for a function's calls and its address.
            let is_settled = image.read_only.iter().any(|span| span.contains(slot));
            return value().filter(|value| is_settled && !value.is_null());
        };
        let (global, bound) = (self.look_up(0, name), value());
        let bound = bound.filter(|&at| !at.is_null() && !image.span.contains(at));
        // The rest of the program knows a function by its stand-in, if it has one.
        if index < self.permanent && global.is_some_and(|at| self.images[0].span.contains(at)) {
            return global;
        }
        bound.or_else(|| if index < self.permanent { global } else { self.sole_definition(name) })
    }

    /// The order in which a library from `dlopen` searches is not public. It does not matter if
    /// every search gives the same.
    fn sole_definition(&mut self, name: Name<'i>) -> Option<Address> {
        if let Some(&known) = self.sole_definitions.get(&name) {
            return known;
        }
        let scopes = [0].into_iter().chain(self.permanent..self.images.len());
        let mut found = scopes.filter_map(|index| self.look_up(index, name));
        let sole = found.next().filter(|&first| found.all(|other| other == first));
        self.sole_definitions.insert(name, sole);
        sole
    }

    fn look_up(&mut self, index: usize, name: Name) -> Option<Address> {
        let path = if index == 0 { std::ptr::null() } else { self.segments[index].name.as_ptr() };
        // SAFETY: the names are C strings, and no library is loaded that was not before.
        unsafe {
            let open = || libc::dlopen(path, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let handle = Some(*self.handles.entry(index).or_insert_with(open));
            let handle = handle.filter(|handle| !handle.is_null())?;
            let found = libc::dlsym(handle, name.symbol.as_ptr());
            let is_that = |version: &CStr| {
                libc::dlvsym(handle, name.symbol.as_ptr(), version.as_ptr()) == found
            };
            (!found.is_null() && name.version.is_none_or(is_that)).then_some(Address(found as u64))
        }
    }

    fn imports(&mut self, index: usize) -> &HashMap<Address, Import<'i>> {
        let list = || list_imports(&self.images[index], &self.segments[index]).unwrap_or_default();
        self.imports.entry(index).or_insert_with(list)
    }
}

impl Drop for Loader<'_> {
    fn drop(&mut self) {
        for &handle in self.handles.values().filter(|handle| !handle.is_null()) {
            // SAFETY: the handle is from dlopen.
            unsafe { libc::dlclose(handle) };
        }
        // SAFETY: this only forgets a failed search, which the model must not hear of.
        unsafe { libc::dlerror() };
    }
}

/// The slot that the code at `entry` jumps through, if that is all it does.
fn slot_of(image: &Image, entry: Address) -> Option<Address> {
    let segment = image.code.iter().find(|code| code.contains(entry))?;
    // SAFETY: the loader gave the segment.
    let code = unsafe { bytes_in(image, Span { start: entry, end: segment.end }) }?;
    let rest = [ENDBR64, BND].iter().fold(code, |code, it| code.strip_prefix(*it).unwrap_or(code));
    let (offset, rest) = rest.strip_prefix(JUMP)?.split_first_chunk()?;
    Some((entry + (code.len() - rest.len()) as u64).offset(i32::from_le_bytes(*offset).into()))
}

fn list_imports<'i>(image: &'i Image, segments: &Segments) -> Option<HashMap<Address, Import<'i>>> {
    let dynamic = read_all::<Dyn64<LE>>(image, segments.dynamic?)?;
    let number = |tag: u32| {
        let entry = dynamic.iter().find(|entry| entry.d_tag.get(LE) == u64::from(tag))?;
        Some(entry.d_val.get(LE))
    };
    // The loader relocates some of these in place.
    let place = |tag| {
        let given = number(tag).map(Address)?;
        Some(if image.span.contains(given) { given } else { segments.base + given.0 })
    };
    let strings = read_all(image, Span::new(place(elf::DT_STRTAB)?, number(elf::DT_STRSZ)?))?;
    let text = |at: u32| CStr::from_bytes_until_nul(strings.get(at as usize..)?).ok();
    let versions = place(elf::DT_VERNEED).zip(number(elf::DT_VERNEEDNUM));
    let versions = versions.map_or(Some(HashMap::new()), |list| list_versions(image, list))?;
    let (symbols, version_numbers) = (place(elf::DT_SYMTAB)?, place(elf::DT_VERSYM));
    let import = |relocation: &Rela64<LE>| {
        let index = u64::from(relocation.r_sym(LE, false));
        let symbol: &Sym64<LE> = read(image, symbols + index * size_of::<Sym64<LE>>() as u64)?;
        let version = version_numbers.and_then(|list| read::<u16>(image, list + 2 * index));
        let version = version.and_then(|it| text(*versions.get(&(it & elf::VERSYM_VERSION))?));
        let name = Name { symbol: text(symbol.st_name.get(LE))?, version };
        let value = symbol.st_value.get(LE);
        let stands_in = symbol.st_shndx.get(LE) == elf::SHN_UNDEF && value != 0;
        let stand_in = stands_in.then(|| segments.base + value);
        Some((segments.base + relocation.r_offset.get(LE), Import { name, stand_in }))
    };
    let relocations = Span::new(place(elf::DT_JMPREL)?, number(elf::DT_PLTRELSZ)?);
    let relocations = read_all::<Rela64<LE>>(image, relocations)?.iter();
    let jumps = relocations.filter(|it| it.r_type(LE, false) == elf::R_X86_64_JUMP_SLOT);
    Some(jumps.filter_map(import).collect())
}

/// Where the name of each version that the image asks for starts, by the version's number.
fn list_versions(image: &Image, (mut at, files): (Address, u64)) -> Option<HashMap<u16, u32>> {
    let mut versions = HashMap::new();
    for _ in 0..files {
        let file: &Verneed<LE> = read(image, at)?;
        let mut next = at + file.vn_aux.get(LE).into();
        for _ in 0..file.vn_cnt.get(LE) {
            let version: &Vernaux<LE> = read(image, next)?;
            versions.insert(version.vna_other.get(LE), version.vna_name.get(LE));
            next = next + version.vna_next.get(LE).into();
        }
        at = at + file.vn_next.get(LE).into();
    }
    Some(versions)
}

fn read_all<T: Pod>(image: &Image, span: Span) -> Option<&[T]> {
    // SAFETY: each span in this file comes from tables that the loader has used.
    pod::slice_from_all_bytes(unsafe { bytes_in(image, span) }?).ok()
}

fn read<T: Pod>(image: &Image, address: Address) -> Option<&T> {
    read_all(image, Span::new(address, size_of::<T>() as u64))?.first()
}
