//! Copies a function from a unit's bitcode into the module being built.
//!
//! The copy has no state of its own. Each variable and each function whose address is used becomes
//! the native address, and each call goes to the native code until a pass replaces it.
//! `shim/semantics.cpp` then defines whatever LLVM would take for undefined.

mod edges;
pub(crate) mod getters;
pub(crate) mod marks;
pub(crate) mod observed;
mod portable;
mod probes;
mod symbols;
pub(crate) mod units;

use crate::llvm::{Builder, Function, Machine, Opcode, Type, Value, demangle};
use crate::policy::reason::Reason;
use crate::world::{Word, World};
use observed::{Observed, Tally};
use probes::Probes;
use std::collections::{HashMap, HashSet};
use symbols::Symbols;
use tweto_bridge::library;
use tweto_bridge::origin::{
    DATA_TYPES_FILE, HELPERS_FILE, LIBRARY_FILE, SCHEDULER_FILE, UNKNOWN_FILE,
};
use tweto_protocol::probes::NUMBER;
use tweto_protocol::snapshot::Role;
use tweto_protocol::transfers::WITHDRAWN_SYMBOL;
use tweto_protocol::wire::Guidance;
use tweto_protocol::{Address, Span};
use units::{Source, Units};

/// Metadata on a load that is not worth watching.
pub(crate) const CHANGING: &str = "tweto.changing";
/// Metadata on the test of whether a ring of temporaries has been made. It holds the ring.
pub(crate) const RING_GUARD: &str = "tweto.ring";
/// The attribute on the declaration of a library's function that cannot reach the kernel.
pub(crate) const SELF_CONTAINED: &str = "tweto-self-contained";
/// The value of the `memory` attribute for a function that reads only memory of its own.
const READS_ITS_OWN_MEMORY: u64 = 0b0100;
const ASYNCHRONOUS_UNWIND_TABLES: u64 = 2;

pub(crate) struct Importer<'w> {
    world: &'w World<'w>,
    machine: &'w Machine,
    pub units: Units<'w>,
    pub symbols: Symbols,
    natives: HashMap<(Address, Type), Function>,
    /// Exception tables need a symbol for each type, and nothing loads through these.
    exception_types: HashMap<Address, Value>,
    addresses: HashMap<Value, Address>,
    /// The functions that find thread-locals, which have no bitcode and are not the user's.
    pub locators: HashSet<Address>,
    /// The one variable of which specialised code has its own copy: see `passes/scheduler/wait_horizon.rs`.
    pub wait_horizon: Option<Value>,
    /// At most one of these is present.
    pub probes: Option<Probes>,
    pub observed: Option<Observed<'w>>,
}

impl<'w> Importer<'w> {
    pub fn new(world: &'w World<'w>, machine: &'w Machine, guidance: &'w Guidance) -> Self {
        let (natives, exception_types, addresses) = Default::default();
        Importer {
            world,
            machine,
            units: Units::new(world),
            symbols: Symbols::default(),
            natives,
            exception_types,
            addresses,
            locators: HashSet::new(),
            wait_horizon: None,
            probes: matches!(guidance, Guidance::Probes)
                .then(|| Probes::new(world.module, world.snapshot)),
            observed: match guidance {
                Guidance::Observed(seen) => Some(Observed::new(seen, world.snapshot.roots())),
                _ => None,
            },
        }
    }

    /// What the function at `address` did in the observed run, if there was one and it has probes.
    pub fn tally(&mut self, address: Address) -> Option<Tally> {
        self.observed.as_mut()?.tally(&mut self.units, address)
    }

    /// The work of so many `calls` of the function at `target`, in the observed run.
    pub fn work_of_calls(&mut self, target: Address, calls: f64) -> Option<f64> {
        Some(self.observed.as_mut()?.work_of_calls(&mut self.units, target, calls))
    }

    /// Whether so much `work` is known to be too little to repay a compile.
    pub fn is_idle(&self, work: Option<f64>) -> bool {
        self.observed.as_ref().zip(work).is_some_and(|(observed, work)| !observed.is_hot(work))
    }

    /// Makes an indirect call a direct one to the native function at `target`. The `receiver` is
    /// only for the observation.
    pub fn make_direct(&mut self, call: Value, target: Address, receiver: Option<Address>) {
        self.probes.iter_mut().for_each(|probes| probes.count_arm(call, target, receiver));
        call.set_callee(self.native(target, call.call_type()));
    }

    /// Where the native function that `call` calls is.
    pub fn native_target(&self, call: Value) -> Option<Address> {
        self.addresses.get(&call.callee()).copied()
    }

    /// The name and the address of each native function and exception type.
    pub fn slots(&self) -> Vec<(String, Word)> {
        self.addresses.iter().map(|(symbol, &at)| (symbol.name(), self.world.pointer(at))).collect()
    }

    /// Declares the native function at `address`.
    pub fn native(&mut self, address: Address, ty: Type) -> Function {
        if let Some(&known) = self.natives.get(&(address, ty)) {
            return known;
        }
        let definition = self.units.definition(address).ok().map(|(_, function)| function);
        self.units.take(address, None);
        self.declare(address, ty, definition.filter(|function| function.ty() == ty))
    }

    fn declare(&mut self, address: Address, ty: Type, original: Option<Function>) -> Function {
        *self.natives.entry((address, ty)).or_insert_with(|| {
            // LLVM knows library functions by name, which a static function must not borrow.
            let name = match original {
                Some(function) if function.is_local() => format!("{}.local", function.name()),
                Some(function) => function.name().replace(['\u{1}', '@'], ""),
                None => "native".to_owned(),
            };
            let declared = self.world.module.add_function(&name, ty);
            original.into_iter().for_each(|original| declared.copy_signature_from(original));
            original.into_iter().for_each(|original| self.symbols.learn(address, original.name()));
            declared.distrust();
            declared.add("nonlazybind");
            if getters::is_at(self.world, address) {
                declared.set(getters::GETTER, "");
            }
            if original.is_some_and(|it| is_self_contained(self.world, address, &it.name())) {
                declared.set(SELF_CONTAINED, "");
            }
            self.addresses.insert(declared.value(), address);
            declared
        })
    }

    /// The mangled name of the function at `address`.
    pub fn symbol(&mut self, address: Address) -> Option<String> {
        match self.units.definition(address) {
            Ok((_, function)) => Some(function.name()),
            Err(_) => self.symbols.name(self.world.image(address)?, address),
        }
    }

    /// A name for the report.
    pub fn describe(&mut self, address: Address) -> String {
        match (self.symbol(address), self.world.image(address)) {
            (Some(symbol), _) => demangle(&symbol),
            (_, Some(image)) => format!("{}+{:#x}", image.path, address.0 - image.span.start.0),
            (_, None) => format!("{address:?}"),
        }
    }

    pub fn import(&mut self, address: Address) -> Result<Function, Reason> {
        let (source, original) = self.units.definition(address)?;
        let is_scheduler_code = self.world.snapshot.design.is_scheduler_code(address);
        // A function that is refused counts too, so that an edit which mends it takes effect.
        let (globals, mut pairs) = (globals(original), Vec::new());
        let symbols = globals.iter().flatten().filter_map(|&global| source.resolve(global));
        self.units.take(address, Some(symbols.collect()));
        portable::check(original, self.machine, is_scheduler_code)?;
        for global in globals? {
            pairs.push([global, self.replacement(&source, original, global)?]);
        }
        let copy = original.copy(self.world.module, &format!("{}.copy", original.name()), &pairs);
        self.complete_lines(copy, address, &original.name());
        if let Some(observed) = &mut self.observed {
            observed.annotate(&mut self.units, &source, original, copy);
        }
        let mut ring_guards = HashMap::new();
        for (old, new) in original.instructions().into_iter().zip(copy.instructions()) {
            coarsen_aliasing(new);
            if let Some(index) = old.is_call().then(|| old.number_in(NUMBER)).flatten() {
                marks::set_site(new, (source.unit, index));
            }
            if is_scheduler_code && new.is(Opcode::LLVMLoad) {
                new.set_node(CHANGING, &[]);
            }
            self.locate_thread_locals(&source, old, new);
            if old.is(Opcode::LLVMLandingPad) || old.calls_intrinsic("llvm.eh.typeid.for") {
                self.name_exception_types(&source, old, new);
            } else if old.calls_intrinsic("llvm.threadlocal.address") {
                new.replace_uses(new.operand(0));
                new.erase();
            } else if old.is(Opcode::LLVMLoad) && old.operand(0).name().starts_with("_ZGV") {
                self.settle_static_guard(new);
                let ring = library::ring_of_guard(&old.operand(0).name());
                let ring = pairs.iter().find(|[global, _]| Some(global.name()) == ring);
                ring_guards.extend(ring.map(|&[_, ring]| (new.operand(0), ring)));
            } else if let Some(callee) = old.called_function().filter(|f| !f.is_intrinsic()) {
                let target = source.address(callee.value()).unwrap_or(Address::NULL);
                new.set_callee(self.declare(target, callee.ty(), Some(callee)));
                if library::returns_its_stream(&callee.name()) && new.ty().is_pointer() {
                    new.replace_uses(new.operand(0));
                }
                if library::never_returns(&callee.name()) {
                    ["noreturn", "cold"].into_iter().for_each(|name| new.call_add(name));
                }
            }
        }
        if let Some((probes, first)) = self.probes.as_mut().zip(original.value().number_in(NUMBER))
        {
            probes.count_blocks(copy, source.unit, first);
        }
        if self.units.is_continuation(address) {
            let (module, name) = (self.world.module, WITHDRAWN_SYMBOL);
            copy.add_way_back(
                module.variable(name).unwrap_or_else(|| module.add_external(name, 1)),
            );
            copy.remove_unreachable_blocks();
        }
        let is_helper = self.world.snapshot.design.helpers.iter().any(|it| it.body == address);
        copy.keep_native_semantics(original, is_helper);
        // That has dropped all other metadata.
        for load in copy.instructions().into_iter().filter(|it| it.is(Opcode::LLVMLoad)) {
            ring_guards
                .get(&load.operand(0))
                .into_iter()
                .for_each(|&ring| load.set_node(RING_GUARD, &[ring]));
        }
        self.retarget(copy);
        Ok(copy)
    }

    /// A profile tells by its file what a helper is for.
    fn complete_lines(&self, copy: Function, address: Address, symbol: &str) {
        let helper = self.world.snapshot.design.helpers.iter().find(|it| it.body == address);
        let file = helper.map(|helper| match helper.role {
            Role::Scheduler | Role::Native => SCHEDULER_FILE,
            Role::WhereHot | Role::LastResort => LIBRARY_FILE,
            _ if library::involves_data_types(symbol) => DATA_TYPES_FILE,
            _ => HELPERS_FILE,
        });
        copy.complete_lines(symbol, file.unwrap_or(UNKNOWN_FILE), file.is_some());
    }

    fn replacement(
        &mut self,
        source: &Source,
        user: Function,
        global: Value,
    ) -> Result<Value, Reason> {
        let module = self.world.module;
        if let Some(intrinsic) = global.as_function().filter(|f| f.is_intrinsic()) {
            let name = intrinsic.name();
            let declared = module.function(&name);
            return Ok(declared
                .unwrap_or_else(|| module.add_function(&name, intrinsic.ty()))
                .value());
        }
        let address = source.address(global);
        let address = address.ok_or(Reason::Unsupported("a symbol with no recorded address"))?;
        if let Some(routine) = global.as_function().filter(|_| user.personality() == Some(global)) {
            return Ok(self.declare(address, routine.ty(), Some(routine)).value());
        }
        if global.is_thread_local() {
            return Ok(global.ty().poison());
        }
        let scheduler = self.world.snapshot.design.scheduler.as_ref();
        if scheduler.is_some_and(|scheduler| scheduler.wait_horizon.contains(&address)) {
            return Ok(*self
                .wait_horizon
                .get_or_insert_with(|| module.add_variable("wait_horizon", 8)));
        }
        if library::is_extension_id(&global.name()) {
            self.world.add_constant(Span::new(address, 4));
        }
        Ok(self.world.constant(self.world.pointer(address), Type::pointer()))
    }

    fn name_exception_types(&mut self, source: &Source, old: Value, new: Value) {
        for (index, operand) in old.operands().enumerate() {
            let Some(address) = source.address(operand) else { continue };
            let symbol = *self.exception_types.entry(address).or_insert_with(|| {
                self.world.module.add_external(&format!("type.{}", operand.name()), 8)
            });
            self.addresses.insert(symbol, address);
            new.set_operand(index, symbol);
        }
    }

    /// A wait may resume on another host thread, so the answer holds only until the next call.
    fn locate_thread_locals(&mut self, source: &Source, old: Value, new: Value) {
        for (index, variable) in old.operands().enumerate().filter(|(_, v)| v.is_thread_local()) {
            let address = source.address(variable).unwrap_or(Address::NULL);
            self.locators.insert(address);
            let locator = self.declare(address, Type::pointer().function(&[]), None);
            locator.add_valued("memory", READS_ITS_OWN_MEMORY);
            locator.set("tweto-locator", "");
            ["nounwind", "willreturn"].into_iter().for_each(|name| locator.add(name));
            let is_phi = new.is(Opcode::LLVMPHI);
            let place = if is_phi { new.incoming()[index].1.terminator() } else { new };
            new.set_operand(index, Builder::before(place).call(locator, &[]));
        }
    }

    /// A static local that has been initialised stays so, and the snapshot comes after that.
    fn settle_static_guard(&self, load: Value) {
        let guard = self.world.word(load.operand(0));
        let span = guard.and_then(|guard| self.world.scalar_at(guard, Type::int(8)));
        let is_set = |span: &Span| self.world.memory.integer(span.start, 1) == Some(1);
        if let Some(span) = span.filter(is_set).filter(|_| load.ty() == Type::int(8)) {
            self.world.add_constant(span);
            self.world.rely_if_constant(span, Word::number(1));
            load.make_unordered();
        }
    }

    fn retarget(&self, function: Function) {
        // -O0 marks every function so; only otherwise is `noinline` the author's wish.
        if function.has("optnone") || self.world.is_stress_test {
            function.remove("optnone");
            function.remove("noinline");
        }
        // What it says of arguments stops being true once they are replaced by constants.
        function.remove("memory");
        function.remove("alwaysinline");
        function.add_valued("uwtable", ASYNCHRONOUS_UNWIND_TABLES);
        function.set("probe-stack", "inline-asm");
        function.set("target-cpu", &self.machine.cpu);
        function.set("target-features", &self.machine.features);
        function.unset("tune-cpu");
        // The probe of a site pushes a return address, and may be inlined into any function.
        if self.probes.is_some() {
            function.add("noredzone");
        }
    }
}

/// The name of the program or library that holds `address`, without its folder.
pub(crate) fn file_of<'w>(world: &'w World, address: Address) -> &'w str {
    world.image(address).and_then(|image| image.path.rsplit('/').next()).unwrap_or_default()
}

/// The address says whose function it is, so one that the program has replaced does not count.
fn is_self_contained(world: &World, address: Address, name: &str) -> bool {
    let file = file_of(world, address);
    let mut helpers = world.snapshot.design.helpers.iter();
    library::is_self_contained(file, name)
        || library::is_plain_allocation(file, name)
            && helpers.any(|helper| helper.role == Role::DeferredConstructor)
}

/// Every global that `function` mentions.
fn globals(function: Function) -> Result<Vec<Value>, Reason> {
    let mut pending: Vec<_> = function.personality().into_iter().collect();
    for instruction in function.instructions() {
        if instruction.is(Opcode::LLVMLandingPad)
            && instruction.operands().any(|c| !c.ty().is_pointer() && c.operands().count() > 0)
        {
            return Err(Reason::Unsupported("a dynamic exception specification"));
        }
        pending.extend(instruction.operands().filter(|operand| operand.is_constant()));
    }
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(constant) = pending.pop() {
        if constant.is_block_address() {
            return Err(Reason::Unsupported("computed goto"));
        } else if !seen.insert(constant) {
        } else if constant.is_global() {
            found.push(constant);
        } else if constant.operands().any(Value::is_thread_local) {
            return Err(Reason::Unsupported("a thread-local variable inside a constant"));
        } else {
            pending.extend(constant.operands());
        }
    }
    Ok(found)
}

/// Only Tweto's helpers keep what they say of types, and only whether a field is a pointer or a
/// number. Each unit has its own copy of the finer types, so those could not be compared.
fn coarsen_aliasing(instruction: Value) {
    instruction.remove_metadata("tbaa.struct");
    let Some(tag) = instruction.metadata("tbaa") else { return };
    let class = match tag.operand(1).operand(0).as_text().as_deref() {
        None | Some("omnipotent char") => return instruction.remove_metadata("tbaa"),
        Some(name) if name.ends_with(" pointer") => "pointer",
        Some(_) => "number",
    };
    let zero = Type::int(64).zero();
    let class = Value::node(&[Value::text(class), Value::node(&[Value::text("tweto")]), zero]);
    instruction.set_node("tbaa", &[class, class, zero]);
}
