//! Rewrites one function of a step as ops. A block goes only as far as its first instruction that has
//! no op, such as a call of the kernel, an atomic operation or floating-point arithmetic.

use super::Frame;
use super::program::Gatherer;
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::import::{CHANGING, getters};
use crate::llvm::{Block, Function, Module, Opcode, Type, Value};
use std::collections::HashMap;
use tweto_protocol::steps::{self, Callee, Edge, LoadKind, Op, Operand, Operator, Width};

pub(super) struct Lowering<'l, 'g, 'w> {
    gatherer: &'l mut Gatherer<'g, 'w>,
    module: Module,
    /// For the step itself.
    step: Option<(&'l Loop, &'l mut Frame)>,
    result: steps::Function,
    /// The first register of each value. A structure has one for each field.
    registers: HashMap<Value, u32>,
    /// The values that need no register of their own. A block comes after those that dominate it.
    aliases: HashMap<Value, Operand>,
    blocks: HashMap<Block, u32>,
    /// Says more of the instruction in hand, if that cannot be followed.
    reason: Option<String>,
}

const FRAME: Operand = Operand::Register(0);

/// The scalars that a value of this type consists of.
fn fields(ty: Type) -> Option<Vec<Type>> {
    let fields = if ty == Type::void() { Vec::new() } else { ty.fields().unwrap_or(vec![ty]) };
    fields.iter().all(|field| field.scalar_bits().is_some()).then_some(fields)
}

impl<'l, 'g, 'w> Lowering<'l, 'g, 'w> {
    fn new(gatherer: &'l mut Gatherer<'g, 'w>, blocks: &[Block]) -> Self {
        let (module, blocks) = (blocks[0].function().module(), blocks.iter().copied().zip(0..));
        let (step, result, registers, aliases, reason) = Default::default();
        Lowering {
            gatherer,
            module,
            step,
            result,
            registers,
            aliases,
            blocks: blocks.collect(),
            reason,
        }
    }

    pub fn callee(gatherer: &'l mut Gatherer<'g, 'w>, function: Function) -> steps::Function {
        let blocks = Flow::of(function).order;
        let mut this = Self::new(gatherer, &blocks);
        function.parameters().into_iter().for_each(|parameter| _ = this.register(parameter));
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let Some(size) = function.copied_type(index).map(|it| this.module.size_of(it)) else {
                continue;
            };
            let (to, source) = (this.temporary(), Operand::Register(this.register(parameter)));
            let (destination, length) = (Operand::Register(to), Operand::Number(size));
            this.push(Op::Local { to, size });
            this.push(Op::Move { destination, source, length });
            this.aliases.insert(parameter, destination);
        }
        blocks.iter().for_each(|&block| this.block(block));
        this.result
    }

    /// After the loop's blocks come two more: one for its back edges, and one for its exits.
    pub fn step(
        gatherer: &'l mut Gatherer<'g, 'w>,
        body: &'l Loop,
        frame: &'l mut Frame,
    ) -> steps::Function {
        let (mut this, carried) = (Self::new(gatherer, &body.blocks), frame.carried.clone());
        (this.result.registers, this.step) = (1, Some((body, frame)));
        for &phi in &carried {
            let (to, from) = (this.register(phi), this.read_frame(phi).expect("it fits a frame"));
            this.push(Op::Copy { to, from });
        }
        body.blocks.iter().for_each(|&block| this.block(block));
        this.start_block();
        for &phi in &carried {
            let (address, size) = this.place_in_frame(phi).expect("it fits a frame");
            let value = Operand::Register(this.register(phi));
            this.push(Op::Store { address, size, value });
        }
        this.push(Op::Return(Vec::new()));
        this.start_block();
        let stop = this.gatherer.stop("the end of the loop".into());
        this.push(stop);
        this.result
    }

    pub fn push(&mut self, op: Op) {
        self.result.ops.push(op);
    }

    fn start_block(&mut self) {
        self.result.blocks.push(self.result.ops.len() as u32);
    }

    pub fn temporary(&mut self) -> u32 {
        self.result.registers += 1;
        self.result.registers - 1
    }

    fn register(&mut self, value: Value) -> u32 {
        *self.registers.entry(value).or_insert_with(|| {
            let count = fields(value.ty()).map_or(1, |fields| fields.len()) as u32;
            self.result.registers += count;
            self.result.registers - count
        })
    }

    fn place_in_frame(&mut self, value: Value) -> Option<(Operand, u8)> {
        let size = Frame::carrier(value)?.int_bits()? / 8;
        let offset = Operand::Number(self.step.as_mut()?.1.offset(value));
        Some((self.compute(Operator::Add, Width::W64, FRAME, offset), size as u8))
    }

    fn read_frame(&mut self, value: Value) -> Option<Operand> {
        let ((address, size), to) = (self.place_in_frame(value)?, self.temporary());
        self.push(Op::Load { to, address, size, kind: LoadKind::Plain });
        Some(Operand::Register(to))
    }

    pub fn operand(&mut self, value: Value) -> Option<Operand> {
        value.ty().scalar_bits()?;
        let importer = &self.gatherer.specialiser.shop.importer;
        if importer.wait_horizon == Some(value) {
            // The step gets a copy, since the code's own is cleared before the call.
            return Some(self.place_in_frame(value)?.0);
        } else if let Some(bits) = value.as_bits() {
            return Some(Operand::Number(bits));
        } else if value.is_constant() {
            let is_address = value.ty().scalar_bits() == Some(64) && !value.ty().is_floating();
            return is_address.then(|| self.gatherer.address(value));
        }
        match self.is_from_outside(value) {
            true => self.read_frame(value),
            false if self.aliases.contains_key(&value) => Some(self.aliases[&value]),
            false => Some(Operand::Register(self.register(value))),
        }
    }

    fn is_from_outside(&self, value: Value) -> bool {
        let is_inside = |body: &Loop| value.is_instruction() && body.contains(value.block());
        self.step.as_ref().is_some_and(|(body, _)| !is_inside(body))
    }

    /// One operand for each of its fields.
    fn operands(&mut self, value: Value) -> Option<Vec<Operand>> {
        let count = fields(value.ty())?.len();
        if value.ty().fields().is_none() {
            Some(vec![self.operand(value)?])
        } else if value.is_constant() {
            (0..count).map(|index| self.operand(value.field(index))).collect()
        } else {
            let first = (!self.is_from_outside(value)).then(|| self.register(value))?;
            Some((first..).take(count).map(Operand::Register).collect())
        }
    }

    fn block(&mut self, block: Block) {
        self.start_block();
        for instruction in block.instructions().filter(|it| !it.is(Opcode::LLVMPHI)) {
            if self.instruction(instruction).is_none() {
                let reason = self.reason.take().unwrap_or_else(|| describe(instruction).into());
                let stop = self.gatherer.stop(reason);
                return self.push(stop);
            }
        }
    }

    fn edge(&mut self, from: Block, to: Block) -> Option<Edge> {
        let (count, mut copies) = (self.blocks.len() as u32, Vec::new());
        let block = match self.blocks.get(&to) {
            Some(0) => count,
            Some(&block) => block,
            None => return Some(Edge { block: count + 1, copies }),
        };
        for phi in to.instructions().filter(|it| it.is(Opcode::LLVMPHI)) {
            let (value, _) = phi.incoming().into_iter().find(|it| it.1 == from)?;
            copies.extend((self.register(phi)..).zip(self.operands(value)?));
        }
        Some(Edge { block, copies })
    }

    fn instruction(&mut self, instruction: Value) -> Option<()> {
        use Opcode::*;
        fields(instruction.ty())?;
        let to = self.register(instruction);
        let mut operand = |index| self.operand(instruction.operand(index));
        let op = match instruction.opcode()? {
            LLVMLoad => {
                let kind = match instruction.is_plain_access() {
                    _ if instruction.is_volatile() => return None,
                    true if instruction.metadata(CHANGING).is_none() => LoadKind::Plain,
                    false if !instruction.is_relaxed_load() => LoadKind::Acquiring,
                    _ => LoadKind::Changing,
                };
                let (address, bits) = (operand(0)?, instruction.ty().scalar_bits()?);
                self.push(Op::Load { to, address, size: bits.div_ceil(8) as u8, kind });
                let whole = Operand::Register(to);
                let from = if bits % 8 == 0 { whole } else { self.truncate(whole, bits) };
                Op::Copy { to, from }
            }
            LLVMStore if instruction.is_plain_access() => {
                let size = instruction.operand(0).ty().scalar_bits()?.div_ceil(8) as u8;
                Op::Store { value: operand(0)?, address: operand(1)?, size }
            }
            LLVMAlloca => Op::Local { to, size: instruction.static_size(self.module)? },
            LLVMCall | LLVMInvoke => return self.call(instruction, to),
            LLVMBr | LLVMSwitch => self.branch(instruction)?,
            LLVMRet => match instruction.operands().next() {
                Some(result) => Op::Return(self.operands(result)?),
                None => Op::Return(Vec::new()),
            },
            LLVMExtractValue => {
                Op::Copy { to, from: self.operands(instruction.operand(0))?[instruction.index()] }
            }
            LLVMInsertValue => {
                let (field, mut all) = (operand(1)?, self.operands(instruction.operand(0))?);
                all[instruction.index()] = field;
                return self.give(to, all);
            }
            LLVMGetElementPtr => Op::Copy { to, from: self.address(instruction)? },
            _ => Op::Copy { to, from: self.arithmetic(instruction)? },
        };
        match op {
            Op::Copy { from, .. } => _ = self.aliases.insert(instruction, from),
            _ => self.push(op),
        }
        Some(())
    }

    fn give(&mut self, first: u32, values: Vec<Operand>) -> Option<()> {
        (first..).zip(values).for_each(|(to, from)| self.push(Op::Copy { to, from }));
        Some(())
    }

    fn address(&mut self, gep: Value) -> Option<Operand> {
        let (offset, indices) = gep.split_address(self.module)?;
        let mut address = self.operand(gep.operand(0))?;
        for index in indices {
            let (value, bits) = (self.operand(index.value)?, index.value.ty().scalar_bits()?);
            let (value, stride) = (self.extend(value, bits), Operand::Number(index.stride as u64));
            let bytes = self.compute(Operator::Multiply, Width::W64, value, stride);
            address = self.compute(Operator::Add, Width::W64, address, bytes);
        }
        Some(self.compute(Operator::Add, Width::W64, address, Operand::Number(offset as u64)))
    }

    fn branch(&mut self, end: Value) -> Option<Op> {
        let (block, successors) = (end.block(), end.block().successors());
        let edges = successors.into_iter().map(|next| self.edge(block, next));
        let mut edges = edges.collect::<Option<Vec<_>>>()?.into_iter();
        let first = edges.next()?;
        Some(if end.is(Opcode::LLVMSwitch) {
            let numbers = end.operands().skip(2).step_by(2).map(Value::as_integer);
            let cases = numbers.zip(edges).map(|(number, edge)| Some((number?, edge)));
            let mut cases: Vec<_> = cases.collect::<Option<_>>()?;
            cases.sort_by_key(|case| case.0);
            Op::Switch { value: self.operand(end.operand(0))?, cases, otherwise: first }
        } else if let Some(condition) = end.condition() {
            Op::Branch { condition: self.operand(condition)?, yes: first, no: edges.next()? }
        } else {
            Op::Jump(first)
        })
    }

    fn call(&mut self, call: Value, to: u32) -> Option<()> {
        if call.is_inert() {
            let result = (call.ty() != Type::void()).then(|| self.operands(call.operand(0)));
            return self.give(to, result.unwrap_or(Some(Vec::new()))?);
        } else if call.calls_intrinsic("") {
            return self.intrinsic(call, to);
        }
        let arguments = call.arguments().into_iter().map(|it| self.operands(it));
        let arguments = arguments.collect::<Option<Vec<_>>>()?.concat();
        match self.read_field(call, &arguments) {
            Some(from) => self.push(Op::Copy { to, from }),
            None => {
                let callee = self.callee_of(call)?;
                self.push(Op::Call { to, callee, arguments });
            }
        }
        if call.is(Opcode::LLVMInvoke) {
            let edge = self.edge(call.block(), call.block().successors()[0])?;
            self.push(Op::Jump(edge));
        }
        Some(())
    }

    /// The result of a getter that has no bitcode, such as a library's test of whether it logs.
    fn read_field(&mut self, call: Value, arguments: &[Operand]) -> Option<Operand> {
        let shop = &mut self.gatherer.specialiser.shop;
        let target = shop.importer.native_target(call).filter(|&it| shop.refusal(it).is_some())?;
        let (field, &[object]) = (getters::field_at(shop.world, target)?, arguments) else {
            return None;
        };
        let bits = call.ty().scalar_bits().filter(|&bits| bits <= 8 || !field.is_tested)?;
        (call.operand(0).ty().is_pointer() && !call.ty().is_floating()).then_some(())?;
        let address =
            self.compute(Operator::Add, Width::W64, object, Operand::Number(field.offset));
        let to = self.temporary();
        self.push(Op::Load { to, address, size: field.size, kind: LoadKind::Acquiring });
        Some(match field.is_tested {
            true => self.compute(
                Operator::Unequal,
                Width::W64,
                Operand::Register(to),
                Operand::Number(0),
            ),
            false => self.truncate(Operand::Register(to), bits),
        })
    }

    fn callee_of(&mut self, call: Value) -> Option<Callee> {
        if call.is_indirect_call() {
            self.gatherer.include_targets(call);
            let signature = self.gatherer.signature(call.call_type(), call.call_convention());
            return Some(Callee::Native(self.operand(call.callee())?, signature));
        }
        let function = call.called_function()?;
        let target = self.gatherer.specialiser.shop.importer.native_target(call);
        let index = match target {
            Some(target) => self.gatherer.include_native(call, target),
            None => self.gatherer.include(Some(function).filter(|it| !it.is_declaration())?),
        };
        if let Some(target) = target.filter(|_| index.is_none()) {
            let name = self.gatherer.specialiser.shop.importer.describe(target);
            self.reason = Some(format!("a call of {name}"));
        }
        index.map(Callee::Function)
    }

    fn intrinsic(&mut self, call: Value, to: u32) -> Option<()> {
        let name = call.called_function()?.name();
        let name = name.strip_prefix("llvm.")?;
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let mut operand = |index| self.operand(call.operand(index));
        let op = if call.is_memory_intrinsic() {
            (call.operand(3).as_integer()? == 0).then_some(())?;
            let (destination, from, length) = (operand(0)?, operand(1)?, operand(2)?);
            match is(&["memset"]) {
                true => Op::Fill { destination, byte: from, length },
                false => Op::Move { destination, source: from, length },
            }
        } else if is(&["lifetime.end"]) {
            let length = call.operand(0).as_integer().filter(|&it| it != u64::MAX);
            Op::Forget { address: operand(1)?, length: length.unwrap_or(0) }
        } else if is(&["lifetime", "assume", "dbg", "experimental.noalias", "prefetch"]) {
            return Some(());
        } else {
            let results = self.arithmetic_intrinsic(name, call)?;
            return self.give(to, results);
        };
        self.push(op);
        Some(())
    }
}

fn describe(instruction: Value) -> &'static str {
    let has = |test: fn(Type) -> bool| {
        instruction.operands().chain([instruction]).any(|it| test(it.ty()))
    };
    match instruction.opcode() {
        _ if has(Type::is_floating) => "floating-point arithmetic",
        _ if has(|ty| ty.is_vector() || ty.int_bits() > Some(64)) => "a value of over 64 bits",
        Some(Opcode::LLVMCall | Opcode::LLVMInvoke) if instruction.callee().is_inline_asm() => {
            "a switch of threads, or other assembly"
        }
        Some(Opcode::LLVMCall | Opcode::LLVMInvoke) => "a call that cannot be followed",
        Some(Opcode::LLVMUnreachable | Opcode::LLVMResume) => "an error",
        _ => "a volatile, atomic or other special operation",
    }
}
