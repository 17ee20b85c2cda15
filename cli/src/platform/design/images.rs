//! Finds or builds each `image`, and works out which bytes go into which memory.

use super::address_map::Region;
use super::elf::{self, Executable, Segment};
use super::{Design, Instance};
use crate::platform::build::Workshop;
use crate::platform::build::firmware::{self, Firmware};
use crate::platform::catalogue::Kind;
use crate::platform::diagnostics::{Diagnostics, Location, quoted};
use crate::platform::document::{Fields, Node};
use crate::platform::quantity::{self, show_address, show_range, show_size};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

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
}

/// Where an image begins to run.
struct Start {
    owner: usize,
    memory: usize,
    offset: u128,
    is_elf: bool,
}

/// The addresses that an image is placed by.
struct View<'d> {
    initiator: &'d Instance,
    regions: &'d [Region],
    /// The one memory that the image must go into.
    only: Option<usize>,
}

struct Loader<'d> {
    design: &'d Design,
    workshop: &'d Workshop,
    images: Images,
    starts: Vec<Start>,
}

impl Images {
    pub fn read(design: &Design, workshop: &Workshop, errors: &mut Diagnostics) -> Images {
        let mut loader = Loader { design, workshop, images: Images::default(), starts: Vec::new() };
        for (owner, instance) in design.components.instances.iter().enumerate() {
            for image in instance.node.get("image").map_or(&[][..], Node::items) {
                loader.add(owner, image, errors);
            }
        }
        loader.choose_entries();
        loader.check_overlaps(errors);
        loader.images
    }
}

impl<'d> Loader<'d> {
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
        let faults = errors.count();
        let view = self.view(owner);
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
            let base = address.or(reset).or_else(|| view.as_ref()?.largest_memory(self.design));
            let firmware = Firmware::read(&fields, errors)?;
            let machine = view.as_ref()?.initiator.model.machine.as_deref();
            let built = firmware.build(machine, base, self.workshop);
            let path = errors.accept(at, &key, built.map_err(|error| format!("{error:#}")))?;
            let files = self.images.built.entry(instance.declared.clone()).or_default();
            files.extend(
                Some(path.clone())
                    .filter(|path| !files.contains(path))
                    .into_iter()
                    .collect::<Vec<_>>(),
            );
            (path, Placement::default())
        } else {
            let offset = fields.read("offset", quantity::unsigned, errors);
            let is_elf = fields.read("format", is_elf_format, errors);
            (fields.read_node("file", Node::file, errors)?, Placement { address, offset, is_elf })
        };
        let name = name_of(&fields);
        let result =
            (errors.count() == faults).then(|| self.place(owner, &path, placement, view, at));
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

    /// An initiator's own map; for a memory, that of a processor or other initiator that reaches it.
    fn view(&self, owner: usize) -> Option<View<'d>> {
        let instances = &self.design.components.instances;
        let only = instances[owner].model.memory.then_some(owner);
        let maps = self.design.maps.0.iter().filter(|(end, regions)| match only {
            Some(memory) => regions.iter().any(|region| region.target.instance == memory),
            None => end.instance == owner,
        });
        let (end, regions) =
            maps.min_by_key(|(end, _)| instances[end.instance].model.machine.is_none())?;
        Some(View { initiator: &instances[end.instance], regions, only })
    }

    fn place(
        &mut self,
        owner: usize,
        path: &Path,
        placement: Placement,
        view: Option<View>,
        at: &Location,
    ) -> Result<(), Fault> {
        let contents = open(path, placement.is_elf).map_err(Fault::Image)?;
        let is_memory = self.design.components.instances[owner].model.memory;
        let unreached =
            || Fault::Map("has addresses, but no initiator's map to find them in".into());
        let (segments, entry, is_elf) = match (contents, placement.address, placement.offset) {
            (Contents::Elf(executable), None, None) => {
                check_machine(&executable, view.as_ref().ok_or_else(unreached)?.initiator)?;
                (executable.segments, executable.entry, true)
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
                (vec![Segment { address, start: 0, length, extent: length }], address, false)
            }
        };
        let view = view.ok_or_else(unreached)?;
        for segment in &segments {
            self.place_segment(segment, &view, path, at)?;
        }
        match view.memory_at(entry.into(), self.design) {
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
            let region = view.memory_at(next, self.design);
            let region = region
                .ok_or_else(|| Fault::Map(view.describe_misfit(&whole, next, self.design)))?;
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
            if self.design.components.instances[end.instance].model.entry.is_none() {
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
        for ((first, first_at), (second, at)) in loads.iter().zip(loads.iter().skip(1)) {
            if first.memory == second.memory && second.offset - first.offset < first.length {
                let (memory, offset) =
                    (&self.design.components.instances[first.memory].name, second.offset);
                errors.error(at, format!("this image overlaps the one at {first_at}, at offset {offset:#x} of {memory}"));
            }
        }
    }
}

impl View<'_> {
    /// The processor's first address, if the platform gives one.
    fn reset(&self) -> Option<u64> {
        let parameter = self.initiator.model.entry.as_ref()?;
        self.initiator.settings.get(parameter)?.as_ref()?.parse().ok()
    }

    fn memories(&self, design: &Design) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(move |region| {
            let target = region.target.instance;
            design.components.instances[target].model.memory
                && self.only.is_none_or(|only| only == target)
        })
    }

    fn memory_at(&self, address: u128, design: &Design) -> Option<&Region> {
        self.memories(design).find(|region| region.range.contains(&address))
    }

    fn largest_memory(&self, design: &Design) -> Option<u64> {
        let largest =
            self.memories(design).max_by_key(|region| region.range.end - region.range.start);
        largest.map(|region| region.range.start as u64)
    }

    fn describe_misfit(&self, wanted: &Range<u128>, missing: u128, design: &Design) -> String {
        let mut memories: Vec<_> = self.memories(design).collect();
        memories.sort_by_key(|region| region.range.end.abs_diff(missing));
        let nearest = memories.first().map(|region| {
            format!(
                "{} is at {}",
                design.components.short_name(region.target),
                show_range(&region.range)
            )
        });
        let nearest =
            nearest.unwrap_or_else(|| format!("{} reaches no memory", self.initiator.name));
        let size = show_size(wanted.end - wanted.start);
        format!("does not fit: it needs {} ({size}), and {nearest}", show_range(wanted))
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

enum Contents {
    Elf(Executable),
    /// Its length.
    Raw(u64),
}

fn is_elf_format(text: &str) -> Result<bool, String> {
    match text {
        "elf" | "raw" => Ok(text == "elf"),
        _ => Err(format!("{} is not elf or raw", quoted(text))),
    }
}

fn name_of(fields: &Fields) -> String {
    let path = fields.node.get("file").and_then(|file| file.path().ok());
    path.map_or("the firmware".into(), |path| path.display().to_string())
}

fn open(path: &Path, is_elf: Option<bool>) -> Result<Contents, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    file.by_ref().take(4).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.is_empty() {
        return Err("is empty".into());
    }
    let has_magic = bytes == object::elf::ELFMAG;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match (is_elf, has_magic, &*extension) {
        (None | Some(true), true, _) => {
            file.read_to_end(&mut bytes).map_err(unreadable)?;
            let executable =
                elf::parse(&bytes).map_err(|cause| format!("is a damaged ELF file: {cause}"));
            executable.map(Contents::Elf)
        }
        (Some(true), ..) | (None, _, "elf" | "axf") => Err("is not an ELF file".into()),
        (None, _, "c" | "s" | "cpp") => Err("is source code: list it under `sources`".into()),
        (None, _, "hex" | "ihex" | "srec" | "s19") => {
            Err("is a text format: convert it with `objcopy -O binary`, or add `format: raw`"
                .into())
        }
        _ => Ok(Contents::Raw(file.metadata().map_err(unreadable)?.len())),
    }
}

fn check_machine(executable: &Executable, initiator: &Instance) -> Result<(), Fault> {
    let (found, name) = (&executable.machine, &initiator.declared);
    let cause = match &initiator.model.machine {
        Some(wanted) if wanted != found => {
            format!("is for another machine: it is built for {found}, and {name} is {wanted}")
        }
        _ if executable.needs_floating_point && initiator.model.name == "rv32" => format!(
            "is for another machine: it uses floating-point registers, which {name} lacks; build it with -march=rv32imc_zicsr -mabi=ilp32"
        ),
        _ if !executable.is_linked => "is an object file: link it first".into(),
        _ if executable.segments.is_empty() => "has nothing to load".into(),
        _ => return Ok(()),
    };
    Err(Fault::Image(cause))
}
