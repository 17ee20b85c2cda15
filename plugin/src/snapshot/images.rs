//! Finds the loaded executable and libraries, and the bitcode that they carry.

mod notes;
mod stubs;

use crate::guard::Held;
use notes::{Contents, Tables};
use std::ffi::{CStr, CString, c_int, c_void};
use std::sync::{Mutex, PoisonError};
use stubs::Loader;
use tweto_protocol::samples::ImageKind;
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

/// What the library at `path` is, if it is a file in memory of Tweto's own.
pub(crate) fn own_kind(path: &str) -> Option<ImageKind> {
    let name = path.starts_with("/proc/").then(|| std::fs::read_link(path).ok())??;
    match name.to_str()?.split(' ').next()? {
        "/memfd:tweto-plugin" => Some(ImageKind::Plugin),
        "/memfd:tweto-code" => Some(ImageKind::Specialised),
        _ => None,
    }
}

/// The plugins and the code of earlier contexts would give each later one a key of its own.
pub(crate) fn is_of_an_earlier_context(image: &Image) -> bool {
    own_kind(&image.path).is_some() && !image.span.contains(Address(own_kind as *const () as u64))
}

pub(crate) fn survey(is_left_out: impl Fn(&Image) -> bool) -> Program {
    // SAFETY: the loader gave each description.
    let described = loaded_images().into_iter().flat_map(|info| unsafe { describe(&info) });
    let (images, segments): (Vec<_>, Vec<_>) = described.filter(|it| !is_left_out(&it.0)).unzip();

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

/// Tells whether an address of an image that was surveyed still belongs to it. The runtime keeps the
/// place of an unloaded library from being used again.
pub(crate) fn still_loaded() -> impl Fn(Address) -> bool {
    // SAFETY: the loader gave each description.
    let described = loaded_images().into_iter().flat_map(|info| unsafe { describe(&info) });
    let spans: Vec<_> = described.map(|(image, _)| image.span).collect();
    move |address| spans.iter().any(|span| span.contains(address))
}

/// How many of the first images are known to have come with the program, and so can never be
/// unloaded. The loader lists itself among those.
pub(crate) fn permanent(images: &[Image]) -> usize {
    images.iter().position(|image| image.span.contains(loader_base())).unwrap_or(0) + 1
}

fn loader_base() -> Address {
    // SAFETY: getauxval has no preconditions.
    Address(unsafe { libc::getauxval(libc::AT_BASE) })
}

/// The whole pages of an image's segments: as one extent, or else as one between each two holes,
/// from the last to the first.
fn extents(segments: impl Iterator<Item = Span>, has_free_holes: bool) -> Vec<Span> {
    let mut extents: Vec<Span> = Vec::new();
    for Span { start, end } in segments {
        let (start, end) = (Address(start.0 / PAGE * PAGE), Address(end.0.next_multiple_of(PAGE)));
        match extents.first_mut().filter(|last| !has_free_holes || start <= last.end) {
            Some(last) => *last = Span { start: last.start.min(start), end: last.end.max(end) },
            None => extents.insert(0, Span { start, end }),
        }
    }
    extents
}

/// The loader reserves the holes in a library, but nothing reserves its own. On older systems it
/// has one of 2 MiB, in which libraries and blocks are mapped, so each side of that is an image.
///
/// # Safety
/// `info` must describe a loaded image.
unsafe fn describe(info: &libc::dl_phdr_info) -> Vec<(Image, Segments)> {
    // SAFETY: both belong to the loaded image.
    let (headers, name) = unsafe {
        let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        (headers, CStr::from_ptr(info.dlpi_name))
    };
    let base = Address(info.dlpi_addr);
    let span = |h: &libc::Elf64_Phdr| Span::new(base + h.p_vaddr, h.p_memsz);
    let of_type = |kind| headers.iter().filter(move |h| h.p_type == kind);
    let loaded = || of_type(libc::PT_LOAD);
    let own_path = || std::env::current_exe().unwrap_or_default().display().to_string();
    let part = |extent: Span| {
        let inside = |h: &libc::Elf64_Phdr| Some(span(h)).filter(|&span| extent.covers(span));
        let never_written = loaded().filter(|h| h.p_flags & libc::PF_W == 0);
        let image = Image {
            path: if name.is_empty() { own_path() } else { name.to_string_lossy().into_owned() },
            span: extent,
            build_id: Vec::new(),
            read_only: never_written
                .chain(of_type(libc::PT_GNU_RELRO))
                .filter_map(inside)
                .collect(),
            code: loaded().filter(|h| h.p_flags & libc::PF_X != 0).filter_map(inside).collect(),
            zeroed: loaded().filter(|h| h.p_filesz < h.p_memsz).rev().find_map(|h| {
                inside(h).map(|whole| Span { start: whole.start + h.p_filesz, ..whole })
            }),
        };
        let notes = of_type(libc::PT_NOTE).filter_map(inside).collect();
        let dynamic = of_type(libc::PT_DYNAMIC).find_map(inside);
        (image, Segments { name: name.to_owned(), base, dynamic, notes })
    };
    let is_loader = !base.is_null() && base == loader_base();
    extents(loaded().map(span), is_loader).into_iter().map(part).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_free_hole_divides_an_image() {
        let span = |start, end| Span { start: Address(start), end: Address(end) };
        let segments = [span(0, 0x1800), span(0x2000, 0x2d4d0), span(0x22e320, 0x230210)];
        assert_eq!(extents(segments.into_iter(), false), [span(0, 0x231000)]);
        let sides = [span(0x22e000, 0x231000), span(0, 0x2e000)];
        assert_eq!(extents(segments.into_iter(), true), sides);
    }
}
