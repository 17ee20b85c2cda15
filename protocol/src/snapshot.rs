//! The simulation as it stands when elaboration has ended. Memory itself is read on demand.

use crate::{Address, Span};
use serde::{Deserialize, Serialize};

/// Read access to the simulation's memory.
pub trait Memory {
    /// Fills `bytes`, or returns false if any of them cannot be read.
    fn read(&self, address: Address, bytes: &mut [u8]) -> bool;

    /// The image or piece of one, heap block or other region that holds `address`. No C++ object
    /// that can be written spans two.
    fn object(&self, address: Address) -> Option<Span>;

    /// The same for many addresses at once.
    fn objects(&self, addresses: &[Address]) -> Vec<Option<Span>> {
        addresses.iter().map(|&address| self.object(address)).collect()
    }

    /// As `read`, from a simulation that has run on since the snapshot, if there is one.
    fn read_live(&self, _address: Address, _bytes: &mut [u8]) -> bool {
        false
    }

    /// Whether the running simulation is seen to have written `span`.
    fn has_changed(&self, span: Span) -> bool {
        let mut live = vec![0; span.size() as usize];
        self.read_live(span.start, &mut live) && self.bytes(span) != Some(live)
    }

    /// Reads a little-endian integer of at most eight bytes.
    fn integer(&self, address: Address, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes[..size]).then(|| u64::from_le_bytes(bytes))
    }

    fn pointer(&self, address: Address) -> Option<Address> {
        self.integer(address, 8).map(Address)
    }

    fn bytes(&self, span: Span) -> Option<Vec<u8>> {
        let mut bytes = vec![0; span.size() as usize];
        self.read(span.start, &mut bytes).then_some(bytes)
    }

    /// Empty if any cannot be read.
    fn words(&self, span: Span) -> Vec<u64> {
        let bytes = self.bytes(span).unwrap_or_default();
        bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub images: Vec<Image>,
    pub units: Vec<Unit>,
    pub design: Design,
    /// That of the program's first thread.
    pub stack: Option<Span>,
}

impl Snapshot {
    /// Addresses that another run of the same design lists in the same order.
    pub fn roots(&self) -> Vec<Address> {
        let receivers = self.design.processes.iter().map(|process| process.receiver);
        let spans = self.design.constants.iter().chain(&self.design.tables);
        let images = self.images.iter().map(|image| image.span.start);
        let starts = spans.map(|span| span.start);
        images.chain(receivers).chain(starts).chain(self.design.landmarks()).collect()
    }

    pub fn has_bitcode(&self, image: usize) -> bool {
        self.units.iter().any(|unit| unit.image == image)
    }
}

/// The executable or one shared library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub path: String,
    pub span: Span,
    pub build_id: Vec<u8>,
    pub read_only: Vec<Span>,
    pub code: Vec<Span>,
    /// The variables that take no room in the file.
    pub zeroed: Option<Span>,
}

/// One translation unit that `tweto-cxx` compiled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// Index into [`Snapshot::images`].
    pub image: usize,
    pub bitcode: Span,
    /// The XXH3 hash of the bitcode when it was compiled.
    pub hash: u64,
    /// The native address of each function of the bitcode, then of each variable. A thread-local
    /// has the address of a function that locates it, and [`Unit::NO_ADDRESS`] marks a gap. A
    /// function that is only called may have the address of a PLT entry.
    pub symbols: Span,
    /// Pairs of words: the address of a body that this unit defines, and its index in `symbols`.
    pub definitions: Span,
    /// See [`symbols`](crate::symbols).
    pub fingerprints: Option<Address>,
}

impl Unit {
    pub const NO_ADDRESS: Address = Address(u64::MAX);
}

/// What the bridge knows about the elaborated design.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Design {
    pub processes: Vec<Process>,
    /// Memory that keeps its value for as long as its owner lives.
    pub constants: Vec<Span>,
    /// Whole arrays of pointers. An access that starts in one stays in it.
    pub tables: Vec<Span>,
    /// Memory that is expected to change, and so is not worth watching.
    pub changing: Vec<Span>,
    pub helpers: Vec<Helper>,
    /// How many extensions every payload has room for, at least.
    pub extension_count: u64,
    /// Gives a deferred payload its real extension array: `adopt(side, payload)`.
    pub adopt_payload: Address,
    /// Absent if the scheduler stays the kernel's own.
    pub scheduler: Option<Scheduler>,
}

impl Design {
    /// The functions and variables to which the bridge gives a meaning, in a fixed order.
    pub fn landmarks(&self) -> Vec<Address> {
        let mut all: Vec<_> = self.helpers.iter().flat_map(|it| [it.real, it.body]).collect();
        all.push(self.adopt_payload);
        if let Some(it) = &self.scheduler {
            let Fanout { run_agenda, before_other_code, before_output, careful } = &it.fanout;
            all.extend([it.run_methods, it.update_channels, it.cycle]);
            all.extend([run_agenda, before_other_code, before_output]);
            all.extend(it.wait_horizon.iter().chain(&it.entrances).chain(careful));
        }
        all
    }

    /// The helper that always stands in for the function at `real`, if there is one.
    pub fn body_of(&self, real: Address) -> Option<Address> {
        let stands_in = |helper: &&Helper| helper.real == real && helper.role.is_equivalent();
        self.helpers.iter().find(stands_in).map(|helper| helper.body)
    }

    pub fn role_of(&self, body: Address) -> Option<Role> {
        self.helpers.iter().find(|helper| helper.body == body).map(|helper| helper.role)
    }

    pub fn is_scheduler_code(&self, body: Address) -> bool {
        self.role_of(body) == Some(Role::Scheduler)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scheduler {
    /// Two names for one word, which must be zero whenever other than specialised code runs.
    pub wait_horizon: [Address; 2],
    /// Runs a batch of methods. Its one warm call takes an entry's address, and its receiver.
    pub run_methods: Address,
    /// Updates a list of channels, given the first.
    pub update_channels: Address,
    /// Simulates up to a deadline.
    pub cycle: Address,
    /// What the cycle calls to reach each of the other loops, by [`Phase`].
    pub entrances: [Address; 3],
    pub channels: Vec<Address>,
    pub fanout: Fanout,
}

/// The scheduler's lists of the methods that each event wakes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fanout {
    /// As [`Scheduler::run_methods`]. Wake lists are made only if this loop is specialised.
    pub run_agenda: Address,
    /// If wake lists are made, specialised code must call this before any native function.
    pub before_other_code: Address,
    /// Takes its place before a library's function of output, and is told where that writes.
    pub before_output: Address,
    /// The exceptions, which see to it themselves.
    pub careful: Vec<Address>,
}

/// One of the scheduler's loops over the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Methods,
    Updates,
    Agenda,
    Cycle,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    pub name: String,
    pub kind: ProcessKind,
    pub entry: Address,
    /// The one argument of `entry`.
    pub receiver: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProcessKind {
    Method,
    Thread,
    CThread,
}

/// A body, with bitcode, for a function of the SystemC library.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Helper {
    pub real: Address,
    pub body: Address,
    pub role: Role,
}

/// How a helper relates to the real function.
///
/// The `Deferred` bodies work on a payload that has no extension array yet. They take one more
/// argument in front, the side array: a word that is non-zero while the payload is alive, then
/// [`Design::extension_count`] extensions. They never let either address escape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// Can stand in for the real function anywhere.
    Equivalent,
    DeferredConstructor,
    DeferredDestructor,
    /// Valid only for a second argument below [`Design::extension_count`].
    DeferredAccessor,
    /// As `Equivalent`. All that it reads is expected to change, and it may switch threads.
    Scheduler,
    /// Part of the scheduler that gains nothing from a copy, and is simply called.
    Native,
    /// As `Equivalent`, but so common in cold code that it is used only where a run was observed.
    /// It gets a copy for each first argument.
    WhereHot,
    /// As `WhereHot`, for the calls that no pass has found a better way to make.
    LastResort,
}

impl Role {
    pub fn is_equivalent(self) -> bool {
        matches!(self, Role::Equivalent | Role::Scheduler) || self.needs_heat()
    }

    pub fn needs_heat(self) -> bool {
        matches!(self, Role::WhereHot | Role::LastResort)
    }

    pub fn is_deferred(self) -> bool {
        !self.is_equivalent() && self != Role::Native
    }
}
