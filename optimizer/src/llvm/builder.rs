use super::{Block, Function, Opcode, Predicate, Type, Value, context};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;
use std::ffi::c_char;

const UNNAMED: *const c_char = c"".as_ptr();

pub(crate) struct Builder(LLVMBuilderRef);

impl Builder {
    pub fn before(instruction: Value) -> Builder {
        let builder = Builder(unsafe { LLVMCreateBuilderInContext(context()) });
        unsafe { LLVMPositionBuilderBefore(builder.0, instruction.0) };
        builder
    }

    pub fn at_end(block: Block) -> Builder {
        let builder = Builder(unsafe { LLVMCreateBuilderInContext(context()) });
        unsafe { LLVMPositionBuilderAtEnd(builder.0, block.0) };
        builder
    }

    /// A stack slot that is made once, on entry.
    pub fn local(function: Function, size: u64, alignment: u32) -> Value {
        let builder = Builder::before(function.entry().start());
        let slot = unsafe { LLVMBuildAlloca(builder.0, Type::int(8).array(size).0, UNNAMED) };
        unsafe { LLVMSetAlignment(slot, alignment) };
        Value(slot)
    }

    /// Moves `instruction` here.
    pub fn adopt(&self, instruction: Value) {
        unsafe { LLVMInstructionRemoveFromParent(instruction.0) };
        self.insert(instruction);
    }

    pub(super) fn insert(&self, instruction: Value) {
        unsafe { LLVMInsertIntoBuilder(self.0, instruction.0) }
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.0, opcode, left.0, right.0, UNNAMED) })
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED) })
    }

    pub fn equal(&self, left: Value, right: Value) -> Value {
        self.compare(Predicate::LLVMIntEQ, left, right)
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.0, condition.0, yes.0, no.0, UNNAMED) })
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.0, value.0, UNNAMED) })
    }

    pub fn widen(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildIntCast2(self.0, value.0, Type::int(64).0, 0, UNNAMED) })
    }

    pub fn widen_signed(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildIntCast2(self.0, value.0, Type::int(64).0, 1, UNNAMED) })
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.0, opcode, value.0, to.0, UNNAMED) })
    }

    /// The same bits as another scalar, extended with zeros or cut short.
    pub fn convert(&self, value: Value, to: Type) -> Value {
        let integer = |ty: Type| Type::int(ty.scalar_bits().expect("it is a scalar"));
        let recast = |value: Value, to: Type| match (value.ty().is_pointer(), to.is_pointer()) {
            (true, false) => self.cast(Opcode::LLVMPtrToInt, value, to),
            (false, true) => self.cast(Opcode::LLVMIntToPtr, value, to),
            _ => self.cast(Opcode::LLVMBitCast, value, to),
        };
        let bits = recast(value, integer(value.ty()));
        recast(Value(unsafe { LLVMBuildIntCast2(self.0, bits.0, integer(to).0, 0, UNNAMED) }), to)
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(self.0, ty.0, UNNAMED) })
    }

    pub fn index(&self, base: Value, mut bytes: Value) -> Value {
        Value(unsafe { LLVMBuildGEP2(self.0, Type::int(8).0, base.0, &mut bytes.0, 1, UNNAMED) })
    }

    pub fn offset(&self, base: Value, bytes: i64) -> Value {
        self.index(base, Type::int(64).constant(bytes as u64))
    }

    /// The address needs no alignment.
    pub fn load(&self, ty: Type, address: Value) -> Value {
        let load = unsafe { LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED) };
        unsafe { LLVMSetAlignment(load, 1) };
        Value(load)
    }

    pub fn store(&self, value: Value, address: Value) {
        unsafe { LLVMBuildStore(self.0, value.0, address.0) };
    }

    pub fn copy_bytes(&self, to: Value, from: Value, size: u64) {
        let size = Type::int(64).constant(size).0;
        unsafe { LLVMBuildMemCpy(self.0, to.0, to.alignment(), from.0, from.alignment(), size) };
    }

    pub fn clear_bytes(&self, slot: Value, size: u64) {
        let (zero, size) = (Type::int(8).zero().0, Type::int(64).constant(size).0);
        unsafe { LLVMBuildMemSet(self.0, slot.0, zero, size, slot.alignment()) };
    }

    /// What the `local` held before is dead.
    pub fn start_lifetime(&self, local: Value, size: u64) {
        let (module, name) = (local.block().function().module(), "llvm.lifetime.start.p0");
        let ty = Type::void().function(&[Type::int(64), Type::pointer()]);
        let marker = module.function(name).unwrap_or_else(|| module.add_function(name, ty));
        self.call(marker, &[Type::int(64).constant(size), local]);
    }

    pub fn call(&self, callee: Function, arguments: &[Value]) -> Value {
        let (list, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        let call = unsafe { LLVMBuildCall2(self.0, callee.ty().0, callee.0, list, count, UNNAMED) };
        unsafe { LLVMSetInstructionCallConv(call, callee.convention()) };
        Value(call).locate();
        Value(call)
    }

    /// Ends the block by returning what `callee` gives for the function's own parameters.
    pub fn forward_to(&self, callee: Function) -> Value {
        let caller = Block(unsafe { LLVMGetInsertBlock(self.0) }).function();
        let call = self.call(callee, &caller.parameters());
        // Index 0 is the result. `byval`, `sret` and the extensions decide how values are passed.
        for index in 0..=caller.parameters().len() as u32 {
            unsafe {
                let count = LLVMGetAttributeCountAtIndex(caller.0, index) as usize;
                let mut attributes = vec![std::ptr::null_mut(); count];
                LLVMGetAttributesAtIndex(caller.0, index, attributes.as_mut_ptr());
                attributes.into_iter().for_each(|it| LLVMAddCallSiteAttribute(call.0, index, it));
            }
        }
        match call.ty() == Type::void() {
            true => unsafe { LLVMBuildRetVoid(self.0) },
            false => unsafe { LLVMBuildRet(self.0, call.0) },
        };
        call
    }

    pub fn jump(&self, to: Block) {
        unsafe { LLVMBuildBr(self.0, to.0) };
    }

    /// Goes to the side whose position is `value`, or else to the first.
    pub fn switch(&self, value: Value, sides: &[Block]) {
        let switch = unsafe { LLVMBuildSwitch(self.0, value.0, sides[0].0, sides.len() as u32) };
        for (side, case) in sides.iter().zip(0..).skip(1) {
            unsafe { LLVMAddCase(switch, value.ty().constant(case).0, side.0) };
        }
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(unsafe { LLVMBuildCondBr(self.0, condition.0, yes.0, no.0) })
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}
