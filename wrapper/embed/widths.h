// Marks each address that the source types as an sc_bv<W> or an sc_lv<W> with its W, for
// `optimizer/src/passes/idioms/widths.rs`.
//
// Each such class has a struct of its own, whose name does not say W. The names of its member
// functions do.
#pragma once
#include "marks.h"
#include <llvm/IR/InstIterator.h>

namespace widths {

using namespace llvm;

// Zero unless `name` is that of a member of such a class.
inline uint32_t of_member(StringRef name) {
    uint32_t width;
    const bool is_member =
        (name.consume_front("_ZN5sc_dt5sc_bvILi") || name.consume_front("_ZN5sc_dt5sc_lvILi")) &&
        !name.consumeInteger(10, width) && name.starts_with("EE");
    return is_member ? width : 0;
}

inline StructType* vector_at(Value* address) {
    Type* type = nullptr;
    if (auto* step = dyn_cast<GetElementPtrInst>(address)) type = step->getResultElementType();
    if (auto* local = dyn_cast<AllocaInst>(address)) type = local->getAllocatedType();
    auto* named = dyn_cast_or_null<StructType>(type);
    if (!named || !named->hasName()) return nullptr;
    StringRef name = named->getName();
    const bool is_vector = name.consume_front("class.sc_dt::") &&
                           is_contained({"sc_bv", "sc_lv"}, name.split('.').first);
    return is_vector ? named : nullptr;
}

// A struct that is used with two widths, which takes a cast, gets zero.
inline DenseMap<Type*, uint32_t> of_structs(Module& module) {
    DenseMap<Type*, uint32_t> found;
    for (Function& member : module) {
        const uint32_t width = of_member(member.getName());
        if (width == 0) continue;
        for (User* user : member.users()) {
            auto* call = dyn_cast<CallBase>(user);
            if (!call || call->getCalledFunction() != &member || call->arg_empty()) continue;
            if (StructType* type = vector_at(call->getArgOperand(0))) {
                uint32_t& known = found.try_emplace(type, width).first->second;
                if (known != width) known = 0;
            }
        }
    }
    return found;
}

inline void mark(Module& module) {
    const DenseMap<Type*, uint32_t> known = of_structs(module);
    if (known.empty()) return;
    Value* null = ConstantPointerNull::get(PointerType::getUnqual(module.getContext()));
    for (Function& function : module)
        for (Instruction& instruction : instructions(function)) {
            auto* step = dyn_cast<GetElementPtrInst>(&instruction);
            const uint32_t width = step ? known.lookup(step->getResultElementType()) : 0;
            if (width == 0 || step->getType() != null->getType()) continue;
            IRBuilder<> builder(step->getNextNode());
            CallInst* mark = marks::add(builder, null, null, width, null);
            mark->setDoesNotAccessMemory();
            step->replaceAllUsesWith(mark);
            mark->setArgOperand(0, step);
        }
}

} // namespace widths
