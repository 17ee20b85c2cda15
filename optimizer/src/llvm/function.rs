use super::{Block, Module, Opcode, Type, Value, borrowed, chain, context, message, shim};
use llvm_sys::LLVMLinkage;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

const WHOLE_FUNCTION: u32 = !0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Function(pub(super) LLVMValueRef);

impl Function {
    pub fn value(self) -> Value {
        Value(self.0)
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    pub fn rename(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.0) })
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn convention(self) -> u32 {
        unsafe { LLVMGetFunctionCallConv(self.0) }
    }

    pub fn is_intrinsic(self) -> bool {
        unsafe { LLVMGetIntrinsicID(self.0) != 0 }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    pub fn is_local(self) -> bool {
        let linkage = unsafe { LLVMGetLinkage(self.0) };
        matches!(linkage, LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    /// Neither local, nor inline, nor a template's instance.
    pub fn is_sole_definition(self) -> bool {
        unsafe { LLVMGetLinkage(self.0) == llvm_sys::LLVMLinkage::LLVMExternalLinkage }
    }

    pub fn export(self) {
        unsafe {
            LLVMSetLinkage(self.0, LLVMLinkage::LLVMExternalLinkage);
            LLVMSetAlignment(self.0, 16);
        }
    }

    pub fn parameters(self) -> Vec<Value> {
        (0..unsafe { LLVMCountParams(self.0) })
            .map(|index| Value(unsafe { LLVMGetParam(self.0, index) }))
            .collect()
    }

    pub fn entry(self) -> Block {
        Block(unsafe { LLVMGetEntryBasicBlock(self.0) })
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        chain(unsafe { LLVMGetFirstBasicBlock(self.0) }, LLVMGetNextBasicBlock).map(Block)
    }

    pub fn add_block(self) -> Block {
        Block(unsafe { LLVMAppendBasicBlockInContext(context(), self.0, c"".as_ptr()) })
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().flat_map(Block::instructions).collect()
    }

    pub fn calls(self) -> Vec<Value> {
        self.blocks().flat_map(Block::instructions).filter(|i| i.is_call()).collect()
    }

    pub fn size(self) -> usize {
        self.blocks().map(Block::size).sum()
    }

    pub fn personality(self) -> Option<Value> {
        unsafe { (LLVMHasPersonalityFn(self.0) != 0).then(|| Value(LLVMGetPersonalityFn(self.0))) }
    }

    /// Reads the body of a function of a lazily loaded module.
    pub fn materialize(self) -> bool {
        unsafe { shim::tweto_materialize(self.0) }
    }

    /// Makes an internal copy in `module`, with each global replaced as `globals` pairs them.
    pub fn copy(self, module: Module, name: &str, globals: &[[Value; 2]]) -> Function {
        let copy = module.add_function(name, self.ty());
        unsafe { shim::tweto_copy_body(copy.0, self.0, globals.as_ptr().cast(), globals.len()) };
        copy
    }

    /// The function that carries on from the transfer point of a `block`: see `shim/continuation.cpp`.
    pub fn continue_at(self, block: u32) -> Option<Function> {
        let made = unsafe { shim::tweto_continue_at(self.0, block) };
        (!made.is_null()).then_some(Function(made))
    }

    /// For a copy of what `continue_at` made.
    pub fn add_way_back(self, withdrawn: Value) {
        unsafe { shim::tweto_add_way_back(self.0, withdrawn.0) }
    }

    pub fn copy_signature_from(self, source: Function) {
        unsafe { shim::tweto_copy_signature(self.0, source.0) }
    }

    /// Makes this copy mean what the machine code of `original` does: see `shim/semantics.cpp`.
    pub fn keep_native_semantics(self, original: Function, is_helper: bool) {
        unsafe { shim::tweto_keep_native_semantics(self.0, original.0, is_helper) }
    }

    /// Drops what the declaration of a native function promises beyond the truth.
    pub fn distrust(self) {
        unsafe { shim::tweto_distrust_declaration(self.0) }
    }

    pub fn remove_unreachable_blocks(self) {
        unsafe { shim::tweto_remove_unreachable(self.0) }
    }

    /// Leaves the entry block with nothing but the locals. Returns the block that has the rest.
    pub fn detach_locals(self) -> Block {
        let entry = self.entry();
        let is_local = |i: &Value| unsafe { shim::tweto_is_static_alloca(i.0) };
        let locals: Vec<_> = entry.instructions().filter(is_local).collect();
        let body = entry.start().split_before();
        let builder = super::Builder::before(entry.terminator());
        locals.into_iter().for_each(|local| builder.adopt(local));
        body
    }

    /// Gives each invoke a normal successor of its own.
    pub fn isolate_invokes(self) {
        for invoke in self.calls().into_iter().filter(|call| call.is(Opcode::LLVMInvoke)) {
            invoke.split_normal_edge();
        }
    }

    pub fn is_valid(self) -> bool {
        unsafe {
            LLVMVerifyFunction(self.0, LLVMVerifierFailureAction::LLVMPrintMessageAction) == 0
        }
    }

    pub fn print(self) -> String {
        super::lines::without_references(&message(unsafe { LLVMPrintValueToString(self.0) }))
    }

    // Attributes

    pub fn has(self, name: &str) -> bool {
        self.has_at(WHOLE_FUNCTION, name)
    }

    pub fn parameter_has(self, index: usize, name: &str) -> bool {
        self.has_at(index as u32 + 1, name)
    }

    /// What a `byval` parameter points to a private copy of.
    pub fn copied_type(self, index: usize) -> Option<Type> {
        let (place, kind) = (index as u32 + 1, attribute_kind("byval"));
        let found = unsafe { LLVMGetEnumAttributeAtIndex(self.0, place, kind) };
        (!found.is_null()).then(|| Type(unsafe { LLVMGetTypeAttributeValue(found) }))
    }

    fn has_at(self, place: u32, name: &str) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.0, place, attribute_kind(name)) }.is_null()
    }

    pub fn add(self, name: &str) {
        self.add_valued(name, 0);
    }

    pub fn add_valued(self, name: &str, value: u64) {
        unsafe { LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute(name, value)) }
    }

    pub fn remove(self, name: &str) {
        unsafe { LLVMRemoveEnumAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute_kind(name)) }
    }

    pub fn setting(self, key: &str) -> Option<String> {
        let (name, length) = (key.as_ptr().cast(), key.len() as u32);
        text_of(unsafe { LLVMGetStringAttributeAtIndex(self.0, WHOLE_FUNCTION, name, length) })
    }

    pub fn set(self, key: &str, value: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, setting(key, value)) }
    }

    pub fn unset(self, key: &str) {
        let (name, length) = (key.as_ptr().cast(), key.len() as u32);
        unsafe { LLVMRemoveStringAttributeAtIndex(self.0, WHOLE_FUNCTION, name, length) }
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute {name}");
    kind
}

pub(super) fn attribute(name: &str, value: u64) -> LLVMAttributeRef {
    unsafe { LLVMCreateEnumAttribute(context(), attribute_kind(name), value) }
}

pub(super) fn setting(key: &str, value: &str) -> LLVMAttributeRef {
    let (key_length, length) = (key.len() as u32, value.len() as u32);
    let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
    unsafe { LLVMCreateStringAttribute(context(), key, key_length, value, length) }
}

pub(super) fn text_of(setting: LLVMAttributeRef) -> Option<String> {
    (!setting.is_null()).then(|| {
        let mut length = 0;
        let text = unsafe { LLVMGetStringAttributeValue(setting, &mut length) };
        borrowed(text, length as usize)
    })
}
