// Probes in specialised code, and their numbers in the bitcode. `protocol/src/probes.rs` describes
// both, and `src/llvm/shim.rs` declares these.
#include "pins.h"
#include <llvm-c/Core.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

using namespace llvm;

extern "C" {

// The integer in the metadata `kind` of a function or an instruction, or -1.
int64_t tweto_number_in(LLVMValueRef handle, const char* kind) {
    auto* function = dyn_cast<Function>(unwrap(handle));
    MDNode* node =
        function ? function->getMetadata(kind) : unwrap<Instruction>(handle)->getMetadata(kind);
    return node ? mdconst::extract<ConstantInt>(node->getOperand(0))->getZExtValue() : -1;
}

// `operands` is the counter, and for a site also the target and the receiver. To LLVM the probe
// has an effect of its own, so it runs exactly as often as its place does.
void tweto_add_probe(LLVMValueRef before, uint8_t prefix, const LLVMValueRef* operands,
                     size_t count) {
    IRBuilder<> builder(unwrap<Instruction>(before));
    SmallVector<Value*> values;
    for (size_t i = 0; i < count; ++i) values.push_back(unwrap(operands[i]));
    SmallVector<Type*> types(count, builder.getPtrTy());
    std::string text = ".p2align 4,,3; .byte " + std::to_string(prefix) + "; nopl $0";
    StringRef constraints = count == 1 ? "*m,~{flags}" : "*m,{rax},{rdi},~{r11},~{flags}";
    auto* type = FunctionType::get(builder.getVoidTy(), types, false);
    CallInst* probe = builder.CreateCall(InlineAsm::get(type, text, constraints, true), values);
    LLVMContext& context = builder.getContext();
    probe->addParamAttr(0, Attribute::get(context, Attribute::ElementType, builder.getInt32Ty()));
    probe->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
    probe->setDoesNotThrow();
    probe->addFnAttr(Attribute::WillReturn);
    probe->addFnAttr(Attribute::get(context, tweto::inert, "probe"));
}

// Defines, in place of the declaration `handle`, a variable of zeros that the plugin can look up
// and that code reaches without a table.
void tweto_define_exported(LLVMValueRef handle, uint64_t size) {
    auto* declared = unwrap<GlobalVariable>(handle);
    auto* type = ArrayType::get(Type::getInt8Ty(declared->getContext()), size);
    auto* defined = new GlobalVariable(*declared->getParent(), type, false,
                                       GlobalValue::ExternalLinkage, Constant::getNullValue(type));
    defined->setVisibility(GlobalValue::ProtectedVisibility);
    defined->setAlignment(declared->getAlign());
    defined->takeName(declared);
    declared->replaceAllUsesWith(defined);
    declared->eraseFromParent();
}
}
