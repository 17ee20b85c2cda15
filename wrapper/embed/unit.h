// Takes the copy of a module's code that the object will carry.
#pragma once
#include "fingerprints.h"
#include "instruments.h"
#include "lines.h"
#include "marks.h"
#include "probes.h"
#include "transfers.h"
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

struct Unit {
    struct Symbol {
        llvm::WeakTrackingVH original;
        // Any address that reaches the function will do.
        bool is_only_called;
    };
    struct Body {
        unsigned symbol;
        // The symbols that it mentions.
        llvm::SmallSetVector<unsigned, 8> named;
    };

    llvm::SmallString<0> bitcode;
    // The bitcode's functions, then its variables.
    std::vector<Symbol> symbols;
    std::vector<Body> bodies;
    std::vector<uint64_t> fingerprints;
};

// Metadata never reaches the object. The linker may discard a local symbol with its group, so
// nothing outside may refer to it.
inline bool has_address(const llvm::GlobalValue& value) {
    return !value.getName().starts_with("llvm.") && value.getSection() != "llvm.metadata" &&
           value.getAddressSpace() == 0 && !(value.hasLocalLinkage() && value.hasComdat());
}

// An annotation passes its first argument on, and names text that has no address.
inline void drop_annotations(llvm::Module& copy) {
    using namespace llvm;
    for (Function& function : copy) {
        if (!is_contained(
                {Intrinsic::annotation, Intrinsic::ptr_annotation, Intrinsic::var_annotation},
                function.getIntrinsicID()))
            continue;
        for (User* user : make_early_inc_range(function.users())) {
            if (marks::is_mark(*user)) continue;
            auto* call = cast<CallInst>(user);
            if (!call->use_empty()) call->replaceAllUsesWith(call->getArgOperand(0));
            call->eraseFromParent();
        }
    }
}

// The native code is about to get these answers. With constant arguments, the optimiser would give
// others, and might reach a call that the program never links.
inline void answer_compile_time_questions(llvm::Module& copy) {
    using namespace llvm;
    auto answer = [&](Function& question, IntrinsicInst& call) -> Value* {
        if (is_type_test(question)) return ConstantInt::getTrue(call.getType());
        if (question.getIntrinsicID() == Intrinsic::is_constant) {
            auto* argument = dyn_cast<Constant>(call.getArgOperand(0));
            return ConstantInt::getBool(call.getType(), argument && argument->isManifestConstant());
        }
        bool asks_size = question.getIntrinsicID() == Intrinsic::objectsize;
        return asks_size ? lowerObjectSizeCall(&call, copy.getDataLayout(), nullptr, true)
                         : nullptr;
    };
    SmallSetVector<Function*, 4> changed;
    for (Function& question : make_filter_range(copy, std::mem_fn(&Function::isIntrinsic)))
        for (User* user : make_early_inc_range(question.users())) {
            auto* call = dyn_cast<IntrinsicInst>(user);
            Value* value = call ? answer(question, *call) : nullptr;
            if (!value) break;
            call->replaceAllUsesWith(value);
            changed.insert(call->getFunction());
            call->eraseFromParent();
        }
    for (Function* function : changed) {
        for (BasicBlock& block : *function) SimplifyInstructionsInBlock(&block);
        removeUnreachableBlocks(*function);
    }
}

inline void list_named(const llvm::User& user,
                       const llvm::DenseMap<const llvm::Value*, unsigned>& numbers,
                       Unit::Body& body) {
    using namespace llvm;
    for (const Value* operand : user.operand_values()) {
        if (!isa<Constant>(operand) || isa<BlockAddress>(operand)) continue;
        if (!isa<GlobalValue>(operand))
            list_named(*cast<Constant>(operand), numbers, body);
        else if (auto found = numbers.find(operand); found != numbers.end())
            body.named.insert(found->second);
    }
}

// Plants probes and transfer points, and returns the variable that describes both. Tweto's runtime
// gets neither: its branches have their weights in its source.
inline llvm::GlobalVariable* plant(llvm::Module& module, llvm::Module& copy,
                                   llvm::ValueToValueMapTy& copies) {
    using namespace llvm;
    if (module.getNamedGlobal("tweto_hook_taken")) return nullptr;
    DenseMap<Value*, uint64_t> indices;
    for (auto [index, function] : enumerate(copy)) indices[&function] = index;
    probes::Planter probes(module, copies);
    transfers::Planter points(module, copies);
    for (Function& function : module) {
        auto* copied = dyn_cast_or_null<Function>(copies.lookup(&function));
        if (!copied || copied->isDeclaration()) continue;
        points.add(function, *copied, indices[copied]);
        probes.add(function, *copied);
    }
    GlobalVariable* counters = probes.finish();
    auto word = [&](uint64_t number) {
        return ConstantInt::get(Type::getInt64Ty(module.getContext()), number);
    };
    auto* fields = ConstantStruct::getAnon({word(probes::magic), counters,
                                            word(counters->getValueType()->getArrayNumElements()),
                                            points.finish(), word(points.count())});
    return new GlobalVariable(module, fields->getType(), true, GlobalValue::PrivateLinkage, fields,
                              "tweto.probes");
}

// Keeps function bodies only. The optimiser reads variables from the live process.
inline Unit copy_unit(llvm::Module& module) {
    using namespace llvm;
    ValueToValueMapTy copies;
    auto copy = CloneModule(module, copies, [](const GlobalValue* value) {
        auto* function = dyn_cast<Function>(value);
        return function && has_address(*function) && !function->hasAvailableExternallyLinkage();
    });
    DenseMap<const Value*, GlobalValue*> originals;
    for (GlobalValue& value : module.global_values()) originals[copies[&value]] = &value;
    reduce_debug_information(*copy);
    answer_compile_time_questions(*copy);
    drop_annotations(*copy);
    copy->setModuleInlineAsm("");
    for (GlobalValue& value : make_early_inc_range(copy->global_values())) {
        value.removeDeadConstantUsers();
        if (value.isDeclaration() && value.use_empty()) value.eraseFromParent();
    }
    // The plugin finds the counters through the last symbol, which every function counts as naming.
    GlobalVariable* counters = plant(module, *copy, copies);
    if (counters)
        originals[new GlobalVariable(*copy, counters->getValueType(), true,
                                     GlobalValue::ExternalLinkage, nullptr, counters->getName())] =
            counters;

    Unit unit;
    raw_svector_ostream stream(unit.bitcode);
    WriteBitcodeToFile(*copy, stream);
    DenseMap<const Value*, unsigned> numbers;
    fingerprints::Table table(*copy);
    for (GlobalObject& copied : copy->global_objects()) {
        table.add_symbol(copied, originals[&copied]);
        auto* function = dyn_cast<Function>(&copied);
        if (has_address(copied) && originals[&copied] && has_address(*originals[&copied]))
            numbers[&copied] = unit.symbols.size();
        unit.symbols.push_back({originals[&copied], function && !function->hasAddressTaken()});
    }
    for (Function& function : *copy) {
        table.add_function(function);
        if (function.isDeclaration()) continue;
        Unit::Body body{numbers[&function], {}};
        list_named(function, numbers, body);
        for (Instruction& instruction : instructions(function))
            list_named(instruction, numbers, body);
        if (counters) body.named.insert(unit.symbols.size() - 1);
        unit.bodies.push_back(std::move(body));
    }
    unit.fingerprints = std::move(table.words);
    return unit;
}
