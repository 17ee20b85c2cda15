//! Names functions that have no bitcode, from the symbol tables of their files.

use object::read::elf::ElfFile64;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind,
};
use std::collections::HashMap;
use std::fs::File;
use tweto_protocol::Address;
use tweto_protocol::snapshot::Image;

const PAGE: u64 = 4096;

type Elf = ElfFile64<'static, LittleEndian, &'static ReadCache<File>>;

#[derive(Default)]
pub(crate) struct Symbols {
    /// By where the image starts.
    files: HashMap<Address, Option<Elf>>,
    names: HashMap<Address, Option<String>>,
}

impl Symbols {
    /// Takes the name by which some bitcode calls the function.
    pub fn learn(&mut self, address: Address, name: String) {
        self.names.insert(address, Some(name));
    }

    /// The mangled name of the function at `address`, unless its file is stripped or has gone.
    pub fn name(&mut self, image: &Image, address: Address) -> Option<String> {
        if !self.names.contains_key(&address) {
            let name = self.locate(image, address).and_then(|(file, value)| {
                let mut symbols = file.dynamic_symbols().chain(file.symbols());
                let found = symbols.find(|s| s.address() == value && s.kind() == SymbolKind::Text);
                Some(found?.name().ok()?.to_owned())
            });
            self.names.insert(address, name);
        }
        self.names[&address].clone()
    }

    /// An executable that is not position-independent has a stub for each function of a library.
    pub fn is_stub(&mut self, image: &Image, address: Address) -> bool {
        self.locate(image, address).is_some_and(|(file, value)| {
            let mut stubs =
                [".plt", ".plt.sec"].into_iter().filter_map(|n| file.section_by_name(n));
            stubs.any(|stubs| value.wrapping_sub(stubs.address()) < stubs.size())
        })
    }

    /// The file, and what it calls `address`.
    fn locate(&mut self, image: &Image, address: Address) -> Option<(&Elf, u64)> {
        let file = self.files.entry(image.span.start).or_insert_with(|| open(image)).as_ref()?;
        let lowest = file.segments().map(|segment| segment.address()).min()? / PAGE * PAGE;
        Some((file, address.0 - image.span.start.0 + lowest))
    }
}

/// The file stays open, since the process serves one job.
fn open(image: &Image) -> Option<Elf> {
    Elf::parse(&*Box::leak(Box::new(ReadCache::new(File::open(&image.path).ok()?)))).ok()
}
