use super::{Value, context};
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub fn int(bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(context(), bits) })
    }

    pub fn pointer() -> Type {
        Type(unsafe { LLVMPointerTypeInContext(context(), 0) })
    }

    pub fn void() -> Type {
        Type(unsafe { LLVMVoidTypeInContext(context()) })
    }

    pub fn array(self, length: u64) -> Type {
        Type(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// The type of a function that returns `self`.
    pub fn function(self, parameters: &[Type]) -> Type {
        let (list, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Type(unsafe { LLVMFunctionType(self.0, list, count, 0) })
    }

    pub fn is_pointer(self) -> bool {
        self == Type::pointer()
    }

    pub fn int_bits(self) -> Option<u32> {
        unsafe {
            (LLVMGetTypeKind(self.0) == LLVMIntegerTypeKind).then(|| LLVMGetIntTypeWidth(self.0))
        }
    }

    /// The width of a pointer, a float, a double or an integer that fits a register.
    pub fn scalar_bits(self) -> Option<u32> {
        match unsafe { LLVMGetTypeKind(self.0) } {
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ if self.is_pointer() => Some(64),
            _ => self.int_bits().filter(|&bits| bits <= 64),
        }
    }

    pub fn is_floating(self) -> bool {
        match unsafe { LLVMGetTypeKind(self.0) } {
            LLVMVectorTypeKind => Type(unsafe { LLVMGetElementType(self.0) }).is_floating(),
            kind => matches!(
                kind,
                LLVMHalfTypeKind
                    | LLVMFloatTypeKind
                    | LLVMDoubleTypeKind
                    | LLVMX86_FP80TypeKind
                    | LLVMFP128TypeKind
            ),
        }
    }

    /// Of a structure.
    pub fn fields(self) -> Option<Vec<Type>> {
        let field = |index| Type(unsafe { LLVMStructGetTypeAtIndex(self.0, index) });
        (unsafe { LLVMGetTypeKind(self.0) } == LLVMStructTypeKind)
            .then(|| (0..unsafe { LLVMCountStructElementTypes(self.0) }).map(field).collect())
    }

    pub fn is_vector(self) -> bool {
        unsafe { LLVMGetTypeKind(self.0) == LLVMVectorTypeKind }
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(self.0) != 0 }
    }

    /// The scalar of this type that has these bits.
    pub fn constant(self, bits: u64) -> Value {
        let integer = |ty: Type| unsafe { LLVMConstInt(ty.0, bits, 0) };
        Value(match self.scalar_bits() {
            _ if self.int_bits().is_some() => integer(self),
            _ if self.is_pointer() => unsafe { LLVMConstIntToPtr(integer(Type::int(64)), self.0) },
            width => unsafe { LLVMConstBitCast(integer(Type::int(width.unwrap_or(64))), self.0) },
        })
    }

    pub fn zero(self) -> Value {
        Value(unsafe { LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value {
        Value(unsafe { LLVMGetPoison(self.0) })
    }
}
