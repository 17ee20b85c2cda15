// Prepares the code of SystemC's data types for the optimiser, before any of it is inlined.
// `optimizer/src/passes/idioms/` reads the marks, and `bridge/src/library.rs` has their names.
#pragma once
#include "../../bridge/runtime/helpers/vector_names.h"
#include "widths.h"

namespace data_types {

using namespace llvm;

constexpr char block_mark[] = "tweto-block";

// The mangled name of T, if `name` is that of sc_vpool<T>::allocate for a data type.
inline StringRef class_of_ring(StringRef name) {
    const bool is_allocate =
        name.consume_front("_ZN7sc_core8sc_vpoolI") && name.consume_back("E8allocateEv");
    return is_allocate && name.starts_with("N5sc_dt") ? name : "";
}

// Weak, since a library need not export it.
inline Constant* vtable_of(Module& module, StringRef mangled_class) {
    const std::string name = ("_ZTV" + mangled_class).str();
    if (GlobalValue* known = module.getNamedValue(name)) return known;
    return new GlobalVariable(module, PointerType::getUnqual(module.getContext()), true,
                              GlobalValue::ExternalWeakLinkage, nullptr, name);
}

// LLVM may merge and copy the arithmetic that finds a slot, but each mark stays one new slot. It
// has the slot's vtable, its size and the ring.
inline void mark_slot(Function& allocate, StringRef mangled_class) {
    auto* end = dyn_cast<ReturnInst>(allocate.back().getTerminator());
    auto steps = make_filter_range(instructions(allocate), [](Instruction& step) {
        return isa<GetElementPtrInst>(step) && !isa<Constant>(step.getOperand(1));
    });
    if (!end || !hasSingleElement(steps)) return;
    Type* type = cast<GetElementPtrInst>(*steps.begin()).getSourceElementType();
    IRBuilder<> builder(end);
    const uint32_t size = allocate.getDataLayout().getTypeAllocSize(type);
    Value* vtable = vtable_of(*allocate.getParent(), mangled_class);
    end->setOperand(0,
                    marks::add(builder, end->getReturnValue(), vtable, size, allocate.getArg(0)));
}

// The digits of vectors and big integers, and the parts of a vector's concatenation.
inline void mark_blocks(Function& function) {
    for (Instruction& instruction : instructions(function)) {
        auto* call = dyn_cast<CallBase>(&instruction);
        Function* callee = call ? call->getCalledFunction() : nullptr;
        if (callee && is_contained({"_Znwm", "_Znam", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm"},
                                   callee->getName()))
            call->addFnAttr(Attribute::get(function.getContext(), block_mark));
    }
}

inline void prepare(Module& module) {
    widths::mark(module);
    for (Function& function : module) {
        const StringRef name = function.getName();
        if (tweto::must_stay_a_call(name)) {
            if (!function.hasFnAttribute(Attribute::AlwaysInline))
                function.addFnAttr(Attribute::NoInline);
        } else if (function.hasAvailableExternallyLinkage() && tweto::is_worth_a_copy(name)) {
            function.setLinkage(GlobalValue::InternalLinkage);
        }
        if (function.isDeclaration()) continue;
        if (name.starts_with("_ZN5sc_dt") || name.starts_with("_ZNK5sc_dt")) mark_blocks(function);
        if (StringRef type = class_of_ring(name); !type.empty()) mark_slot(function, type);
    }
}

} // namespace data_types
