//! Finds the loaded executable and libraries, and the bitcode that they carry.

mod notes;
mod stubs;

use crate::guard::Held;
use notes::{Contents, Tables};
use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::{Mutex, PoisonError};
use stubs::Loader;
use tweto_protocol::snapshot::{Image, Unit};
use tweto_protocol::{Address, Span};

const PAGE: u64 = 4096;

/// The memory that each `Unit` points to, which lasts as its bitcode does.
static TABLES: Mutex<Vec<Tables>> = Mutex::new(Vec::new());

#[derive(Default)]
pub(crate) struct Program {
    pub images: Vec<Image>,
    pub units: Vec<Unit>,
    pub warnings: Vec<String>,
    /// The sources that the wrapper gave to GCC.
    pub files_from_gcc: Vec<String>,
}

/// What the loader says of an image, besides what the snapshot has.
struct Segments {
    name: CString,
    base: Address,
    dynamic: Option<Span>,
    notes: Vec<Span>,
}

pub(crate) fn survey() -> Program {
    // SAFETY: the loader gave each description.
    let described = loaded_images().into_iter().map(|info| unsafe { describe(&info) });
    let (images, segments): (Vec<_>, Vec<_>) = described.unzip();

    let mut program = Program { images: images.clone(), ..Program::default() };
    let (mut loader, mut units) = (Held::new(Loader::new(&images, &segments)), Vec::new());
    for (index, image) in images.iter().enumerate() {
        let contents = Contents::read(index, image, &segments[index].notes, &mut loader);
        program.images[index].build_id = contents.build_id;
        units.extend(contents.units);
        program.files_from_gcc.extend(contents.files_from_gcc);
        let warn = |fault| format!("{} has {fault}, and that code runs natively", image.path);
        program.warnings.extend(contents.fault.map(warn));
    }
    let stand_ins = loader.stand_ins();
    for tables in &mut units {
        let also_at = |&[body, index]: &[u64; 2]| Some([stand_ins.get(&Address(body))?.0, index]);
        let more: Vec<_> = tables.definitions.iter().filter_map(also_at).collect();
        tables.definitions.extend(more);
    }
    program.units = units.iter().map(Tables::unit).collect();
    TABLES.lock().unwrap_or_else(PoisonError::into_inner).extend(units);
    program
}

/// The loader holds a lock during each visit, so a visit must not allocate, which may not return.
fn loaded_images() -> Vec<libc::dl_phdr_info> {
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and `to` is the list below.
        let (info, found) = unsafe { (*info, &mut *to.cast::<Vec<libc::dl_phdr_info>>()) };
        let is_full = found.len() == found.capacity();
        found.extend((!is_full).then_some(info));
        is_full.into()
    }
    let mut found: Vec<libc::dl_phdr_info> = Vec::with_capacity(64);
    // SAFETY: `found` outlives the call.
    while unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) } != 0 {
        found = Vec::with_capacity(2 * found.capacity());
    }
    found
}

/// How many of the first images are known to have come with the program, and so can never be
/// unloaded. The loader lists itself among those.
pub(crate) fn permanent(images: &[Image]) -> usize {
    // SAFETY: getauxval has no preconditions.
    let loader = Address(unsafe { libc::getauxval(libc::AT_BASE) });
    images.iter().position(|image| image.span.contains(loader)).unwrap_or(0) + 1
}

/// # Safety
/// `info` must describe a loaded image.
unsafe fn describe(info: &libc::dl_phdr_info) -> (Image, Segments) {
    // SAFETY: both belong to the loaded image.
    let (headers, name) = unsafe {
        let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        (headers, CStr::from_ptr(info.dlpi_name))
    };
    let base = Address(info.dlpi_addr);
    let span = |h: &libc::Elf64_Phdr| Span::new(base + h.p_vaddr, h.p_memsz);
    let of_type = |kind| headers.iter().filter(move |h| h.p_type == kind);
    let loaded = || of_type(libc::PT_LOAD);
    let start = loaded().map(|h| span(h).start.0).min().unwrap_or(0);
    let end = loaded().map(|h| span(h).end.0).max().unwrap_or(0);
    let never_written = loaded().filter(|h| h.p_flags & libc::PF_W == 0);
    let own_path = || std::env::current_exe().unwrap_or_default().display().to_string();
    let image = Image {
        path: if name.is_empty() { own_path() } else { name.to_string_lossy().into_owned() },
        span: Span {
            start: Address(start / PAGE * PAGE),
            end: Address(end.next_multiple_of(PAGE)),
        },
        build_id: Vec::new(),
        read_only: never_written.chain(of_type(libc::PT_GNU_RELRO)).map(span).collect(),
        code: loaded().filter(|h| h.p_flags & libc::PF_X != 0).map(span).collect(),
    };
    let notes = of_type(libc::PT_NOTE).map(span).collect();
    let dynamic = of_type(libc::PT_DYNAMIC).map(span).next();
    (image, Segments { name: name.to_owned(), base, dynamic, notes })
}

/// The bytes of `span`, if it lies in `image`.
///
/// # Safety
/// The loader or the linker must have given `span`, so that it is mapped.
unsafe fn bytes_in(image: &Image, span: Span) -> Option<&[u8]> {
    let (start, size) = (span.start.0 as *const u8, span.size() as usize);
    // SAFETY: the caller vouches for the memory.
    image.span.covers(span).then(|| unsafe { std::slice::from_raw_parts(start, size) })
}
