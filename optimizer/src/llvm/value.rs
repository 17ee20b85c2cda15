use super::{Block, Function, Module, Opcode, Predicate, Type, borrowed, chain, context, shim};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMTailCallKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Value(pub(super) LLVMValueRef);

/// One variable index of an address computation.
#[derive(Clone, Copy)]
pub(crate) struct Index {
    pub value: Value,
    pub stride: i64,
    /// The declared length of the array, if the index is into one.
    pub bound: Option<u64>,
}

macro_rules! kinds {
    ($($name:ident => $test:ident,)*) => {$(
        pub fn $name(self) -> bool {
            !unsafe { $test(self.0) }.is_null()
        }
    )*};
}

impl Value {
    kinds! {
        is_argument => LLVMIsAArgument,
        is_block_address => LLVMIsABlockAddress,
        is_constant => LLVMIsAConstant,
        is_global => LLVMIsAGlobalValue,
        is_inline_asm => LLVMIsAInlineAsm,
        is_instruction => LLVMIsAInstruction,
        is_memory_intrinsic => LLVMIsAMemIntrinsic,
    }

    pub(super) fn optional(value: LLVMValueRef) -> Option<Value> {
        (!value.is_null()).then_some(Value(value))
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let text = unsafe { LLVMGetValueName2(self.0, &mut length) };
        borrowed(text, length)
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        unsafe {
            if self.is_instruction() {
                Some(LLVMGetInstructionOpcode(self.0))
            } else {
                (!LLVMIsAConstantExpr(self.0).is_null()).then(|| LLVMGetConstOpcode(self.0))
            }
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand(self, index: usize) -> Value {
        Value(unsafe { LLVMGetOperand(self.0, index as u32) })
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..unsafe { LLVMGetNumOperands(self.0) }.max(0) as usize).map(move |i| self.operand(i))
    }

    pub fn set_operand(self, index: usize, value: Value) {
        unsafe { LLVMSetOperand(self.0, index as u32, value.0) }
    }

    /// One item for each use.
    pub fn users(self) -> Vec<Value> {
        let uses = chain(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse);
        uses.map(|used| Value(unsafe { LLVMGetUser(used) })).collect()
    }

    pub fn is_used(self) -> bool {
        !unsafe { LLVMGetFirstUse(self.0) }.is_null()
    }

    pub fn replace_uses(self, with: Value) {
        unsafe { LLVMReplaceAllUsesWith(self.0, with.0) }
    }

    // Constants

    /// The bits of an integer constant that fits a register, or of a null pointer.
    pub fn as_integer(self) -> Option<u64> {
        unsafe {
            if !LLVMIsAConstantPointerNull(self.0).is_null() {
                return Some(0);
            }
            let fits = !LLVMIsAConstantInt(self.0).is_null() && self.ty().scalar_bits().is_some();
            fits.then(|| LLVMConstIntGetZExtValue(self.0))
        }
    }

    /// The bits of any scalar constant but an address. An undefined one has zeros.
    pub fn as_bits(self) -> Option<u64> {
        let ty = Type::int(self.ty().scalar_bits().filter(|_| self.is_constant())?);
        match self.opcode() {
            _ if unsafe { LLVMIsUndef(self.0) } != 0 => Some(0),
            Some(Opcode::LLVMIntToPtr) => self.operand(0).as_integer(),
            _ if self.ty().is_pointer() => self.as_integer(),
            _ => Value(unsafe { LLVMConstBitCast(self.0, ty.0) }).as_integer(),
        }
    }

    /// Of a constant structure.
    pub fn field(self, index: usize) -> Value {
        Value(unsafe { LLVMGetAggregateElement(self.0, index as u32) })
    }

    pub fn bytes(bytes: &[u8]) -> Value {
        Value(unsafe {
            LLVMConstStringInContext2(context(), bytes.as_ptr().cast(), bytes.len(), 1)
        })
    }

    /// An array of constants, each a pointer or an integer of 64 bits.
    pub fn words(words: &[Value]) -> Value {
        let bits =
            |it: &Value| if it.ty().is_pointer() { it.constant_address_bits().0 } else { it.0 };
        let mut words: Vec<_> = words.iter().map(bits).collect();
        Value(unsafe { LLVMConstArray2(Type::int(64).0, words.as_mut_ptr(), words.len() as u64) })
    }

    /// Of a constant of type `double`.
    pub fn as_double(self) -> Option<f64> {
        let is_real = !unsafe { LLVMIsAConstantFP(self.0) }.is_null();
        let is_double =
            unsafe { LLVMGetTypeKind(self.ty().0) } == llvm_sys::LLVMTypeKind::LLVMDoubleTypeKind;
        (is_real && is_double).then(|| unsafe { LLVMConstRealGetDouble(self.0, &mut 0) })
    }

    pub fn as_function(self) -> Option<Function> {
        Value::optional(unsafe { LLVMIsAFunction(self.0) }).map(|value| Function(value.0))
    }

    pub fn is_thread_local(self) -> bool {
        unsafe { !LLVMIsAGlobalVariable(self.0).is_null() && LLVMIsThreadLocal(self.0) != 0 }
    }

    pub fn constant_offset(self, bytes: i64) -> Value {
        let mut index = Type::int(64).constant(bytes as u64).0;
        Value(unsafe { LLVMConstGEP2(Type::int(8).0, self.0, &mut index, 1) })
    }

    pub fn constant_address_bits(self) -> Value {
        Value(unsafe { LLVMConstPtrToInt(self.0, Type::int(64).0) })
    }

    // Instructions

    pub fn block(self) -> Block {
        Block(unsafe { LLVMGetInstructionParent(self.0) })
    }

    pub fn next(self) -> Option<Value> {
        Value::optional(unsafe { LLVMGetNextInstruction(self.0) })
    }

    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Puts a copy of this instruction before it.
    pub fn duplicate(self) -> Value {
        let copy = Value(unsafe { LLVMInstructionClone(self.0) });
        super::Builder::before(self).insert(copy);
        copy
    }

    /// Starts a new block at this instruction.
    pub fn split_before(self) -> Block {
        Block(unsafe { shim::tweto_split_before(self.0) })
    }

    /// The field that an `extractvalue` or an `insertvalue` names first.
    pub fn index(self) -> usize {
        unsafe { *LLVMGetIndices(self.0) as usize }
    }

    pub fn predicate(self) -> Predicate {
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    /// Of a load or a store: neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        unsafe {
            LLVMGetVolatile(self.0) == 0
                && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
        }
    }

    pub fn is_volatile(self) -> bool {
        unsafe { LLVMGetVolatile(self.0) != 0 }
    }

    pub fn make_unordered(self) {
        unsafe { LLVMSetOrdering(self.0, LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic) }
    }

    /// An atomic load that orders nothing.
    pub fn is_relaxed_load(self) -> bool {
        self.is(Opcode::LLVMLoad)
            && unsafe {
                LLVMGetVolatile(self.0) == 0
                    && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic
            }
    }

    /// The pointer that this one is an offset from.
    pub fn base(self) -> Value {
        let is_offset = self.is_instruction() && self.is(Opcode::LLVMGetElementPtr);
        if is_offset { self.operand(0).base() } else { self }
    }

    pub fn is_writable_variable(self) -> bool {
        unsafe { !LLVMIsAGlobalVariable(self.0).is_null() && LLVMIsGlobalConstant(self.0) == 0 }
    }

    pub fn may_write(self) -> bool {
        unsafe { shim::tweto_may_write(self.0) }
    }

    pub fn has_fast_math(self) -> bool {
        unsafe { LLVMCanValueUseFastMathFlags(self.0) != 0 && LLVMGetFastMathFlags(self.0) != 0 }
    }

    pub fn incoming(self) -> Vec<(Value, Block)> {
        let edge = |i| unsafe {
            (Value(LLVMGetIncomingValue(self.0, i)), Block(LLVMGetIncomingBlock(self.0, i)))
        };
        (0..unsafe { LLVMCountIncoming(self.0) }).map(edge).collect()
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }

    /// The constant offset and the variable indices of a `getelementptr`.
    pub fn split_address(self, module: Module) -> Option<(i64, Vec<Index>)> {
        let mut terms = [shim::Term { index: std::ptr::null_mut(), stride: 0, bound: 0 }; 4];
        let mut constant = 0;
        let count = unsafe {
            shim::tweto_split_gep(module.0, self.0, &mut constant, terms.as_mut_ptr(), 4)
        };
        let indices = terms[..usize::try_from(count).ok()?].iter().map(|term| Index {
            value: Value(term.index),
            stride: term.stride,
            bound: (term.bound > 1).then_some(term.bound),
        });
        Some((constant, indices.collect()))
    }

    pub fn unsigned_max(self, module: Module) -> u64 {
        unsafe { shim::tweto_unsigned_max(module.0, self.0) }
    }

    /// The size of an `alloca` that is made once, on entry.
    pub fn static_size(self, module: Module) -> Option<u64> {
        unsafe { shim::tweto_is_static_alloca(self.0) }.then(|| {
            let element = module.size_of(Type(unsafe { LLVMGetAllocatedType(self.0) }));
            element * self.operand(0).as_integer().unwrap_or(1)
        })
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// The condition of a two-way branch.
    pub fn condition(self) -> Option<Value> {
        let is_conditional = self.is(Opcode::LLVMBr) && unsafe { LLVMIsConditional(self.0) } != 0;
        is_conditional.then(|| Value(unsafe { LLVMGetCondition(self.0) }))
    }

    pub fn set_weights(self, taken: u32, not_taken: u32) {
        self.set_all_weights(&[taken, not_taken]);
    }

    /// One for each successor.
    pub fn set_all_weights(self, weights: &[u32]) {
        let weights = weights.iter().map(|&weight| Type::int(32).constant(weight.into()));
        let items: Vec<_> = [Value::text("branch_weights")].into_iter().chain(weights).collect();
        self.set_node("prof", &items);
    }

    /// Puts a probe before this instruction: see `shim/probes.cpp`.
    pub fn add_probe(self, prefix: u8, operands: &[Value]) {
        unsafe { shim::tweto_add_probe(self.0, prefix, operands.as_ptr().cast(), operands.len()) }
    }

    // Calls

    pub fn is_call(self) -> bool {
        self.is(Opcode::LLVMCall) && !self.is_inert() || self.is(Opcode::LLVMInvoke)
    }

    /// Whether this is empty assembly that only informs LLVM, such as a pin: see `shim/pins.h`.
    pub fn is_inert(self) -> bool {
        unsafe { shim::tweto_is_inert(self.0) }
    }

    pub fn callee(self) -> Value {
        Value(unsafe { LLVMGetCalledValue(self.0) })
    }

    pub fn called_function(self) -> Option<Function> {
        self.is_call().then(|| self.callee().as_function()).flatten()
    }

    /// Whether this calls an intrinsic whose name starts with `prefix`.
    pub fn calls_intrinsic(self, prefix: &str) -> bool {
        self.called_function().is_some_and(|f| f.is_intrinsic() && f.name().starts_with(prefix))
    }

    pub fn is_indirect_call(self) -> bool {
        self.is_call() && self.callee().as_function().is_none() && !self.callee().is_inline_asm()
    }

    pub fn set_callee(self, callee: Function) {
        self.locate();
        unsafe { shim::tweto_set_callee(self.0, callee.0) }
    }

    pub fn call_type(self) -> Type {
        Type(unsafe { LLVMGetCalledFunctionType(self.0) })
    }

    pub fn call_convention(self) -> u32 {
        unsafe { LLVMGetInstructionCallConv(self.0) }
    }

    pub fn arguments(self) -> Vec<Value> {
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.0) } as usize).collect()
    }

    /// Whether the first argument is the place for the result.
    pub fn returns_in_memory(self) -> bool {
        let kind = super::function::attribute_kind("sret");
        !unsafe { LLVMGetCallSiteEnumAttribute(self.0, 1, kind) }.is_null()
    }

    /// The argument that is `this`, if the callee is a member. A place for the result may come first.
    pub fn receiver(self) -> Option<Value> {
        self.arguments().get(usize::from(self.returns_in_memory())).copied()
    }

    pub fn is_must_tail(self) -> bool {
        self.is(Opcode::LLVMCall)
            && unsafe { LLVMGetTailCallKind(self.0) } == LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    pub fn call_has(self, attribute: &str) -> bool {
        let kind = super::function::attribute_kind(attribute);
        !unsafe { LLVMGetCallSiteEnumAttribute(self.0, !0, kind) }.is_null()
            || self.called_function().is_some_and(|callee| callee.has(attribute))
    }

    pub fn call_add(self, attribute: &str) {
        unsafe { LLVMAddCallSiteAttribute(self.0, !0, super::function::attribute(attribute, 0)) }
    }

    pub fn call_remove(self, attribute: &str) {
        let kind = super::function::attribute_kind(attribute);
        unsafe { LLVMRemoveCallSiteEnumAttribute(self.0, !0, kind) }
    }

    /// Unlike metadata, a call's settings survive when inlining turns it into an invoke.
    pub fn call_setting(self, key: &str) -> Option<String> {
        let (name, length) = (key.as_ptr().cast(), key.len() as u32);
        super::function::text_of(unsafe {
            LLVMGetCallSiteStringAttribute(self.0, !0, name, length)
        })
    }

    pub fn call_set(self, key: &str, value: &str) {
        unsafe { LLVMAddCallSiteAttribute(self.0, !0, super::function::setting(key, value)) }
    }

    pub fn call_unset(self, key: &str) {
        unsafe {
            LLVMRemoveCallSiteStringAttribute(self.0, !0, key.as_ptr().cast(), key.len() as u32)
        }
    }

    pub fn asm_text(self) -> String {
        let mut length = 0;
        let text = unsafe { LLVMGetInlineAsmAsmString(self.0, &mut length) };
        borrowed(text, length)
    }

    pub fn asm_constraints(self) -> String {
        let mut length = 0;
        let text = unsafe { LLVMGetInlineAsmConstraintString(self.0, &mut length) };
        borrowed(text, length)
    }

    /// Returns the same call without an unwind edge.
    pub fn without_unwind(self) -> Value {
        Value(unsafe { shim::tweto_change_to_call(self.0) })
    }

    /// Puts a new block on the normal edge of an invoke.
    pub fn split_normal_edge(self) -> Block {
        Block(unsafe { shim::tweto_split_normal_edge(self.0) })
    }

    pub fn inline(self) -> bool {
        self.locate();
        unsafe { shim::tweto_inline(self.0) }
    }

    /// Makes `if condition { copy } else { self }`. Returns the copy and the branch.
    pub fn version(self, condition: Value) -> (Value, Value) {
        let mut branch = std::ptr::null_mut();
        let copy = unsafe { shim::tweto_version_call(self.0, condition.0, &mut branch) };
        (Value(copy), Value(branch))
    }

    // Metadata

    pub fn text(text: &str) -> Value {
        let string = unsafe { LLVMMDStringInContext2(context(), text.as_ptr().cast(), text.len()) };
        Value(unsafe { LLVMMetadataAsValue(context(), string) })
    }

    pub fn node(items: &[Value]) -> Value {
        let mut items: Vec<_> = items.iter().map(|i| unsafe { LLVMValueAsMetadata(i.0) }).collect();
        let node = unsafe { LLVMMDNodeInContext2(context(), items.as_mut_ptr(), items.len()) };
        Value(unsafe { LLVMMetadataAsValue(context(), node) })
    }

    pub fn as_text(self) -> Option<String> {
        let mut length = 0;
        let text = unsafe { LLVMGetMDString(self.0, &mut length) };
        (!text.is_null()).then(|| borrowed(text, length as usize))
    }

    pub fn metadata(self, kind: &str) -> Option<Value> {
        let has_any = unsafe { LLVMHasMetadata(self.0) } != 0;
        has_any.then(|| Value::optional(unsafe { LLVMGetMetadata(self.0, metadata_kind(kind)) }))?
    }

    /// The integer in the metadata `kind` of a function or an instruction.
    pub fn number_in(self, kind: &str) -> Option<u32> {
        unsafe { shim::tweto_number_in(self.0, super::c_string(kind).as_ptr()) }.try_into().ok()
    }

    pub fn set_node(self, kind: &str, items: &[Value]) {
        unsafe { LLVMSetMetadata(self.0, metadata_kind(kind), Value::node(items).0) }
    }

    pub fn remove_metadata(self, kind: &str) {
        unsafe { LLVMSetMetadata(self.0, metadata_kind(kind), std::ptr::null_mut()) }
    }
}

fn metadata_kind(name: &str) -> u32 {
    unsafe { LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32) }
}
