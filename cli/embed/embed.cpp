// A clang pass plugin that makes each object carry its own bitcode and the native address of
// everything that the bitcode names.
//
// It runs after inlining and before vectorisation. Taking the addresses here also stops later
// passes from changing a signature or dropping a variable that the bitcode relies on.
// `plugin/src/images.rs` reads the note, and `Unit` in `protocol/src/snapshot.rs` describes the
// rest.
#include "lines.h"
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/xxhash.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace {

constexpr unsigned unit_format = 1;
constexpr char note_name[] = "tweto.note";

// Sanitizers instrument after this point, so a copy made here would lose their checks.
bool is_sanitized(const Function& function) {
    for (auto kind : {Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                      Attribute::SanitizeMemory, Attribute::SanitizeThread})
        if (function.hasFnAttribute(kind)) return true;
    return false;
}

bool wants_bitcode(const Module& module) {
    Triple target(module.getTargetTriple());
    return target.getArch() == Triple::x86_64 && target.isOSLinux() && !target.isX32() &&
           !module.getNamedGlobal(note_name) && none_of(module, is_sanitized) &&
           any_of(module, [](const Function& function) { return !function.isDeclaration(); });
}

// The linker may discard a local symbol with its group, so nothing outside may refer to it.
bool has_address(const GlobalValue& value) {
    return !value.getName().starts_with("llvm.") && !(value.hasLocalLinkage() && value.hasComdat());
}

Function* make_locator(GlobalValue& variable) {
    auto* type = FunctionType::get(variable.getType(), false);
    auto* locator =
        Function::Create(type, GlobalValue::InternalLinkage, "tweto.locate", variable.getParent());
    locator->setDoesNotThrow();
    IRBuilder<> builder(BasicBlock::Create(variable.getContext(), "", locator));
    builder.CreateRet(builder.CreateThreadLocalAddress(&variable));
    return locator;
}

// Another file may override the symbol, so this names the body itself. Copies of an inline
// function are interchangeable.
Constant* own_body(Function& function) {
    if (function.hasComdat())
        return function.hasLinkOnceODRLinkage() || function.hasWeakODRLinkage() ? &function
                                                                                : nullptr;
    if (function.hasLocalLinkage()) return &function;
    return GlobalAlias::create(GlobalValue::PrivateLinkage, "tweto.body", &function);
}

GlobalVariable* add_constant(Module& module, Constant* value, StringRef name) {
    return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value,
                              name);
}

void add_note(Module& module, ArrayRef<GlobalVariable*> parts, uint64_t hash) {
    auto* word = Type::getInt32Ty(module.getContext());
    auto* wide = Type::getInt64Ty(module.getContext());
    auto number = [&](uint64_t value) -> Constant* {
        return ConstantInt::get(word, static_cast<uint32_t>(value));
    };
    const uint64_t body_words = 2 * parts.size() + 2;
    SmallVector<Constant*> words = {number(sizeof "Tweto"), number(4 * body_words),
                                    number(unit_format), number(support::endian::read32le("Twet")),
                                    number('o')};
    auto* type = ArrayType::get(word, words.size() + body_words);
    auto* note = add_constant(module, Constant::getNullValue(type), note_name);
    for (GlobalVariable* part : parts) {
        auto* here = ConstantExpr::getGetElementPtr(word, note, number(words.size()));
        auto* distance = ConstantExpr::getSub(ConstantExpr::getPtrToInt(part, wide),
                                              ConstantExpr::getPtrToInt(here, wide));
        words.push_back(ConstantExpr::getTrunc(distance, word));
        words.push_back(number(module.getDataLayout().getTypeAllocSize(part->getValueType())));
    }
    words.append({number(hash), number(hash >> 32)});
    note->setInitializer(ConstantArray::get(type, words));
    note->setSection(".note.tweto");
    note->setAlignment(Align(4));
    appendToCompilerUsed(module, note);
}

// Keeps function bodies only. The optimiser reads variables from the live process.
std::unique_ptr<Module> copy_code(Module& module, DenseMap<const Value*, GlobalValue*>& originals) {
    ValueToValueMapTy copies;
    auto copy = CloneModule(module, copies, [](const GlobalValue* value) {
        auto* function = dyn_cast<Function>(value);
        return function && has_address(*function) && !function->hasAvailableExternallyLinkage();
    });
    for (GlobalValue& value : module.global_values()) originals[copies[&value]] = &value;
    reduce_debug_information(*copy);
    copy->setModuleInlineAsm("");
    for (GlobalValue& value : make_early_inc_range(copy->global_values())) {
        value.removeDeadConstantUsers();
        if (value.isDeclaration() && value.use_empty()) value.eraseFromParent();
    }
    return copy;
}

void embed(Module& module) {
    DenseMap<const Value*, GlobalValue*> originals;
    auto copy = copy_code(module, originals);
    SmallString<0> bitcode;
    raw_svector_ostream stream(bitcode);
    WriteBitcodeToFile(*copy, stream);

    auto* pointer = PointerType::getUnqual(module.getContext());
    auto number = [&](uint64_t value) {
        auto* integer = ConstantInt::get(Type::getInt64Ty(module.getContext()), value);
        return ConstantExpr::getIntToPtr(integer, pointer);
    };
    std::vector<Constant*> symbols, definitions;
    for (GlobalObject& copied : copy->global_objects()) {
        GlobalValue& value = *originals[&copied];
        if (!copied.isDeclaration())
            if (Constant* body = own_body(cast<Function>(value)))
                definitions.insert(definitions.end(), {body, number(symbols.size())});
        if (!has_address(value) || value.getType() != pointer)
            symbols.push_back(number(~uint64_t{0}));
        else
            symbols.push_back(value.isThreadLocal() ? make_locator(value) : &value);
    }
    auto table = [&](ArrayRef<Constant*> items, StringRef name) {
        auto* type = ArrayType::get(pointer, items.size());
        return add_constant(module, ConstantArray::get(type, items), name);
    };
    auto* bytes = ConstantDataArray::getString(module.getContext(), bitcode, false);
    add_note(module,
             {add_constant(module, bytes, "tweto.bitcode"), table(symbols, "tweto.symbols"),
              table(definitions, "tweto.definitions")},
             xxh3_64bits(bitcode.str()));
}

struct Embed : PassInfoMixin<Embed> {
    PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
        if (!wants_bitcode(module)) return PreservedAnalyses::all();
        embed(module);
        return PreservedAnalyses::none();
    }
    static bool isRequired() { return true; }
};

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "tweto", "1", [](PassBuilder& builder) {
                builder.registerOptimizerEarlyEPCallback(
                    [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(Embed()); });
            }};
}
