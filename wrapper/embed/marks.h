// A mark tells the optimiser something of an address, and passes that address on. It is one of
// LLVM's annotations, with null in place of the file that a program's own annotations name.
#pragma once
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace marks {

using namespace llvm;

inline CallInst* add(IRBuilder<>& builder, Value* address, Value* first, uint32_t number,
                     Value* last) {
    Type* pointer = builder.getPtrTy();
    return builder.CreateIntrinsic(
        Intrinsic::ptr_annotation, {pointer, pointer},
        {address, first, Constant::getNullValue(pointer), builder.getInt32(number), last});
}

inline bool is_mark(const User& user) {
    auto* call = dyn_cast<IntrinsicInst>(&user);
    return call && call->getIntrinsicID() == Intrinsic::ptr_annotation &&
           isa<ConstantPointerNull>(call->getArgOperand(2));
}

// For the native code, once the bitcode has been copied.
inline void drop_all(Module& module) {
    for (Function& function : make_filter_range(module, std::mem_fn(&Function::isIntrinsic)))
        for (User* user : make_early_inc_range(function.users())) {
            if (!is_mark(*user)) continue;
            user->replaceAllUsesWith(user->getOperand(0));
            cast<Instruction>(user)->eraseFromParent();
        }
}

} // namespace marks
