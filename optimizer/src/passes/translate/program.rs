//! Gathers the functions that a step can call: clones, and native functions that have bitcode.
//!
//! Following a native function's body is sound for the same reasons as inlining it.

use super::Frame;
use super::lower::Lowering;
use crate::analysis::loops::Loop;
use crate::import::marks;
use crate::llvm::{Function, Type, Value};
use crate::passes::specialise::Specialiser;
use crate::passes::specialise::templates::matches;
use crate::policy::budget;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use tweto_protocol::Address;
use tweto_protocol::steps::{self, Op, Operand, Program};

pub(super) struct Gatherer<'g, 'w> {
    pub specialiser: &'g mut Specialiser<'w>,
    program: Program,
    /// What `program.functions` are made from, after the first.
    functions: Vec<Function>,
    size: usize,
    addresses: Vec<Value>,
    signatures: HashMap<(Type, u32), u32>,
    /// The units that hot code comes from.
    hot_units: HashSet<usize>,
    listed: HashSet<Address>,
    /// What an indirect call might reach, the likeliest last. They get what is left of the budget.
    siblings: Vec<((bool, usize), Value, Address)>,
}

/// Returns the program, and the constants that are its addresses.
pub(super) fn gather(
    specialiser: &mut Specialiser,
    body: &Loop,
    frame: &mut Frame,
) -> (Program, Vec<Value>) {
    let Specialiser { origins, shop, .. } = &mut *specialiser;
    let name = shop.importer.describe(origins[&body.header.function()].address);
    let sources = origins.values().filter_map(|it| shop.importer.units.definition(it.address).ok());
    let hot_units = sources.map(|(source, _)| source.unit).collect();
    let (functions, size, addresses, signatures, listed, siblings) = Default::default();
    let program = Program { name, ..Program::default() };
    let mut this = Gatherer {
        specialiser,
        program,
        functions,
        size,
        addresses,
        signatures,
        hot_units,
        listed,
        siblings,
    };
    let step = Lowering::step(&mut this, body, frame);
    this.program.functions.push(step);
    loop {
        if let Some(&function) = this.functions.get(this.program.functions.len() - 1) {
            let signature = this.signature(function.ty(), function.convention());
            let lowered = steps::Function { signature, ..Lowering::callee(&mut this, function) };
            this.program.functions.push(lowered);
        } else if let Some((_, call, target)) = this.siblings.pop() {
            this.list(call, target);
        } else {
            break;
        }
    }
    (Program { address_count: this.addresses.len() as u32, ..this.program }, this.addresses)
}

fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    list.iter().position(|it| *it == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u32
}

impl Gatherer<'_, '_> {
    pub fn address(&mut self, constant: Value) -> Operand {
        Operand::Address(index_in(&mut self.addresses, constant))
    }

    pub fn stop(&mut self, reason: String) -> Op {
        Op::Stop(index_in(&mut self.program.reasons, reason))
    }

    pub fn signature(&mut self, ty: Type, convention: u32) -> u32 {
        let next = self.signatures.len() as u32;
        *self.signatures.entry((ty, convention)).or_insert(next)
    }

    /// The index of a function that has a body.
    pub fn include(&mut self, function: Function) -> Option<u32> {
        if !self.functions.contains(&function) {
            self.size = Some(self.size + function.size()).filter(|&it| it <= budget::STEP)?;
        }
        Some(1 + index_in(&mut self.functions, function))
    }

    /// The index of the body that `call` would run if it went to the native `target`.
    ///
    /// An idle function counts if it shares a unit with hot code, as the handler of a rare instruction
    /// does. Any other is left out, so that an edit to a cold model leaves the cached code valid.
    pub fn include_native(&mut self, call: Value, target: Address) -> Option<u32> {
        let Specialiser { templates, shop, .. } = &mut *self.specialiser;
        let (address, is_helper) = templates.substitute(target);
        let helper = is_helper.then_some(address).or(templates.late.get(&target).copied());
        if helper.is_none() {
            let unit = shop.importer.units.definition(target).ok()?.0.unit;
            let work = shop.importer.tally(target).map(|tally| tally.work);
            let is_wanted = !shop.importer.is_idle(work) || self.hot_units.contains(&unit);
            (is_wanted && !templates.is_modelled(target)).then_some(())?;
        }
        let address = helper.unwrap_or(target);
        let (_, original) = shop.importer.units.definition(address).ok()?;
        (matches(call, original) && self.size + original.size() <= budget::STEP).then_some(())?;
        let template = templates.get(shop, address).ok()?;
        self.include(template)
    }

    /// Lists what an indirect call was seen to reach. If that is a table of handlers, the sample has
    /// missed some, and the next firmware may use others: those of their type and their unit.
    pub fn include_targets(&mut self, call: Value) {
        let importer = &mut self.specialiser.shop.importer;
        let seen = importer.observed.as_ref().zip(marks::site(call)).map(|it| it.0.seen(it.1));
        let targets: BTreeSet<_> = seen.into_iter().flatten().map(|it| it.target).collect();
        let handlers = targets.iter().filter(|_| targets.len() >= budget::HANDLERS);
        let handlers: Vec<_> =
            handlers.filter_map(|&it| importer.units.definition(it).ok()).collect();
        let units: BTreeMap<_, _> = handlers.iter().map(|it| (it.0.unit, it)).collect();
        for (source, handler) in units.into_values() {
            let bodies = importer.units.bodies(source).into_iter();
            for (target, sibling) in bodies.filter(|it| matches(call, it.1)) {
                let has_run = importer.tally(target).is_some_and(|tally| tally.entries > 0.0);
                let names =
                    sibling.name().into_bytes().into_iter().zip(handler.name().into_bytes());
                let likeness = names.take_while(|(a, b)| a == b).count();
                self.siblings.push(((has_run, likeness), call, target));
            }
        }
        self.siblings.sort_by_key(|it| it.0);
        targets.into_iter().for_each(|target| self.list(call, target));
    }

    fn list(&mut self, call: Value, target: Address) {
        if !self.listed.contains(&target)
            && let Some(body) = self.include_native(call, target)
        {
            let world = self.specialiser.shop.world;
            let constant = world.constant(world.pointer(target), Type::pointer());
            self.program.natives.push((index_in(&mut self.addresses, constant), body));
            self.listed.insert(target);
        }
    }
}
