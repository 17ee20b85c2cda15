//! Says which function and which line of the guest's source an address belongs to.

use crate::diagnostics::printable;
use addr2line::gimli::{self, EndianSlice, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

type Lines = addr2line::Context<EndianSlice<'static, LittleEndian>>;

#[derive(Default)]
pub struct Symbols {
    /// By its first address: the name of each symbol of code, and where it ends at the latest.
    names: BTreeMap<u64, (String, u64)>,
    lines: Vec<Lines>,
}

pub struct Frame {
    pub function: Option<String>,
    pub line: Option<(PathBuf, u32)>,
}

impl Symbols {
    /// A file without symbols or DWARF adds what it has.
    pub fn read(files: &[PathBuf]) -> Symbols {
        let mut symbols = Symbols::default();
        for bytes in files.iter().flat_map(std::fs::read) {
            // The line tables borrow the bytes until the run is over.
            if let Ok(file) = object::File::parse(&*bytes.leak()) {
                symbols.add(&file);
            }
        }
        symbols
    }

    fn add(&mut self, file: &object::File<'static>) {
        for symbol in file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section) {
            let section =
                symbol.section_index().and_then(|index| file.section_by_index(index).ok());
            let Some(code) = section.filter(|section| section.kind() == SectionKind::Text) else {
                continue;
            };
            // Assemblers add marks such as `$x` and `.L0`.
            let name = symbol.name().unwrap_or_default();
            if name.is_empty() || name.starts_with('$') || name.starts_with(".L") {
                continue;
            }
            // A function's name is better than a label at the same address.
            if symbol.size() > 0 || !self.names.contains_key(&symbol.address()) {
                let end = code.address().saturating_add(code.size());
                self.names.insert(symbol.address(), (demangled(name), end));
            }
        }
        let section = |id: gimli::SectionId| {
            let data = file.section_by_name(id.name()).and_then(|section| section.data().ok());
            gimli::Result::Ok(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
        };
        self.lines.extend(gimli::Dwarf::load(section).and_then(Lines::from_dwarf));
    }

    fn nearest(&self, address: u64) -> Option<(&str, u64)> {
        let (start, (name, end)) = self.names.range(..=address).next_back()?;
        (address < *end).then_some((name, address - start))
    }

    /// Such as `main+0x1c`.
    pub fn name(&self, address: u64) -> Option<String> {
        let (name, offset) = self.nearest(address)?;
        Some(if offset == 0 { name.into() } else { format!("{name}+{offset:#x}") })
    }

    /// What was inlined here, innermost first, and then the function. Empty if nothing is known.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let symbol = self.nearest(address).map(|(name, _)| name.to_owned());
        let mut frames = Vec::new();
        // The linker moves the DWARF of code that it drops to address 0.
        for lines in self.lines.iter().filter(|_| symbol.is_some()) {
            let Ok(mut found) = lines.find_frames(address).skip_all_loads() else { continue };
            while let Ok(Some(frame)) = found.next() {
                let function =
                    frame.function.and_then(|name| Some(demangled(&name.raw_name().ok()?)));
                let line = frame.location.and_then(|at| Some((at.file?.into(), at.line?)));
                frames.push(Frame { function: function.or(symbol.clone()), line });
            }
            if !frames.is_empty() {
                return frames;
            }
        }
        symbol.map(|name| Frame { function: Some(name), line: None }).into_iter().collect()
    }
}

impl Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.function.as_deref().unwrap_or("?"))?;
        let Some((file, line)) = &self.line else { return Ok(()) };
        let here = std::env::current_dir().unwrap_or_default();
        let file: &Path = file.strip_prefix(&here).unwrap_or(file);
        write!(formatter, " at {}:{line}", printable(&file.to_string_lossy()))
    }
}

fn demangled(name: &str) -> String {
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    printable(&symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or(name.into()))
}
