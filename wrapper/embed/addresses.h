// Records the native address of everything that a unit's bitcode names, without changing what the
// linker and the loader do with the program.
//
// - Each function has a record of its own, which the linker keeps only if it keeps that very copy
//   of the function. So dead code stays dead, and no bitcode speaks for another unit's copy.
// - A function of another file that is only called is named by its PLT entry, so it binds lazily.
// - A symbol that the native code has ceased to use becomes a weak reference.
#pragma once
#include "notes.h"
#include "unit.h"
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace addresses {

using namespace llvm;

// Marks an index whose address is null in the native code too.
constexpr uint32_t may_be_null = 1u << 31;

struct Reference {
    Constant* target = nullptr;
    bool is_lazy = false;
    uint32_t flags = 0;
};

// The wrapper sets this with -fno-integrated-as. GNU as cannot take the distance to a PLT entry,
// and warns of a note that is tied to a function.
inline bool is_for_gnu_as() { return std::getenv("TWETO_GNU_AS"); }

inline bool is_for_lto(const Module& module) { return module.getModuleFlag("EnableSplitLTOUnit"); }

// Link-time optimisation loses track of a function that another file overrides, and moves whatever
// is tied to one that has a type. An inline function's group still takes its record along.
inline bool can_tie_record_to(const Function& function) {
    bool may_move = function.isWeakForLinker() || function.hasMetadata(LLVMContext::MD_type);
    return !is_for_gnu_as() && !(may_move && is_for_lto(*function.getParent()));
}

// In a section of its own, which keeps no other code alive.
inline Function* make_locator(GlobalValue& variable) {
    auto* type = FunctionType::get(variable.getType(), false);
    auto* locator =
        Function::Create(type, GlobalValue::InternalLinkage, "tweto.locate", variable.getParent());
    locator->setDoesNotThrow();
    locator->setSection((".text." + locator->getName()).str());
    IRBuilder<> builder(BasicBlock::Create(variable.getContext(), "", locator));
    builder.CreateRet(builder.CreateThreadLocalAddress(&variable));
    return locator;
}

// The code generator may yet call the C library for an intrinsic.
inline bool is_unused(GlobalValue& value, const TargetLibraryInfoImpl& library) {
    value.removeDeadConstantUsers();
    LibFunc known;
    return value.isDeclaration() && value.use_empty() &&
           !library.getLibFunc(value.getName(), known);
}

inline Reference refer_to(const Unit::Symbol& symbol, const TargetLibraryInfoImpl& library) {
    auto* value = dyn_cast_or_null<GlobalValue>(symbol.original);
    if (!value) return {};
    if (value->isThreadLocal())
        return {is_unused(*value, library) ? nullptr : make_locator(*value)};
    if (value->hasExternalWeakLinkage()) return {value, false, may_be_null};
    if (is_unused(*value, library)) {
        value->setLinkage(GlobalValue::ExternalWeakLinkage);
        value->setDSOLocal(!value->hasDefaultVisibility());
        return {value};
    }
    auto* function = dyn_cast<Function>(value);
    if (function && symbol.is_only_called && function->isDeclaration() &&
        function->hasDefaultVisibility() && function->getCallingConv() == CallingConv::C &&
        !function->hasFnAttribute(Attribute::NonLazyBind) && !function->hasAddressTaken() &&
        !is_for_gnu_as()) {
        // Without -fPIC every function counts as local, and its PLT entry would become its address.
        function->setDSOLocal(false);
        return {DSOLocalEquivalent::get(function), true};
    }
    return {value};
}

// Another file may override the symbol, so this names the body itself. Link-time optimisation
// cannot drop a group that has an alias, but there the copies of an inline function are all alike.
inline Constant* own_body(Function& function) {
    if (function.hasLocalLinkage()) return &function;
    if (function.hasComdat() && is_for_lto(*function.getParent()))
        return function.hasLinkOnceODRLinkage() || function.hasWeakODRLinkage() ? &function
                                                                                : nullptr;
    return GlobalAlias::create(GlobalValue::PrivateLinkage, "tweto.body", &function);
}

// Writable until it is relocated: in read-only data, a pointer into a library would cost a copy of
// the variable or a PLT entry in place of the function.
inline GlobalVariable* add_table(Function& function, ArrayRef<Constant*> pointers) {
    auto* type = ArrayType::get(function.getType(), pointers.size());
    auto* table =
        new GlobalVariable(*function.getParent(), type, false, GlobalValue::PrivateLinkage,
                           ConstantArray::get(type, pointers), "tweto.table");
    StringRef name = GlobalValue::dropLLVMManglingEscape(function.getName());
    table->setSection((".data.rel.ro.tweto." + (function.hasComdat() ? "inline" : name)).str());
    table->setComdat(function.getComdat());
    table->setAlignment(Align(8));
    return table;
}

inline GlobalVariable* add_record(Function& function, const Unit::Body& body, Constant* bitcode,
                                  ArrayRef<Reference> references) {
    SmallVector<Constant*, 16> pointers = {own_body(function)};
    if (!pointers[0]) return nullptr;
    SmallVector<uint32_t, 16> indices = {body.symbol}, lazy;
    for (unsigned index : body.named) {
        const Reference& reference = references[index];
        if (reference.is_lazy) {
            lazy.push_back(index);
        } else if (reference.target) {
            pointers.push_back(reference.target);
            indices.push_back(index | reference.flags);
        }
    }
    Note note(*function.getParent(), "TwetoFn");
    note.add(bitcode);
    note.add(add_table(function, pointers));
    note.add(indices.size());
    for (uint32_t index : indices) note.add(index);
    for (uint32_t index : lazy) {
        note.add(index);
        note.add(references[index].target);
    }
    bool is_tied = can_tie_record_to(function);
    auto* record = note.finish("tweto.record", is_tied ? ".note.tweto.functions" : ".note.tweto");
    record->setComdat(function.getComdat());
    if (is_tied)
        record->setMetadata(LLVMContext::MD_associated,
                            MDNode::get(function.getContext(), ValueAsMetadata::get(&function)));
    return record;
}

inline void record(Module& module, const Unit& unit, StringRef note_name) {
    auto add_data = [&](Constant* data, StringRef name) {
        auto* variable = new GlobalVariable(module, data->getType(), true,
                                            GlobalValue::PrivateLinkage, data, name);
        variable->setSection((".rodata." + name).str());
        return variable;
    };
    LLVMContext& context = module.getContext();
    auto* bitcode =
        add_data(ConstantDataArray::getString(context, unit.bitcode, false), "tweto.bitcode");
    uint64_t hash = xxh3_64bits(unit.bitcode.str());
    Note note(module, "Tweto");
    note.add(bitcode);
    for (uint32_t word : {unit.bitcode.size(), unit.symbols.size(), hash, hash >> 32})
        note.add(word);
    note.add(add_data(ConstantDataArray::get(context, unit.fingerprints), "tweto.fingerprints"));
    std::vector<GlobalValue*> notes = {note.finish(note_name, ".note.tweto")};

    BitVector is_named(unit.symbols.size());
    for (const Unit::Body& body : unit.bodies)
        for (unsigned index : body.named) is_named.set(index);
    std::vector<Reference> references(unit.symbols.size());
    TargetLibraryInfoImpl library{Triple(module.getTargetTriple())};
    for (unsigned index : is_named.set_bits())
        references[index] = refer_to(unit.symbols[index], library);
    for (const Unit::Body& body : unit.bodies) {
        auto* function = dyn_cast_or_null<Function>(unit.symbols[body.symbol].original);
        if (!function || function->isDeclaration()) continue;
        if (auto* record = add_record(*function, body, bitcode, references))
            notes.push_back(record);
    }
    appendToCompilerUsed(module, notes);
}

} // namespace addresses
