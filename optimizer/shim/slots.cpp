// Doubtful slots: names for addresses that LLVM must not take for objects of their own.
// `src/analysis/aliasing.rs` has the rule, and `src/llvm/shim.rs` declares these.
//
// To LLVM, an alias that the linker may replace is a constant that can point anywhere. An alias
// cannot be left undefined, though, so it becomes an external variable once LLVM's passes are done.
#include "pins.h"
#include <llvm-c/Core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

bool is_doubtful(const Value* value) {
    return isa<GlobalAlias>(value) || (isa<ConstantExpr, ConstantAggregate>(value) &&
                                       any_of(cast<User>(value)->operand_values(), is_doubtful));
}

Value* hidden(IRBuilder<>& builder, Value* constant) {
    if (!is_doubtful(constant)) return constant;
    Type* type = constant->getType();
    if (type->isIntOrPtrTy())
        return tweto::call_inert(builder, type, constant, "=r,0", "address", MemoryEffects::none());
    auto* parts = dyn_cast<ConstantAggregate>(constant);
    for (unsigned i = 0; parts && i < parts->getNumOperands(); ++i) {
        Value* part = hidden(builder, parts->getOperand(i));
        constant = type->isVectorTy() ? builder.CreateInsertElement(constant, part, i)
                                      : builder.CreateInsertValue(constant, part, i);
    }
    return constant;
}

// The code generator has an alias analysis too, so it gets each address from assembly.
void hide_addresses(Function& function) {
    for (Instruction* user : to_vector(make_pointer_range(instructions(function))))
        for (Use& use : user->operands()) {
            if (isa<ICmpInst>(user) || !is_doubtful(use)) continue;
            auto* phi = dyn_cast<PHINode>(user);
            IRBuilder<> builder(phi ? phi->getIncomingBlock(use)->getTerminator() : user);
            Value* address = hidden(builder, use);
            if (phi) phi->setIncomingValueForBlock(phi->getIncomingBlock(use), address);
            use.set(address);
        }
}

} // namespace

extern "C" {

LLVMValueRef tweto_add_doubtful_slot(LLVMModuleRef handle, const char* name) {
    Module& module = *unwrap(handle);
    Type* byte = Type::getInt8Ty(module.getContext());
    // An alias needs something to stand for. Nothing ever reaches it.
    auto* anchor = new GlobalVariable(module, byte, false, GlobalValue::LinkOnceAnyLinkage,
                                      Constant::getNullValue(byte), "anchor");
    return wrap(GlobalAlias::create(ArrayType::get(byte, 0), 0, GlobalValue::LinkOnceAnyLinkage,
                                    name, anchor, &module));
}

void tweto_resolve_doubtful_slots(LLVMModuleRef handle) {
    Module& module = *unwrap(handle);
    for_each(module, hide_addresses);
    for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
        auto* anchor = cast<GlobalVariable>(alias.getAliasee());
        auto* slot = new GlobalVariable(module, alias.getValueType(), false,
                                        GlobalValue::ExternalLinkage, nullptr);
        slot->takeName(&alias);
        alias.replaceAllUsesWith(slot);
        alias.eraseFromParent();
        anchor->eraseFromParent();
    }
}
}
