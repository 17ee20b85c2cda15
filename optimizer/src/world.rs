//! The simulation's memory, and how generated code names it.
//!
//! Every address in the IR is a slot, which is an external global, plus an offset. One slot stands
//! for one image or piece of one, heap block or region. That holds for the program's own variables and functions
//! too: the address is the identity, and nothing is linked by name. `aliasing.rs` says when LLVM
//! may take two slots to be distinct.

use crate::llvm::{Module, Opcode, Type, Value};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use tweto_protocol::Spans;
use tweto_protocol::manifest::ObjectKind;
use tweto_protocol::snapshot::{Image, Memory, Snapshot};
use tweto_protocol::{Address, Span};

pub(crate) const SLOT_PREFIX: &str = "object.";
/// Ends the name of a doubtful slot.
pub(crate) const DOUBTFUL: &str = ".doubtful";

/// Below this, an integer that is not the address of code is taken to be a number.
const LOWEST_ADDRESS_IN_AN_INTEGER: u64 = 1 << 40;

/// No memory can be mapped here.
const IMAGINED: Address = Address(1 << 62);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(usize);

/// A concrete value. An address remembers the object that it was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Word {
    pub bits: u64,
    pub object: Option<ObjectId>,
    /// The object is only where the value happens to point: see `aliasing.rs`.
    pub is_doubtful: bool,
}

impl Word {
    pub fn number(bits: u64) -> Word {
        Word { bits, object: None, is_doubtful: false }
    }

    pub fn trusted(self) -> Word {
        Word { is_doubtful: false, ..self }
    }

    pub fn address(self) -> Address {
        Address(self.bits)
    }

    pub fn offset(self, bytes: i64) -> Word {
        Word { bits: self.bits.wrapping_add_signed(bytes), ..self }
    }
}

#[derive(Default)]
struct Objects {
    spans: Vec<(Span, ObjectKind)>,
    by_start: BTreeMap<Address, ObjectId>,
    unmapped_pages: HashSet<u64>,
    /// By the word for the base of the object.
    slots: HashMap<Word, Value>,
    by_slot: HashMap<Value, Word>,
    /// What [`World::imagine`] has made, by address.
    imagined: HashMap<Address, Word>,
}

impl Objects {
    fn at(&self, address: Address) -> Option<ObjectId> {
        let (_, &id) = self.by_start.range(..=address).next_back()?;
        self.spans[id.0].0.contains(address).then_some(id)
    }

    fn add(&mut self, span: Span, images: &[Image]) -> ObjectId {
        let id = ObjectId(self.spans.len());
        self.spans.push((span, ObjectKind::of(span, images)));
        self.by_start.insert(span.start, id);
        id
    }
}

/// What has been read, from which `layout` tells a later run what to check.
#[derive(Clone, Default)]
pub(crate) struct Log {
    pub constants: Vec<(Span, Word)>,
    pub tables: BTreeSet<Span>,
    pub pointers: HashMap<Address, Word>,
    /// For each object, a span around the doubtful addresses that were taken to lie in it.
    pub claims: BTreeMap<ObjectId, Span>,
    /// The objects in which a constant or a guessed receiver has landed by chance. Any other doubtful address comes from
    /// a watched word, and so exists only once watched code has been entered.
    pub strayed_into: BTreeSet<ObjectId>,
}

pub(crate) struct World<'s> {
    pub snapshot: &'s Snapshot,
    pub memory: &'s dyn Memory,
    pub module: Module,
    /// Passes do all that is sound, whatever the profit.
    pub is_stress_test: bool,
    pub translates_all: bool,
    read_only: Spans,
    /// The bridge's constants, and those that the optimiser's knowledge of the library adds.
    constants: RefCell<Spans>,
    /// Constants that specialised code was seen to write.
    retracted: Spans,
    tables: HashMap<Address, Span>,
    objects: RefCell<Objects>,
    pub log: RefCell<Log>,
}

impl<'s> World<'s> {
    pub fn new(
        snapshot: &'s Snapshot,
        memory: &'s dyn Memory,
        module: Module,
        retracted: Spans,
    ) -> Self {
        World {
            snapshot,
            memory,
            module,
            is_stress_test: false,
            translates_all: false,
            read_only: snapshot.images.iter().flat_map(|i| i.read_only.iter().copied()).collect(),
            constants: RefCell::new(snapshot.design.constants.iter().copied().collect()),
            retracted,
            tables: snapshot.design.tables.iter().map(|&table| (table.start, table)).collect(),
            objects: RefCell::default(),
            log: RefCell::default(),
        }
    }

    pub fn is_constant(&self, span: Span) -> bool {
        self.read_only.covers(span)
            || self.constants.borrow().covers(span) && !self.retracted.overlaps(span)
    }

    pub fn is_read_only(&self, address: Address) -> bool {
        self.read_only.covers(Span::new(address, 1))
    }

    /// Whether a store to `span` contradicts what is taken as constant.
    pub fn is_contradicted_by(&self, span: Span) -> bool {
        self.constants.borrow().overlaps(span) && !self.retracted.covers(span)
    }

    /// Whether `span` is worth watching: it is not expected to be `written`, nor was it seen to be.
    pub fn is_still(&self, span: Span, written: &Spans) -> bool {
        !written.overlaps(span) && !self.memory.has_changed(span)
    }

    pub fn add_constant(&self, span: Span) {
        self.constants.borrow_mut().insert(span);
    }

    pub fn table_at(&self, start: Word) -> Option<Span> {
        self.tables.get(&start.address()).copied()
    }

    pub fn image(&self, address: Address) -> Option<&'s Image> {
        self.snapshot.images.iter().find(|image| image.span.contains(address))
    }

    pub fn is_code(&self, address: Address) -> bool {
        self.image(address).is_some_and(|image| image.code.iter().any(|c| c.contains(address)))
    }

    /// The extent of the object that `word` was derived from.
    pub fn extent(&self, word: Word) -> Option<Span> {
        word.object.map(|ObjectId(index)| self.objects.borrow().spans[index].0)
    }

    pub fn kind(&self, word: Word) -> Option<ObjectKind> {
        word.object.map(|ObjectId(index)| self.objects.borrow().spans[index].1)
    }

    pub fn pointer(&self, address: Address) -> Word {
        self.in_object(address, self.locate(address))
    }

    /// A piece of code is doubtful however it was reached, so that a function has just one word.
    fn in_object(&self, address: Address, object: Option<ObjectId>) -> Word {
        let word = Word { bits: address.0, object, is_doubtful: false };
        Word { is_doubtful: self.kind(word) == Some(ObjectKind::Code), ..word }
    }

    /// An object with these `pointers` in it, which stands for one that does not exist yet. It is
    /// not constant, so nothing but a guess can read it.
    pub fn imagine(&self, pointers: &[Address]) -> Word {
        let words: Vec<_> = pointers.iter().map(|&address| self.pointer(address)).collect();
        let objects = &mut *self.objects.borrow_mut();
        let start = IMAGINED + 8 * objects.imagined.len() as u64;
        objects.imagined.extend((0..).map(|index| start + 8 * index).zip(words));
        objects.spans.push((Span::new(start, 8 * pointers.len() as u64), ObjectKind::Other));
        Word { bits: start.0, object: Some(ObjectId(objects.spans.len() - 1)), is_doubtful: false }
    }

    /// `word`, as a value that the program might have computed in any way. A library's code is
    /// never accessed as memory, so its addresses need no doubt.
    pub fn doubted(&self, word: Word) -> Word {
        let is_exempt = |kind: ObjectKind| !kind.is_piece() && self.is_code(word.address());
        Word { is_doubtful: self.kind(word).is_some_and(|kind| !is_exempt(kind)), ..word }
    }

    /// As [`World::doubted`], for use outside watched code too.
    pub fn doubted_everywhere(&self, word: Word) -> Word {
        self.log.borrow_mut().strayed_into.extend(word.object);
        self.doubted(word)
    }

    pub fn is_real(&self, word: Word) -> bool {
        word.address() < IMAGINED
    }

    /// Whether `word` points to a global, or to a local of the function that started simulation.
    pub fn is_never_freed(&self, word: Word) -> bool {
        self.image(word.address()).is_some()
            || self.snapshot.stack.is_some_and(|stack| stack.contains(word.address()))
    }

    /// Whether the `size` bytes at `word` lie in its object. For a doubtful word that is so only by
    /// chance, and a later run must check that no other object has taken their place.
    pub fn claim(&self, word: Word, size: u64) -> bool {
        let span = Span::new(word.address(), size);
        let is_inside = self.extent(word).is_some_and(|extent| extent.covers(span));
        if let Some(object) = word.object.filter(|_| is_inside && word.is_doubtful) {
            let claims = &mut self.log.borrow_mut().claims;
            let old = *claims.get(&object).unwrap_or(&span);
            claims.insert(object, old.hull(span));
        }
        is_inside
    }

    /// Saves a question to the simulation for each of these `addresses`.
    pub fn locate_all(&self, addresses: &[Address]) {
        let objects = &mut *self.objects.borrow_mut();
        for span in self.memory.objects(addresses).into_iter().flatten() {
            objects.at(span.start).unwrap_or_else(|| objects.add(span, &self.snapshot.images));
        }
    }

    /// `address` as a pointer, if something else has already led to its object.
    pub fn known_pointer(&self, address: Address) -> Option<Word> {
        let object = self.objects.borrow().at(address)?;
        Some(self.in_object(address, Some(object)))
    }

    /// The start of each piece of an image that something has led to.
    pub fn pieces(&self) -> Vec<Address> {
        let objects = self.objects.borrow();
        let pieces = objects.spans.iter().filter(|(_, kind)| kind.is_piece());
        pieces.map(|(extent, _)| extent.start).collect()
    }

    fn locate(&self, address: Address) -> Option<ObjectId> {
        let mut objects = self.objects.borrow_mut();
        if let Some(id) = objects.at(address) {
            return Some(id);
        }
        let is_plausible = (4096..1 << 47).contains(&address.0);
        if !is_plausible || objects.unmapped_pages.contains(&(address.0 / 4096)) {
            return None;
        }
        let Some(span) = self.memory.object(address) else {
            objects.unmapped_pages.insert(address.0 / 4096);
            return None;
        };
        Some(objects.add(span, &self.snapshot.images))
    }

    /// The bytes that a scalar of type `ty` occupies at `address`, if they lie in its object.
    pub fn scalar_at(&self, address: Word, ty: Type) -> Option<Span> {
        let bits = ty.scalar_bits().filter(|bits| bits.is_multiple_of(8))?;
        let span = Span::new(address.address(), u64::from(bits / 8));
        self.claim(address, span.size()).then_some(span)
    }

    /// What a load of type `ty` from `span` gives now.
    pub fn read(&self, span: Span, ty: Type) -> Option<Word> {
        if span.start >= IMAGINED {
            let word = self.objects.borrow().imagined.get(&span.start).copied();
            return word.filter(|word| ty.is_pointer() && word.object.is_some());
        }
        let bits = self.memory.integer(span.start, span.size() as usize)?;
        let is_address = ty.is_pointer()
            || ty == Type::int(64)
                && (bits >= LOWEST_ADDRESS_IN_AN_INTEGER || self.is_code(Address(bits)));
        let word = if is_address { self.pointer(Address(bits)) } else { Word::number(bits) };
        if word.object.is_some() {
            self.log.borrow_mut().pointers.insert(span.start, word);
        }
        // A constant such as `table - 0x1000` or the end of a section may land in another object.
        let own_image = self.image(span.start).filter(|_| self.is_read_only(span.start));
        let is_piece = self.kind(word).is_some_and(ObjectKind::is_piece);
        let has_strayed = own_image.is_some_and(|it| is_piece || !it.span.contains(word.address()));
        self.log.borrow_mut().strayed_into.extend(word.object.filter(|_| has_strayed));
        Some(if has_strayed { self.doubted(word) } else { word })
    }

    /// Records that the code is right only where `span` is constant and holds `word`.
    pub fn rely_if_constant(&self, span: Span, word: Word) {
        if self.is_constant(span) {
            self.log.borrow_mut().constants.push((span, word));
        }
    }

    /// The same for bytes that hold no address. A whole image has its build's identity in the key.
    pub fn rely_on_bytes(&self, span: Span) {
        if self.kind(self.pointer(span.start)).is_some_and(ObjectKind::is_piece) {
            for start in (span.start.0..span.end.0).step_by(8).map(Address) {
                let part = Span { start, end: span.end.min(start + 8) };
                let bits = self.memory.integer(start, part.size() as usize);
                bits.into_iter().for_each(|bits| self.rely_if_constant(part, Word::number(bits)));
            }
        }
    }

    /// Forgets what an `attempt` that comes to nothing relied on.
    pub fn tentatively<T>(&self, attempt: impl FnOnce() -> Option<T>) -> Option<T> {
        let length = self.log.borrow().constants.len();
        let result = attempt();
        if result.is_none() {
            self.log.borrow_mut().constants.truncate(length);
        }
        result
    }

    /// The IR for `word` as a value of type `ty`.
    pub fn constant(&self, word: Word, ty: Type) -> Value {
        let Some(id) = word.object else { return ty.constant(word.bits) };
        let objects = &mut *self.objects.borrow_mut();
        let (extent, kind) = objects.spans[id.0];
        let start = Word { bits: kind.base(extent).0, ..word };
        let slot = *objects.slots.entry(start).or_insert_with(|| {
            let name = format!("{SLOT_PREFIX}{}", objects.by_slot.len());
            let slot = match word.is_doubtful {
                true => self.module.add_doubtful_slot(&format!("{name}{DOUBTFUL}")),
                false => self.module.add_external(&name, kind.alignment() as u32),
            };
            objects.by_slot.insert(slot, start);
            slot
        });
        let pointer = slot.constant_offset(word.bits.wrapping_sub(start.bits) as i64);
        if ty.is_pointer() { pointer } else { pointer.constant_address_bits() }
    }

    /// The inverse of [`World::constant`].
    pub fn word(&self, constant: Value) -> Option<Word> {
        if let Some(bits) = constant.as_integer() {
            return Some(Word::number(bits));
        }
        if !constant.is_constant() || constant.ty().scalar_bits() != Some(64) {
            return None;
        }
        match constant.opcode() {
            None => self.objects.borrow().by_slot.get(&constant).copied(),
            Some(Opcode::LLVMPtrToInt | Opcode::LLVMIntToPtr) => self.word(constant.operand(0)),
            Some(Opcode::LLVMGetElementPtr) => {
                let (offset, indices) = constant.split_address(self.module)?;
                Some(self.word(constant.operand(0))?.offset(offset)).filter(|_| indices.is_empty())
            }
            Some(_) => None,
        }
    }

    /// The name and the value of each slot.
    pub fn slots(&self) -> Vec<(String, Word)> {
        let objects = self.objects.borrow();
        objects.slots.iter().map(|(start, slot)| (slot.name(), *start)).collect()
    }
}
