// A clang pass plugin that makes each object carry its own bitcode and the native address of
// everything that the bitcode names, with probes by which a run can be observed, and points at
// which a running thread can switch over.
//
// The copy is taken after inlining and before vectorisation. The addresses are recorded after the
// last pass that instruments code, and before the next that could change a signature or drop a
// variable on which the bitcode relies.
#include "addresses.h"
#include "data_types.h"
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace {

constexpr char note_name[] = "tweto.note";

bool wants_notes(const Module& module) {
    Triple target(module.getTargetTriple());
    return target.getArch() == Triple::x86_64 && target.isOSLinux() && !target.isX32() &&
           !module.getNamedGlobal(note_name) &&
           any_of(module, [](const Function& function) { return !function.isDeclaration(); });
}

// Runs before any inlining.
struct PrepareDataTypes : PassInfoMixin<PrepareDataTypes> {
    PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
        data_types::prepare(module);
        return PreservedAnalyses::none();
    }
};

// Has a value only between the two passes.
using Pending = std::shared_ptr<std::optional<Unit>>;

struct CopyCode : PassInfoMixin<CopyCode> {
    Pending unit;

    PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
        if (wants_notes(module) && !has_instruments(module)) *unit = copy_unit(module);
        marks::drop_all(module);
        return PreservedAnalyses::none();
    }
    static bool isRequired() { return true; }
};

struct AddNotes : PassInfoMixin<AddNotes> {
    Pending pending;

    PreservedAnalyses run(Module& module, ModuleAnalysisManager&) {
        std::optional<Unit> unit = std::exchange(*pending, std::nullopt);
        if (!wants_notes(module)) return PreservedAnalyses::all();
        probes::lower(module);
        if (unit && !has_instruments(module))
            addresses::record(module, *unit, note_name);
        else // `bridge/runtime/instruments.h` looks for this.
            appendToCompilerUsed(module, Note(module, "TwetoNo").finish(note_name, ".note.tweto"));
        return PreservedAnalyses::none();
    }
    static bool isRequired() { return true; }
};

void add_passes(PassBuilder& builder) {
    auto unit = std::make_shared<std::optional<Unit>>();
    builder.registerPipelineStartEPCallback(
        [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(PrepareDataTypes{}); });
    builder.registerOptimizerEarlyEPCallback(
        [&builder, unit](ModulePassManager& passes, OptimizationLevel) {
            passes.addPass(CopyCode{{}, unit});
            // By now clang has registered its sanitizers, so this comes after them.
            builder.registerOptimizerLastEPCallback(
                [unit](ModulePassManager& passes, OptimizationLevel) {
                    passes.addPass(AddNotes{{}, unit});
                });
        });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "tweto", "1", add_passes};
}
