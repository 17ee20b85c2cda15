//! Finds the bitcode for a native address. A unit is parsed when one of its functions is needed.

use crate::llvm::{Function, Module, Value};
use crate::policy::reason::Reason;
use crate::world::World;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;
use tweto_bridge::library;
use tweto_protocol::Address;
use tweto_protocol::snapshot::{Memory, Unit};
use tweto_protocol::symbols::{Fingerprint, Name, ProgramSymbols, UnitSymbols};
use tweto_protocol::transfers::Sighting;

/// A parsed translation unit.
pub(crate) struct Source {
    /// Its index in the snapshot.
    pub unit: usize,
    /// Its functions, then its variables.
    symbols: Vec<Value>,
    resolved: HashMap<Value, (Name, Address)>,
}

impl Source {
    pub fn address(&self, symbol: Value) -> Option<Address> {
        self.resolve(symbol).map(|(_, address)| address)
    }

    pub fn resolve(&self, symbol: Value) -> Option<(Name, Address)> {
        self.resolved.get(&symbol).copied().filter(|&(_, address)| address != Unit::NO_ADDRESS)
    }
}

/// What the code has taken from a function of the program.
pub(crate) struct Taken {
    pub fingerprint: Fingerprint,
    /// Those that its body mentions. Absent if only its signature was taken.
    pub symbols: Option<Vec<(Name, Address)>>,
}

pub(crate) struct Units<'w> {
    world: &'w World<'w>,
    pub program: ProgramSymbols,
    pub taken: BTreeMap<Address, Taken>,
    /// The unit, and the index among its symbols.
    definitions: HashMap<Address, (usize, usize)>,
    sources: HashMap<usize, Option<Rc<Source>>>,
    /// Each goes by the address of its point's flag.
    continuations: HashMap<Address, (Rc<Source>, Function)>,
    pub warnings: Vec<String>,
}

impl<'w> Units<'w> {
    pub fn new(world: &'w World<'w>) -> Self {
        let program = ProgramSymbols::read(world.snapshot, world.memory);
        let mut definitions = HashMap::new();
        program.bodies().for_each(|(body, place)| _ = definitions.entry(body).or_insert(place));
        let (taken, sources, continuations, warnings) = Default::default();
        Units { world, program, taken, definitions, sources, continuations, warnings }
    }

    /// Records that the code depends on the function at `address`: see [`Taken`]. Code that has
    /// continuations serves only its own build, so those need no record.
    pub fn take(&mut self, address: Address, symbols: Option<Vec<(Name, Address)>>) {
        let Some(&(unit, index)) = self.definitions.get(&address) else { return };
        if symbols.is_some() || !self.taken.contains_key(&address) {
            let fingerprint = self.world.snapshot.units[unit].fingerprint(index, self.world.memory);
            self.taken.insert(address, Taken { fingerprint, symbols });
        }
    }

    /// Gives the flag of a transfer point a definition: the rest of its function, from there.
    pub fn define_continuation(&mut self, point: &Sighting) -> Option<()> {
        if !self.is_continuation(point.flag) {
            let source = self.source(point.unit)?;
            let named = *source.symbols.get(point.place.function())?;
            // After link-time optimisation, the point may be in a copy whose record was dropped.
            self.program.0[point.unit].bodies.iter().find(|it| it.1 == point.place.function())?;
            let function =
                named.as_function().filter(|f| f.materialize() && !f.is_declaration())?;
            let continuation = function.continue_at(point.place.block())?;
            self.continuations.insert(point.flag, (source, continuation));
        }
        Some(())
    }

    /// The functions of `source` whose native code the linker kept. Their bodies may not be read yet.
    pub fn bodies(&self, source: &Source) -> Vec<(Address, Function)> {
        let located =
            |&(body, index): &(_, usize)| Some((body, source.symbols.get(index)?.as_function()?));
        self.program.0[source.unit].bodies.iter().filter_map(located).collect()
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
            let source =
                parse(self.world.memory, unit, &self.program.0[number], number).map(Rc::new);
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

fn parse(memory: &dyn Memory, unit: &Unit, own: &UnitSymbols, number: usize) -> Option<Source> {
    let bitcode = memory.bytes(unit.bitcode)?;
    let is_intact = xxhash_rust::xxh3::xxh3_64(&bitcode) == unit.hash;
    let module = is_intact.then(|| Module::load_lazily(&bitcode))??;
    let symbols: Vec<_> =
        module.functions().map(Function::value).chain(module.variables()).collect();
    let resolved = own.names.iter().copied().zip(own.addresses.iter().copied());
    (resolved.len() >= symbols.len()).then(|| Source {
        unit: number,
        resolved: symbols.iter().copied().zip(resolved).collect(),
        symbols,
    })
}
