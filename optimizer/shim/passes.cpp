// Runs LLVM's passes and analyses on one function, and configures the code generator.
// `src/llvm/shim.rs` declares these.
#include "pins.h"
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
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
        builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager& passes,
                                                   ArrayRef<PassBuilder::PipelineElement>) {
            if (name == "tweto-exact") passes.addPass(tweto::ReleaseExact());
            return name == "tweto-exact";
        });
    }
};

namespace {

// A model often checks a narrow number, and indexes with what it had computed from that before.
ConstantRange range_at(LazyValueInfo& conditions, Value* value, Instruction* place, int depth) {
    ConstantRange range = conditions.getConstantRange(value, place, false);
    auto* step = dyn_cast<Instruction>(value);
    if (!step || depth == 0) return range;
    auto operand = [&](unsigned index) {
        return range_at(conditions, step->getOperand(index), place, depth - 1);
    };
    if (isa<ZExtInst, SExtInst, TruncInst>(step))
        return range.intersectWith(
            operand(0).castOp(cast<CastInst>(step)->getOpcode(), range.getBitWidth()));
    if (auto* binary = dyn_cast<BinaryOperator>(step))
        return range.intersectWith(operand(0).binaryOp(binary->getOpcode(), operand(1)));
    return range;
}

} // namespace

extern "C" {

Runner* tweto_new_runner(LLVMTargetMachineRef handle) {
    auto* machine = reinterpret_cast<TargetMachine*>(handle);
    machine->Options.EmitStackSizeSection = true;
    return new Runner(machine);
}

// The least and the greatest signed value that an integer of up to 64 bits can have at `place`.
// The analyses are kept until `tweto_forget_analyses`.
void tweto_signed_range(Runner* runner, LLVMValueRef integer, LLVMValueRef place, int64_t* ends) {
    auto* at = unwrap<Instruction>(place);
    Function& function = *at->getFunction();
    auto& conditions = runner->functions.getResult<LazyValueAnalysis>(function);
    auto& loops = runner->functions.getResult<ScalarEvolutionAnalysis>(function);
    ConstantRange range = range_at(conditions, unwrap(integer), at, 3);
    range = range.intersectWith(loops.getSignedRange(loops.getSCEV(unwrap(integer))),
                                ConstantRange::Signed);
    if (range.isEmptySet()) range = ConstantRange::getFull(range.getBitWidth());
    ends[0] = range.getSignedMin().getSExtValue();
    ends[1] = range.getSignedMax().getSExtValue();
}

// How often `block` runs for each entry of its function, by the branch weights.
double tweto_frequency(Runner* runner, LLVMBasicBlockRef handle) {
    BasicBlock* block = unwrap(handle);
    auto& blocks = runner->functions.getResult<BlockFrequencyAnalysis>(*block->getParent());
    return double(blocks.getBlockFreq(block).getFrequency()) / blocks.getEntryFreq().getFrequency();
}

void tweto_forget_analyses(Runner* runner) {
    runner->loops.clear();
    runner->functions.clear();
}

// Returns false if the pipeline does not parse.
bool tweto_run_passes(Runner* runner, LLVMValueRef function, const char* pipeline) {
    auto [entry, is_new] = runner->pipelines.try_emplace(pipeline);
    if (is_new && errorToBool(runner->builder.parsePassPipeline(entry->second, pipeline)))
        return false;
    entry->second.run(*unwrap<Function>(function), runner->functions);
    tweto_forget_analyses(runner);
    return true;
}
}
