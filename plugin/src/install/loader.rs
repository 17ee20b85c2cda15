//! Loads specialised code and binds its slots to live addresses.
//!
//! A slot is an undefined symbol. Rewriting it as a local, absolute one lets the system's loader do
//! the binding, and the code gets unwinding like any other library.

use crate::guard::Held;
use anyhow::{Context, Result, ensure};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::elf::{SHN_ABS, Sym64};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, U16, U64};
use std::collections::HashMap;
use std::ffi::CStr;
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, FromRawFd, IntoRawFd};
use tweto_bridge::Elaboration;
use tweto_protocol::Address;
use tweto_protocol::manifest::OFFSET_MARK;

/// Never unloaded: a thread may be suspended in it until the program ends.
pub(crate) struct Code {
    library: ManuallyDrop<Library>,
    handle: *mut libc::c_void,
}

impl Code {
    pub fn entry(&self, symbol: &str) -> Result<Address> {
        // SAFETY: the symbol is only used as an address.
        let entry = unsafe { self.library.get::<*const ()>(symbol.as_bytes()) }?;
        Ok(Address(*entry as u64))
    }

    /// What the loader added to the object's addresses.
    pub fn base(&self) -> Result<Address> {
        let mut link: *const u64 = std::ptr::null();
        // SAFETY: the handle is open, and the base is the first member of its link map.
        let base = unsafe {
            libc::dlinfo(self.handle, libc::RTLD_DI_LINKMAP, (&raw mut link).cast());
            link.as_ref()
        };
        base.map(|&base| Address(base)).context("cannot find the specialised code")
    }
}

pub(crate) fn load(
    object: &mut [u8],
    slots: &HashMap<&str, u64>,
    elaboration: &Elaboration,
) -> Result<Code> {
    bind(object, slots).context("the specialised code is malformed")?;
    let mut file = memory_file(c"tweto-code")?;
    let written = tweto_cache::check_file_limit(object.len()).and_then(|()| file.write_all(object));
    written.context("cannot store the specialised code")?;
    // The file stays open, so that no later library gets the same path and debuggers can read it.
    let copy = elaboration.high_copy(file.as_fd());
    let file = copy.context("the limit on open files is too low (ulimit -n)")?.into_raw_fd();
    // A debugger opens this path too, and to it "self" is the debugger.
    let process = std::fs::read_link("/proc/self").unwrap_or_else(|_| "self".into());
    let path = format!("/proc/{}/fd/{}", process.display(), file);
    // SAFETY: the object has no initialisers.
    let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
    let handle = library.context("cannot load the specialised code")?.into_raw();
    // SAFETY: the handle came from a library just now.
    let library = ManuallyDrop::new(unsafe { Library::from_raw(handle) });
    Ok(Code { library, handle })
}

fn bind(object: &mut [u8], slots: &HashMap<&str, u64>) -> Result<()> {
    let file = ElfFile64::<LittleEndian>::parse(&*object)?;
    let table = file.section_by_name(".dynsym").and_then(|section| section.file_range());
    let (table, _) = table.context("no symbol table")?;
    let bindings: Vec<_> = file
        .dynamic_symbols()
        .filter(|symbol| symbol.is_undefined())
        .filter_map(|symbol| {
            let name = symbol.name().ok()?;
            Some((symbol.index().0, value_of(name, slots).or_else(|| private_function(name))?))
        })
        .collect();
    for (index, address) in bindings {
        let place = table as usize + index * size_of::<Sym64<LittleEndian>>();
        let symbol = object::pod::from_bytes_mut::<Sym64<LittleEndian>>(&mut object[place..]);
        let (symbol, _) = symbol.ok().context("misplaced symbol")?;
        symbol.st_info = 0;
        symbol.st_shndx = U16::new(LittleEndian, SHN_ABS);
        symbol.st_value = U64::new(LittleEndian, address);
    }
    Ok(())
}

fn value_of(symbol: &str, slots: &HashMap<&str, u64>) -> Option<u64> {
    slots.get(symbol).copied().or_else(|| {
        let (slot, offset) = symbol.rsplit_once(OFFSET_MARK)?;
        Some(slots.get(slot)?.wrapping_add_signed(offset.parse().ok()?))
    })
}

/// The code generator calls these libraries by itself. A host that opened the simulation with
/// `RTLD_LOCAL` may have them outside the scope in which the loader looks.
fn private_function(name: &str) -> Option<u64> {
    // SAFETY: the symbol is only used as an address.
    let find = |library: Library| unsafe {
        library.get::<*const ()>(name.as_bytes()).ok().map(|it| *it as u64)
    };
    if find(Library::this()).is_some() {
        return None;
    }
    // SAFETY: a library that is already loaded runs no initialiser.
    let open = |path| unsafe { Library::open(Some(path), RTLD_NOW | libc::RTLD_NOLOAD) }.ok();
    ["libm.so.6", "libgcc_s.so.1"].into_iter().filter_map(open).find_map(find)
}

pub(crate) fn memory_file(name: &CStr) -> Result<Held<File>> {
    // SAFETY: `name` is a C string.
    let file = unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) };
    ensure!(file >= 0, "cannot make a file in memory: {}", std::io::Error::last_os_error());
    // SAFETY: the descriptor is new and has no other owner.
    Ok(Held::new(unsafe { File::from_raw_fd(file) }))
}
