//! Finds or builds each `image`, and works out which bytes go into which memory.

mod elf;
mod file;
mod programs;
mod view;

use super::{Design, Instance};
use crate::build::Workshop;
use crate::build::firmware::{self, Firmware};
use crate::catalogue::Kind;
use crate::diagnostics::{Diagnostics, Location, quoted};
use crate::document::Node;
use crate::isa::Isa;
use crate::quantity::{self, show_address, show_size};
use elf::Segment;
use file::Contents;
use programs::Program;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use view::View;

pub const FILE_KEYS: [&str; 4] = ["file", "format", "address", "offset"];

/// Part of a file, and its place in a memory.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Load {
    pub memory: usize,
    pub offset: u64,
    pub length: u64,
    pub file: PathBuf,
    pub start: u64,
}

#[derive(Default)]
pub struct Images {
    pub loads: BTreeMap<Load, Location>,
    /// The first address of each processor that is not given one.
    pub entries: BTreeMap<usize, u64>,
    /// Firmware that was built from source, by its component.
    pub built: BTreeMap<String, Vec<PathBuf>>,
    /// The ELF files that each processor may run, by its name.
    pub programs: BTreeMap<String, Vec<PathBuf>>,
}

/// Where an image begins to run.
struct Start {
    owner: usize,
    memory: usize,
    offset: u128,
    is_elf: bool,
}

struct Loader<'d> {
    design: &'d Design,
    workshop: &'d Workshop,
    images: Images,
    starts: Vec<Start>,
    programs: Vec<Program>,
    // Thousands of instances may share an image.
    builds: HashMap<(Firmware, Option<u64>), Result<PathBuf, String>>,
    files: HashMap<(PathBuf, Option<bool>), Result<Contents, String>>,
}

impl Images {
    pub fn read(design: &Design, workshop: &Workshop, errors: &mut Diagnostics) -> Images {
        let mut loader = Loader {
            design,
            workshop,
            images: Images::default(),
            starts: Vec::new(),
            programs: Vec::new(),
            builds: HashMap::new(),
            files: HashMap::new(),
        };
        for (owner, instance) in design.components.instances.iter().enumerate() {
            for image in instance.node.get("image").map_or(&[][..], Node::items) {
                errors.for_instance(&instance.declared, owner, |errors| {
                    loader.add(owner, image, errors)
                });
            }
        }
        loader.choose_entries();
        loader.check_overlaps(errors);
        loader.images.programs = programs::assign(&loader.programs, design, errors);
        loader.images
    }
}

impl Loader<'_> {
    fn add(&mut self, owner: usize, image: &Node, errors: &mut Diagnostics) -> Option<()> {
        let instance = &self.design.components.instances[owner];
        let (at, key) = (&image.at, format!("{}.image", instance.declared));
        let model = &instance.model;
        if !model.memory && model.first_port(Kind::Initiator).is_none() {
            errors.error(
                at,
                format!("{key}: a `{}` is neither a memory nor an initiator", model.name),
            );
            return None;
        }
        if errors.is_repeat(at) {
            return None;
        }
        let faults = errors.faults();
        let view = View::of(owner, self.design);
        let is_source = image.get("sources").is_some();
        let known = if is_source { &firmware::KEYS[..] } else { &FILE_KEYS };
        if !is_source && image.get("file").is_none() {
            image.fields(&key, &[&FILE_KEYS[..], &firmware::KEYS].concat(), errors);
            errors.absent(at, format!("{key} needs a `file`, or `sources` to build"));
            return None;
        }
        let fields = image.fields(&key, known, errors);
        let address = fields.read("address", quantity::unsigned, errors);
        let reset = view.as_ref().and_then(View::reset);
        let (path, placement) = if is_source {
            let base = address.or(reset).or_else(|| view.as_ref()?.largest_memory());
            let core = view.as_ref().map(|view| view.initiator);
            let isa = core.and_then(Instance::isa).unwrap_or(Isa::RV32IMC);
            let firmware = Firmware::read(&fields, isa, errors)?;
            let built = Firmware::check_machine(core?.model.machine.as_deref()).and_then(|()| {
                let build = |(firmware, base): &(Firmware, _)| {
                    firmware.build(*base, self.workshop).map_err(|error| format!("{error:#}"))
                };
                self.builds.entry((firmware, base)).or_insert_with_key(build).clone()
            });
            let path = errors.accept(at, &key, built)?;
            let files = self.images.built.entry(instance.declared.clone()).or_default();
            if !files.contains(&path) {
                files.push(path.clone());
            }
            (path, Placement::default())
        } else {
            let offset = fields.read("offset", quantity::unsigned, errors);
            let is_elf = fields.read("format", is_elf_format, errors);
            (fields.read_node("file", Node::file, errors)?, Placement { address, offset, is_elf })
        };
        let name = name_of(image);
        let result =
            (errors.faults() == faults).then(|| self.place(owner, &path, placement, view, image));
        match result? {
            Ok(()) => {}
            Err(Fault::Image(cause)) => errors.error(at, format!("{key}: {name} {cause}")),
            // A fault elsewhere may have kept a memory out of the map.
            Err(Fault::Map(cause)) if self.design.is_whole => {
                errors.absent(at, format!("{key}: {name} {cause}"))
            }
            Err(Fault::Map(_)) => {}
        }
        Some(())
    }

    fn place(
        &mut self,
        owner: usize,
        path: &Path,
        placement: Placement,
        view: Option<View>,
        image: &Node,
    ) -> Result<(), Fault> {
        let (at, open) = (&image.at, || file::open(path, placement.is_elf));
        let contents = self.files.entry((path.into(), placement.is_elf)).or_insert_with(open);
        let contents = contents.clone().map_err(Fault::Image)?;
        let is_memory = self.design.components.instances[owner].model.memory;
        let unreached =
            || Fault::Map("has addresses, but no initiator's map to find them in".into());
        let (segments, entry, executable) = match (contents, placement.address, placement.offset) {
            (Contents::Elf(executable), None, None) => {
                file::check_machine(&executable, view.as_ref().ok_or_else(unreached)?.initiator)
                    .map_err(Fault::Image)?;
                (executable.segments.clone(), executable.entry, Some(executable))
            }
            (Contents::Elf(_), ..) => {
                return Err("is an ELF file, which has its own addresses: remove `address` and `offset`, or add `format: raw`".into());
            }
            (_, Some(_), Some(_)) => return Err("has both an `address` and an `offset`".into()),
            (_, None, Some(_)) if !is_memory => {
                return Err("needs an `address`, as `offset` is for a memory's image".into());
            }
            (Contents::Raw(length), None, offset) if is_memory => {
                return self.place_in_memory(owner, path, offset.unwrap_or(0), length, at);
            }
            (Contents::Raw(length), address, _) => {
                let address = address.or_else(|| view.as_ref()?.reset());
                let address = address.ok_or("is not an ELF file, so it needs an `address`")?;
                (vec![Segment { address, start: 0, length, extent: length }], address, None)
            }
        };
        let view = view.ok_or_else(unreached)?;
        for segment in &segments {
            self.place_segment(segment, &view, path, at)?;
        }
        let is_elf = executable.is_some();
        let memory =
            view.memory_at(segments[0].address.into()).map(|region| region.target.instance);
        if let Some((executable, memory)) = executable.zip(memory) {
            let (path, name, at) = (path.into(), name_of(image), at.clone());
            self.programs.push(Program { owner, memory, path, name, at, executable });
        }
        match view.memory_at(entry.into()) {
            Some(region) => {
                let offset = region.offset + (u128::from(entry) - region.range.start);
                self.starts.push(Start { owner, memory: region.target.instance, offset, is_elf });
            }
            None if view.only.is_none()
                && view.initiator.model.entry.is_some()
                && view.reset().is_none() =>
            {
                let entry = show_address(entry.into());
                return Err(Fault::Map(format!(
                    "starts at {entry}, where there is no memory: does it define _start?"
                )));
            }
            None => return Ok(()),
        }
        if view.only.is_none() && is_elf {
            self.images.entries.entry(owner).or_insert(entry);
        }
        Ok(())
    }

    fn place_in_memory(
        &mut self,
        memory: usize,
        path: &Path,
        offset: u64,
        length: u64,
        at: &Location,
    ) -> Result<(), Fault> {
        let instance = &self.design.components.instances[memory];
        let port = instance.model.first_port(Kind::Target).map(|port| &instance.model.ports[port]);
        let size = port.and_then(|port| instance.number(port.span.as_ref()?));
        if let Some(size) = size.filter(|size| length > size.saturating_sub(offset)) {
            let [length, size] = [length, size].map(|bytes| show_size(bytes.into()));
            let name = &instance.declared;
            return Err(Fault::Image(format!(
                "does not fit: it puts {length} at offset {offset:#x} of {name}, which has {size}"
            )));
        }
        self.images
            .loads
            .insert(Load { memory, offset, length, file: path.into(), start: 0 }, at.clone());
        self.starts.push(Start { owner: memory, memory, offset: offset.into(), is_elf: false });
        Ok(())
    }

    /// A segment may run on from one memory into the next.
    fn place_segment(
        &mut self,
        segment: &Segment,
        view: &View,
        path: &Path,
        at: &Location,
    ) -> Result<(), Fault> {
        let whole =
            u128::from(segment.address)..u128::from(segment.address) + u128::from(segment.extent);
        let mut next = whole.start;
        while next < whole.end {
            let region = view.memory_at(next);
            let region = region.ok_or_else(|| Fault::Map(view.describe_misfit(&whole, next)))?;
            let (done, room) =
                ((next - whole.start) as u64, (region.range.end.min(whole.end) - next) as u64);
            let load = Load {
                memory: region.target.instance,
                offset: (region.offset + (next - region.range.start)) as u64,
                length: segment.length.saturating_sub(done).min(room),
                file: path.into(),
                start: segment.start.saturating_add(done),
            };
            if load.length > 0 {
                self.images.loads.insert(load, at.clone());
            }
            next += u128::from(room);
        }
        Ok(())
    }

    /// A processor starts with an image of its own, or else with the first that it can reach.
    fn choose_entries(&mut self) {
        for (end, regions) in &self.design.maps.0 {
            if self.design.components.instances[end.instance].model.entry.is_none()
                || self.images.entries.contains_key(&end.instance)
            {
                continue;
            }
            let address_of = |start: &Start| {
                let mut regions =
                    regions.iter().filter(|region| region.target.instance == start.memory);
                let address = regions.find_map(|region| {
                    let address = region.range.start + start.offset.checked_sub(region.offset)?;
                    region.range.contains(&address).then_some(address as u64)
                });
                Some(((start.owner != end.instance, !start.is_elf), address?))
            };
            if let Some((_, address)) =
                self.starts.iter().filter_map(address_of).min_by_key(|found| found.0)
            {
                self.images.entries.entry(end.instance).or_insert(address);
            }
        }
    }

    fn check_overlaps(&self, errors: &mut Diagnostics) {
        let loads = &self.images.loads;
        // The instances of a component share the place of its image.
        let mut reported = BTreeSet::new();
        for ((first, first_at), (second, at)) in loads.iter().zip(loads.iter().skip(1)) {
            if first.memory == second.memory
                && second.offset - first.offset < first.length
                && reported.insert((first_at, at))
            {
                let (memory, offset) =
                    (&self.design.components.instances[first.memory].name, second.offset);
                errors.error(at, format!("this image overlaps the one at {first_at}, at offset {offset:#x} of {memory}"));
            }
        }
    }
}

#[derive(Default)]
struct Placement {
    address: Option<u64>,
    offset: Option<u64>,
    is_elf: Option<bool>,
}

/// Each continues a sentence that begins with the image's name.
enum Fault {
    Image(String),
    Map(String),
}

impl From<&str> for Fault {
    fn from(cause: &str) -> Fault {
        Fault::Image(cause.into())
    }
}

fn is_elf_format(text: &str) -> Result<bool, String> {
    match text {
        "elf" | "raw" => Ok(text == "elf"),
        _ => Err(format!("{} is not elf or raw", quoted(text))),
    }
}

fn name_of(image: &Node) -> String {
    let path = image.get("file").and_then(|file| file.path().ok());
    path.map_or("the firmware".into(), |path| path.display().to_string())
}
