//! Lists the memory that elaboration has settled.
//!
//! Modules, ports, exports and primitive channels cannot be created once simulation starts, so
//! their vptrs hold while they live. `runtime/sockets.h` names the other fields, and each `Shape`
//! in `runtime/kernel.h` says when one is constant.

use crate::ffi::{Kernel, Shape};
use crate::text;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::{Address, Span, rtti};

const WORD: u64 = 8;
const MEMBER_POINTER: u64 = 16;
/// The elements of a longer `sc_vector` are too many to be worth listing.
const MOST_ELEMENTS: u64 = 1024;
/// How the mangled names of SystemC's own classes start.
const LIBRARY: [&[u8]; 3] = [b"N7sc_core", b"N3tlm", b"N9tlm_utils"];

/// What to look at in every object of one class, by offset.
struct Layout {
    vptrs: Vec<i64>,
    fields: Vec<(i64, Shape)>,
}

pub(crate) struct Constants<'m> {
    memory: &'m dyn Memory,
    fields: Vec<(String, u64, Shape)>,
    /// By vptr.
    layouts: FxHashMap<Address, Rc<Layout>>,
    /// The blocks and regions that hold modules.
    modules: FxHashSet<Span>,
    /// By its first element, each `sc_vector` that is yet to be added.
    vectors: FxHashMap<Address, Address>,
    pub spans: Vec<Span>,
    pub tables: Vec<Span>,
    pub bindings: usize,
}

impl<'m> Constants<'m> {
    pub fn new(kernel: &Kernel, memory: &'m dyn Memory) -> Self {
        let fields = (0..).map(|index| kernel.field(index));
        let fields = fields.map_while(|f| Some((text(f.prefix)?, f.offset, f.shape))).collect();
        let (layouts, modules, vectors, spans, tables) = Default::default();
        Constants { memory, fields, layouts, modules, vectors, spans, tables, bindings: 0 }
    }

    /// Adds a complete object whose class never changes.
    pub fn add_object(&mut self, whole: Address) {
        let layout = self.layout(whole);
        self.spans.extend(layout.vptrs.iter().map(|&at| Span::new(whole.offset(at), WORD)));
        let mut callbacks_set = Vec::new();
        for &(offset, shape) in &layout.fields {
            self.add_field(whole.offset(offset), shape, &mut callbacks_set);
        }
    }

    pub fn note_module(&mut self, whole: Address) {
        self.modules.extend(self.memory.object(whole));
    }

    /// Adds an object of a class that can be created while simulation runs, unless it has a heap
    /// block to itself, which another could take over. Its parent module must have been noted.
    pub fn add_if_member(&mut self, whole: Address) {
        if self.memory.object(whole).is_some_and(|block| self.modules.contains(&block)) {
            self.add_object(whole);
        }
    }

    /// An `sc_vector` of plain objects could be destroyed, and made again in its place. So it is
    /// added only when its first element proves to be of a class that cannot be created again.
    pub fn note_vector(&mut self, whole: Address) {
        let layout = self.layout(whole);
        let fields = layout.fields.iter().filter(|field| matches!(field.1, Shape::Elements));
        for &(offset, _) in fields {
            let elements = self.elements(whole.offset(offset));
            if elements.size() <= MOST_ELEMENTS * WORD {
                self.vectors.insert(self.word(elements.start), whole);
            }
        }
    }

    /// Takes a module, a port, an export or a channel.
    pub fn add_vector_that_starts_with(&mut self, element: Address) {
        if let Some(vector) = self.vectors.remove(&element) {
            self.add_if_member(vector);
        }
    }

    fn add_field(&mut self, field: Address, shape: Shape, callbacks_set: &mut Vec<bool>) {
        let is_set = !self.word(field).is_null();
        match shape {
            Shape::Pointer => self.add_if(true, field, WORD),
            Shape::Flag => self.add_if(true, field, 1),
            Shape::BoundPointer => self.add_if(is_set, field, WORD),
            Shape::Capacity => self.add_if(true, field, 4),
            Shape::Interfaces | Shape::Elements => {
                let elements = self.elements(field);
                if matches!(shape, Shape::Interfaces) {
                    self.bindings += (elements.size() / WORD) as usize;
                }
                self.spans.extend([Span::new(field, 2 * WORD), elements]);
                self.tables.push(elements);
            }
            Shape::Table => self.tables.push(self.elements(field)),
            Shape::Binders => {
                let elements = self.elements(field);
                for element in (elements.start.0..elements.end.0).step_by(WORD as usize) {
                    self.add_object(self.word(Address(element)));
                }
            }
            Shape::Member => self.add_object(field),
            Shape::Callback => {
                callbacks_set.push(is_set);
                self.add_if(is_set, field, MEMBER_POINTER);
            }
            Shape::Owner => self.add_if(callbacks_set.drain(..).any(|set| set), field, WORD),
            Shape::UncheckedOwner => self.add_if(callbacks_set.drain(..).all(|s| s), field, WORD),
            Shape::Functor => {
                let (module, cell) = (self.word(field + 2 * WORD), self.word(field + 3 * WORD));
                let is_valid = is_set && !module.is_null() && !cell.is_null();
                self.add_if(is_valid, field, 4 * WORD);
                self.add_if(is_valid, cell, MEMBER_POINTER);
            }
            _ => unreachable!("the runtime has no other shape"),
        }
    }

    fn add_if(&mut self, condition: bool, start: Address, size: u64) {
        if condition {
            self.spans.push(Span::new(start, size));
        }
    }

    fn word(&self, address: Address) -> Address {
        self.memory.pointer(address).unwrap_or(Address::NULL)
    }

    /// The elements of the `std::vector` at `vector`.
    fn elements(&self, vector: Address) -> Span {
        let start = self.word(vector);
        Span { start, end: self.word(vector + WORD).max(start) }
    }

    fn layout(&mut self, whole: Address) -> Rc<Layout> {
        let vptr = self.word(whole);
        let discover = || {
            let bases = rtti::bases(self.memory, whole);
            let mut vptrs: Vec<_> = bases.iter().filter(|b| b.has_vptr).map(|b| b.offset).collect();
            vptrs.sort_unstable();
            vptrs.dedup();
            let fields = bases.iter().flat_map(|base| {
                let own = self.fields.iter().filter(|f| base.is_instance_of(&f.0));
                own.map(|&(_, offset, shape)| (base.offset + offset as i64, shape))
            });
            let is_library = |b: &rtti::Base| LIBRARY.iter().any(|n| b.name.starts_with(n));
            let is_subclassed = !bases.first().is_some_and(is_library);
            let is_protected =
                |shape| matches!(shape, Shape::BoundPointer | Shape::Capacity | Shape::Elements);
            let fields = fields.filter(|f| !(is_subclassed && is_protected(f.1)));
            Rc::new(Layout { vptrs, fields: fields.collect() })
        };
        self.layouts.entry(vptr).or_insert_with(discover).clone()
    }
}
