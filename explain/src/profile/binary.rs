//! Says what code is at an address of an executable or a library.

use addr2line::gimli::{self, CieOrFde, EndianSlice, UnwindSection};
use framehop::ExplicitModuleSectionInfo;
use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use tweto_protocol::Address;
use tweto_protocol::samples::{Image, ImageKind, Program};

const PAGE: u64 = 4096;

type Lines<'f> = addr2line::Context<EndianSlice<'f, gimli::LittleEndian>>;

pub(super) fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: the files are those of a run that has ended. Linkers replace a file, and do not
    // change it.
    unsafe { Mmap::map(&std::fs::File::open(path)?) }
}

/// One function on a stack.
pub(super) struct Frame {
    pub image: ImageKind,
    /// The name of the image's file.
    pub library: String,
    /// Whether any of the image has bitcode.
    pub is_among_bitcode: bool,
    pub kind: CodeKind,
    /// Mangled.
    pub symbol: Option<String>,
    /// What was inlined here, innermost first, and then the function. Empty without a line table.
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CodeKind {
    WithBitcode,
    Runtime,
    WithoutBitcode,
    /// The linker's jump to a function of a library.
    Stub,
}

pub(super) struct Scope {
    /// Mangled, or else without its class.
    pub name: String,
    pub file: String,
    column: u32,
}

impl Frame {
    pub fn translated() -> Frame {
        Frame {
            image: ImageKind::Specialised,
            library: String::new(),
            is_among_bitcode: true,
            kind: CodeKind::WithBitcode,
            symbol: Some("translated guest code".into()),
            scopes: Vec::new(),
        }
    }

    /// Those of the call sites that it is in.
    pub fn marks(&self) -> impl Iterator<Item = u32> {
        let scopes = self.scopes.iter().filter(|_| self.image == ImageKind::Specialised);
        scopes.map(|scope| scope.column).filter(|&column| column != 0)
    }

    pub fn native_symbol(&self) -> Option<&str> {
        self.symbol.as_deref().filter(|_| self.image != ImageKind::Specialised)
    }
}

pub(super) struct Binary<'f> {
    pub image: &'f Image,
    program: &'f Program,
    /// Absent if the file has gone.
    elf: Option<ElfFile64<'f, LittleEndian>>,
    /// What the loader added to the file's addresses.
    bias: u64,
    /// Most images are never sampled.
    index: OnceCell<Index<'f>>,
}

/// By the file's own addresses.
#[derive(Default)]
struct Index<'f> {
    /// The start and the end of each function. Even a stripped file has these.
    functions: BTreeMap<u64, u64>,
    symbols: HashMap<u64, &'f str>,
    with_bitcode: HashSet<u64>,
    of_runtime: HashSet<u64>,
    lines: Option<Lines<'f>>,
}

impl<'f> Binary<'f> {
    pub fn new(image: &'f Image, file: Option<&'f [u8]>, program: &'f Program) -> Self {
        let elf = file.and_then(|file| ElfFile64::parse(file).ok());
        let lowest = elf.iter().flat_map(|elf| elf.segments()).map(|it| it.address()).min();
        let bias = image.span.start.0.wrapping_sub(lowest.unwrap_or(0) / PAGE * PAGE);
        Binary { image, program, elf, bias, index: OnceCell::new() }
    }

    pub fn unwind_tables(&self) -> Option<framehop::Module<&'f [u8]>> {
        let (eh_frame_svma, eh_frame) = self.section(".eh_frame").map(Some)?.unzip();
        let (eh_frame_hdr_svma, eh_frame_hdr) = self.section(".eh_frame_hdr").unzip();
        let span = self.image.span;
        let sections = ExplicitModuleSectionInfo {
            base_svma: span.start.0.wrapping_sub(self.bias),
            eh_frame_svma,
            eh_frame,
            eh_frame_hdr_svma,
            eh_frame_hdr,
            ..ExplicitModuleSectionInfo::default()
        };
        Some(framehop::Module::new(String::new(), span.start.0..span.end.0, span.start.0, sections))
    }

    pub fn frame(&self, address: Address) -> Frame {
        let (index, at) =
            (self.index.get_or_init(|| self.index()), address.0.wrapping_sub(self.bias));
        let function = index.functions.range(..=at).next_back().filter(|&(_, &end)| at < end);
        let start = function.map(|(&start, _)| start);
        let mut stubs =
            [".plt", ".plt.sec", ".plt.got"].into_iter().filter_map(|n| self.section(n));
        let kind = match start {
            _ if stubs.any(|(range, _)| range.contains(&at)) => CodeKind::Stub,
            _ if self.image.kind == ImageKind::Specialised => CodeKind::WithBitcode,
            Some(start) if index.of_runtime.contains(&start) => CodeKind::Runtime,
            Some(start) if index.with_bitcode.contains(&start) => CodeKind::WithBitcode,
            _ => CodeKind::WithoutBitcode,
        };
        let library = Path::new(&self.image.path).file_name().unwrap_or_default();
        Frame {
            image: self.image.kind,
            library: library.to_string_lossy().into_owned(),
            is_among_bitcode: !index.with_bitcode.is_empty(),
            kind,
            symbol: start.and_then(|start| index.symbols.get(&start)).map(|&name| name.into()),
            scopes: index.lines.as_ref().and_then(|lines| scopes(lines, at)).unwrap_or_default(),
        }
    }

    fn section(&self, name: &str) -> Option<(Range<u64>, &'f [u8])> {
        let section = self.elf.as_ref()?.section_by_name(name)?;
        Some((section.address()..section.address() + section.size(), section.data().ok()?))
    }

    fn index(&self) -> Index<'f> {
        let own = |addresses: &[Address]| {
            let inside = addresses.iter().filter(|&&address| self.image.span.contains(address));
            inside.map(|address| address.0.wrapping_sub(self.bias)).collect()
        };
        let (with_bitcode, of_runtime) =
            (own(&self.program.with_bitcode), own(&self.program.of_runtime));
        let mut index = Index { with_bitcode, of_runtime, lines: self.lines(), ..Index::default() };
        let symbols = self.elf.iter().flat_map(|elf| elf.dynamic_symbols().chain(elf.symbols()));
        for symbol in symbols.filter(|symbol| symbol.section_index().is_some()) {
            let end = match symbol.kind() {
                SymbolKind::Text => symbol.address() + symbol.size(),
                // A label in assembly, such as the kernel's thread switch, reaches to the next.
                SymbolKind::Unknown if symbol.is_global() => u64::MAX,
                _ => continue,
            };
            index.symbols.entry(symbol.address()).or_insert(symbol.name().unwrap_or_default());
            index.functions.insert(symbol.address(), end);
        }
        index.functions.extend(self.unwound_functions().unwrap_or_default());
        index
    }

    fn unwound_functions(&self) -> Option<Vec<(u64, u64)>> {
        let (range, bytes) = self.section(".eh_frame")?;
        let section = gimli::EhFrame::new(bytes, gimli::LittleEndian);
        let bases = gimli::BaseAddresses::default().set_eh_frame(range.start);
        let (mut entries, mut functions) = (section.entries(&bases), Vec::new());
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(function) = partial.parse(gimli::EhFrame::cie_from_offset)
            {
                functions.push((function.initial_address(), function.end_address()));
            }
        }
        Some(functions)
    }

    /// Compressed debug information is taken as none.
    fn lines(&self) -> Option<Lines<'f>> {
        let info =
            self.elf.as_ref()?.section_by_name(".debug_info")?.compressed_file_range().ok()?;
        (info.format == object::CompressionFormat::None).then_some(())?;
        let load = |id: gimli::SectionId| {
            let bytes = self.section(id.name()).map_or(&[][..], |(_, bytes)| bytes);
            Ok::<_, gimli::Error>(EndianSlice::new(bytes, gimli::LittleEndian))
        };
        Lines::from_dwarf(gimli::Dwarf::load(load).ok()?).ok()
    }
}

fn scopes(lines: &Lines, at: u64) -> Option<Vec<Scope>> {
    let (mut frames, mut scopes) = (lines.find_frames(at).skip_all_loads().ok()?, Vec::new());
    while let Ok(Some(addr2line::Frame { function, location, .. })) = frames.next() {
        let name = function.and_then(|function| Some(function.raw_name().ok()?.into_owned()));
        let (file, column) = location.map(|it| (it.file, it.column)).unwrap_or_default();
        let (name, file) = (name.unwrap_or_default(), file.unwrap_or_default().into());
        scopes.push(Scope { name, file, column: column.unwrap_or(0) });
    }
    Some(scopes)
}
