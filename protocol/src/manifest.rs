//! What the optimiser returns beside the shared object.
//!
//! A manifest holds no address. It says how to find each object that the code names, and what must
//! be true of those objects, so that any later run can bind the code or refuse it.

use crate::observation::Near;
use crate::report::Site;
use crate::snapshot::{Image, Phase};
use crate::symbols::Name;
use crate::{Address, Span};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A symbol made of the name of a slot, this and a number stands for that many bytes past the slot.
pub const OFFSET_MARK: &str = ".plus.";

/// `fn(watch: usize, gate: &mut Gate) -> bool`: whether the words of a watch hold their values.
pub const CHECK_SYMBOL: &str = "tweto.check";
/// `fn(address: u64, size: u64) -> bool`: whether a store would touch any watched word.
pub const OVERLAPS_SYMBOL: &str = "tweto.overlaps";
/// [`FILTER_SIZE`] bytes. If the one at `address / 8 % FILTER_SIZE` is zero, a store of up to eight
/// bytes at `address` touches no watched word.
pub const FILTER_SYMBOL: &str = "tweto.filter";
pub const FILTER_SIZE: u64 = 1 << 15;

/// The state of one way into watched code.
#[repr(C)]
#[derive(Default)]
pub struct Gate {
    /// The code passes the gate this many times before it asks for another check.
    pub skip: u64,
    /// Loop iterations in watched code since the last check.
    pub work: u64,
    /// The plugin's own: the last `skip` that it set.
    pub patience: u64,
    /// Instructions that the loop was observed to run for each pass of the gate, or zero.
    pub pass_size: u64,
}

/// The defaults let a program use an optimiser that explains less.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub layout: Layout,
    /// One for each process of the snapshot, in the same order.
    #[serde(with = "crate::repeats")]
    pub processes: Vec<Outcome>,
    /// The [`Observation::work`](crate::observation::Observation::work) that guided the code.
    pub guided_by: Option<u64>,
    /// Its threads have continuations and no entries, so it serves until better code is made.
    pub is_interim: bool,
    /// What the code's own counters stand for, in their order.
    pub counters: Vec<Counted>,
    /// The symbol of each loop of the scheduler that was specialised.
    pub phases: Vec<(Phase, String)>,
    pub sites: Vec<Site>,
    /// Direct calls to the user's code that has no bitcode, and each process's indices into them.
    pub native_calls: Vec<Site>,
    #[serde(with = "crate::repeats")]
    pub native_calls_of: Vec<Vec<usize>>,
    /// What to do about a native process, by its reason.
    pub remedies: BTreeMap<String, String>,
    pub call_graph: CallGraph,
    /// An upper bound on the stack that specialised code uses beyond what native code would.
    pub stack_growth: u64,
    /// Faults that cost some speed, for the user to see.
    pub warnings: Vec<String>,
    pub peak_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    /// `sites` are indices into [`Manifest::sites`].
    Specialised {
        symbol: String,
        sites: Vec<usize>,
    },
    Native {
        reason: String,
    },
}

/// Some counters of specialised code, by the unit and the counter of the native code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Counted {
    /// With how many follow one another.
    Blocks(usize, u32, u32),
    Site(usize, u32),
    /// The calls of a site that go directly to this target, and to this receiver if it is known.
    Arm(usize, u32, Near, Option<Near>),
}

impl Counted {
    pub fn words(self) -> u32 {
        match self {
            Counted::Blocks(_, _, length) => length,
            Counted::Site(..) => crate::probes::SITE_WORDS,
            Counted::Arm(..) => 1,
        }
    }
}

/// How each process reaches its call sites, from which the plugin works out their routes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallGraph {
    /// For each process, the clone that it starts in.
    pub entries: Vec<Option<usize>>,
    /// The calls that each clone makes.
    pub clones: Vec<Vec<Call>>,
    /// Sets of objects. Each object is the index in `Design::constants` of its vptr.
    pub receivers: Vec<Vec<usize>>,
}

/// A step into another clone, or without a `callee`, the site itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The site's [`Site::mark`], unless the call has no site.
    pub mark: Option<u32>,
    /// An index into [`CallGraph::receivers`].
    pub receivers: usize,
    pub callee: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    /// Each depends only on those before it, and all must be distinct.
    pub objects: Vec<Binding>,
    /// The undefined symbols of the shared object that stand for live addresses.
    pub slots: Vec<(String, Datum)>,
    /// The entry of each process.
    #[serde(with = "crate::repeats")]
    pub processes: Vec<Datum>,
    /// The index and the receiver of each process whose code takes that for granted.
    pub receivers: Vec<(usize, Datum)>,
    /// The entry of each kind of spawned process that was specialised, and its symbol.
    pub spawned: Vec<(Datum, String)>,
    /// See [`Design::landmarks`](crate::snapshot::Design::landmarks).
    pub landmarks: Vec<Datum>,
    pub sources: Vec<SourceFunction>,
    /// Folded with no check at run time.
    pub constants: Vec<Fact>,
    /// Those of `constants` that are constant only because the bridge lists them, by index.
    pub listed: Vec<usize>,
    /// The start and the size of each table whose extent was relied on.
    pub tables: Vec<(Place, u64)>,
    /// The start and the size of memory that the code takes to be part of an object, though the
    /// object may be smaller in this run. No other object may lie there.
    pub claims: Vec<(Place, u64)>,
    /// The same for watched code alone, which must not be entered if another object lies there.
    pub watched_claims: Vec<(Place, u64)>,
    pub watches: Vec<Watch>,
    pub transfers: Vec<Transfer<Datum>>,
}

/// A function of the program whose bitcode went into the code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFunction {
    pub place: Place,
    pub reliance: Reliance,
}

/// Parts of a [`Fingerprint`](crate::symbols::Fingerprint).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reliance {
    /// The function is only called.
    Signature(u64),
    /// `symbols` says what each one that it mentions was taken to be.
    Body { body: u64, lines: u64, symbols: Vec<(Name, Datum)> },
}

/// A continuation, and what must hold for a thread to enter it: see [`transfers`](crate::transfers).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transfer<A> {
    pub flag: A,
    pub symbol: String,
    /// The index of a steady word, the address that it must be, and any vptr that must be there.
    pub fixed: Vec<(usize, A, Option<A>)>,
    /// Indices into [`Manifest::sites`].
    pub sites: Vec<usize>,
}

impl<A: Copy> Transfer<A> {
    /// The same, with each address in another form.
    pub fn convert<B, E>(&self, mut to: impl FnMut(A) -> Result<B, E>) -> Result<Transfer<B>, E> {
        let flag = to(self.flag)?;
        let fixed = self.fixed.iter();
        let fixed =
            fixed.map(|&(at, it, class)| Ok((at, to(it)?, class.map(&mut to).transpose()?)));
        let fixed = fixed.collect::<Result<_, E>>()?;
        Ok(Transfer { flag, fixed, symbol: self.symbol.clone(), sites: self.sites.clone() })
    }
}

/// Why a thread has no entry in code that was made while it ran.
pub const ALREADY_RUNNING: &str = "it reached no loop at which it could switch over";

/// The pointer that `Origin` gives points this many bytes into the object.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Binding(pub Origin, pub i64, pub ObjectKind);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Origin {
    Fixed(Root),
    PointerAt(Place),
}

/// An address that can be found without following a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Root {
    /// An index into `Snapshot::roots`, and a distance from there.
    Listed(usize, i64),
    Named(Name),
}

/// The first three are pieces of an image, which may move apart when it is built again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObjectKind {
    Code,
    Constants,
    Variables,
    Image,
    Other,
}

impl ObjectKind {
    pub fn of(extent: Span, images: &[Image]) -> ObjectKind {
        let lies_in = |spans: &[Span]| spans.iter().any(|span| span.contains(extent.start));
        match images.iter().find(|image| image.span.contains(extent.start)) {
            None => ObjectKind::Other,
            Some(image) if image.span == extent => ObjectKind::Image,
            Some(image) if !lies_in(&image.read_only) => ObjectKind::Variables,
            Some(image) if lies_in(&image.code) => ObjectKind::Code,
            Some(_) => ObjectKind::Constants,
        }
    }

    pub fn is_piece(self) -> bool {
        !matches!(self, ObjectKind::Image | ObjectKind::Other)
    }

    /// What the code may assume of an object's address. A pointer to a member function tells by its
    /// lowest bit whether it is virtual.
    pub fn alignment(self) -> u64 {
        match self {
            ObjectKind::Constants => 1,
            ObjectKind::Code => 2,
            ObjectKind::Variables | ObjectKind::Image | ObjectKind::Other => 8,
        }
    }

    /// The address from which offsets in an object count.
    pub fn base(self, extent: Span) -> Address {
        Address(extent.start.0 / self.alignment() * self.alignment())
    }
}

/// An index into [`Layout::objects`], and an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place(pub usize, pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Datum {
    Number(u64),
    Address(Place),
}

/// The integer of this many bytes at a place has this value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fact(pub Place, pub u8, pub Datum);

/// The words that the watched code of one function takes as constant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub function: String,
    /// Indices of the processes that run it.
    pub processes: Vec<usize>,
    pub words: Vec<Fact>,
}
