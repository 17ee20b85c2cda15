//! Finds the bitcode for a native address. A unit is parsed when one of its functions is needed.

use crate::llvm::{Function, Module, Value};
use crate::policy::reason::Reason;
use crate::world::World;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use tweto_bridge::library;
use tweto_protocol::snapshot::{Memory, Unit};
use tweto_protocol::transfers::Sighting;
use tweto_protocol::{Address, Span};

/// A parsed translation unit.
pub(crate) struct Source {
    /// Its index in the snapshot.
    pub unit: usize,
    /// Its functions, then its variables.
    symbols: Vec<Value>,
    addresses: HashMap<Value, Address>,
}

impl Source {
    pub fn address(&self, symbol: Value) -> Option<Address> {
        self.addresses.get(&symbol).copied().filter(|&address| address != Unit::NO_ADDRESS)
    }
}

pub(crate) struct Units<'w> {
    world: &'w World<'w>,
    /// The unit, and the index among its symbols.
    definitions: HashMap<Address, (usize, usize)>,
    sources: HashMap<usize, Option<Rc<Source>>>,
    /// Each goes by the address of its point's flag.
    continuations: HashMap<Address, (Rc<Source>, Function)>,
    pub warnings: Vec<String>,
}

impl<'w> Units<'w> {
    pub fn new(world: &'w World<'w>) -> Self {
        let mut definitions = HashMap::new();
        for (number, unit) in world.snapshot.units.iter().enumerate() {
            for pair in words(world.memory, unit.definitions).chunks_exact(2) {
                // Functions that the linker found identical share an address, and any will do.
                definitions.entry(pair[0]).or_insert((number, pair[1].0 as usize));
            }
        }
        let (sources, continuations, warnings) = Default::default();
        Units { world, definitions, sources, continuations, warnings }
    }

    /// Gives the flag of a transfer point a definition: the rest of its function, from there.
    pub fn define_continuation(&mut self, point: &Sighting) -> Option<()> {
        if !self.is_continuation(point.flag) {
            let source = self.source(point.unit)?;
            let named = *source.symbols.get(point.place.function())?;
            // After link-time optimisation, the point may be in a copy whose record was dropped.
            let definitions =
                words(self.world.memory, self.world.snapshot.units[point.unit].definitions);
            let mut indices = definitions.iter().skip(1).step_by(2);
            indices.find(|index| index.0 as usize == point.place.function())?;
            let function =
                named.as_function().filter(|f| f.materialize() && !f.is_declaration())?;
            let continuation = function.continue_at(point.place.block())?;
            self.continuations.insert(point.flag, (source, continuation));
        }
        Some(())
    }

    pub fn is_continuation(&self, address: Address) -> bool {
        self.continuations.contains_key(&address)
    }

    /// The function whose native code starts at `address`, with its body.
    pub fn definition(&mut self, address: Address) -> Result<(Rc<Source>, Function), Reason> {
        if let Some(continuation) = self.continuations.get(&address) {
            return Ok(continuation.clone());
        }
        let Some(&(unit, index)) = self.definitions.get(&address) else {
            let path = self.world.image(address).map_or("memory", |image| &image.path);
            let name = Path::new(path).file_name().unwrap_or_default();
            return Err(Reason::NoBitcode(name.to_string_lossy().into_owned()));
        };
        let source = self.source(unit).ok_or(Reason::DamagedBitcode)?;
        let function = source.symbols.get(index).and_then(|symbol| symbol.as_function());
        let function = function.filter(|f| f.materialize() && !f.is_declaration());
        let function = function.ok_or(Reason::DamagedBitcode)?;
        match self.world.snapshot.design.scheduler.is_some() && is_of_the_kernel(function) {
            true => Err(Reason::Kernel),
            false => Ok((source, function)),
        }
    }

    fn source(&mut self, number: usize) -> Option<Rc<Source>> {
        let unit = &self.world.snapshot.units[number];
        let parse = || {
            let source = parse(self.world.memory, unit, number).map(Rc::new);
            let path = &self.world.snapshot.images[unit.image].path;
            let warning =
                format!("{path} has truncated or damaged bitcode, and that code runs natively");
            if source.is_none() && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
            source
        };
        self.sources.entry(number).or_insert_with(parse).clone()
    }
}

/// A kernel that `tweto-cxx` built has bitcode too. It must be reached by calls all the same, since
/// that is how `passes/scheduler/wait_horizon.rs` learns that the scheduler's data may have changed.
fn is_of_the_kernel(function: Function) -> bool {
    function.is_sole_definition() && library::is_in_sc_core(&function.name())
}

fn parse(memory: &dyn Memory, unit: &Unit, number: usize) -> Option<Source> {
    let bitcode = memory.bytes(unit.bitcode)?;
    let is_intact = xxhash_rust::xxh3::xxh3_64(&bitcode) == unit.hash;
    let module = is_intact.then(|| Module::load_lazily(&bitcode))??;
    let symbols: Vec<_> =
        module.functions().map(Function::value).chain(module.variables()).collect();
    let addresses = words(memory, unit.symbols);
    (addresses.len() >= symbols.len()).then(|| Source {
        unit: number,
        addresses: symbols.iter().copied().zip(addresses).collect(),
        symbols,
    })
}

fn words(memory: &dyn Memory, span: Span) -> Vec<Address> {
    let bytes = memory.bytes(span).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|&word| Address(u64::from_le_bytes(word))).collect()
}
