// Runs LLVM's passes on one function, and configures the code generator. `src/llvm/shim.rs`
// declares these.
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

struct Runner {
    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;
    StringMap<FunctionPassManager> pipelines;

    explicit Runner(TargetMachine* machine) : builder(machine) {
        builder.registerModuleAnalyses(modules);
        builder.registerCGSCCAnalyses(components);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, components, modules);
    }
};

extern "C" {

Runner* tweto_new_runner(LLVMTargetMachineRef handle) {
    auto* machine = reinterpret_cast<TargetMachine*>(handle);
    machine->Options.EmitStackSizeSection = true;
    return new Runner(machine);
}

// Returns false if the pipeline does not parse.
bool tweto_run_passes(Runner* runner, LLVMValueRef function, const char* pipeline) {
    auto [entry, is_new] = runner->pipelines.try_emplace(pipeline);
    if (is_new && errorToBool(runner->builder.parsePassPipeline(entry->second, pipeline)))
        return false;
    entry->second.run(*unwrap<Function>(function), runner->functions);
    runner->loops.clear();
    runner->functions.clear();
    return true;
}
}
