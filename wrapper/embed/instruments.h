// Recognises code that a sanitizer, a coverage tool or a profiler instruments.
//
// Such a unit gets no bitcode: a copy would lack the checks that are added later, and the optimiser
// may drop a call whose only effect is to be counted. UBSan's checks are ordinary code by now.
#pragma once
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

inline bool is_instrumented(const llvm::Function& function) {
    using llvm::Attribute;
    for (auto kind :
         {Attribute::SanitizeAddress, Attribute::SanitizeHWAddress, Attribute::SanitizeMemory,
          Attribute::SanitizeThread, Attribute::SanitizeNumericalStability, Attribute::SafeStack})
        if (function.hasFnAttribute(kind)) return true;
    for (auto name : {"instrument-function-entry", "instrument-function-entry-inlined",
                      "fentry-call", "xray-instruction-threshold"})
        if (function.hasFnAttribute(name)) return true;
    return false;
}

inline bool is_type_test(const llvm::Function& function) {
    return function.getIntrinsicID() == llvm::Intrinsic::type_test ||
           function.getIntrinsicID() == llvm::Intrinsic::public_type_test;
}

// Control-flow integrity branches on a test that only the link can answer, where
// -fwhole-program-vtables merely assumes it.
inline bool checks_types(const llvm::Function& function) {
    auto is_assumed = [](const llvm::User* test) {
        return all_of(test->users(), llvm::IsaPred<llvm::AssumeInst, llvm::PHINode>);
    };
    return function.getName().starts_with("llvm.type.checked.load") ||
           (is_type_test(function) && !all_of(function.users(), is_assumed));
}

inline bool is_instrument(const llvm::GlobalValue& value) {
    for (auto prefix : {"__llvm_gcov", "__profc_", "__sancov_", "__sanitizer_cov_", "__dfsan_",
                        "__memprof_", "__cyg_profile_func_"})
        if (value.getName().starts_with(prefix)) return true;
    return false;
}

inline bool has_instruments(const llvm::Module& module) {
    return any_of(module, is_instrumented) || any_of(module, checks_types) ||
           any_of(module.global_values(), is_instrument);
}
