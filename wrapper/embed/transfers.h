// Plants the transfer points at which a running thread can leave native code for specialised code.
// `protocol/src/transfers.rs` describes them.
//
// A point tests its flag at the header of a loop. If that is set, it offers the loop's state to the
// runtime, which may run the rest of the function elsewhere. The native frame then only holds the
// locals, and passes on the result or the exception, unless the loop is handed back.
#pragma once
#include "loop_state.h"
#include "probes.h"
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace transfers {

using namespace llvm;

constexpr unsigned most_inputs = 96, most_blocks = 1 << 24, deepest = 15;
// A loop that never goes round more often is soon left, and would only be slowed.
constexpr unsigned few_rounds = 16;

struct Point {
    BasicBlock* header;
    std::vector<loop_state::Input> inputs;
    uint64_t place;
};

// A thread does not spend its life in a library's loop.
inline bool is_of_a_library(const Function& function) {
    StringRef name = function.getName();
    name.consume_front("_Z"), name.consume_front("N"), name.consume_front("K");
    return name.size() != function.getName().size() &&
           any_of(ArrayRef<StringRef>{"St", "9__gnu_cxx", "5sc_dt", "7sc_core"},
                  [&](StringRef scope) { return name.starts_with(scope); });
}

inline bool has_plain_frame(Function& function) {
    auto is_plain = [](Instruction& instruction) {
        auto* local = dyn_cast<AllocaInst>(&instruction);
        auto* call = dyn_cast<CallInst>(&instruction);
        return !(local && !local->isStaticAlloca()) && !(call && call->isMustTailCall()) &&
               !isa<IndirectBrInst, CallBrInst>(instruction);
    };
    return !function.isVarArg() && !function.isPresplitCoroutine() &&
           !function.hasFnAttribute(Attribute::Naked) &&
           !function.callsFunctionThatReturnsTwice() && all_of(instructions(function), is_plain);
}

// Any wait can throw. Other loops are left to the vectoriser.
inline bool may_wait(const Loop& loop) {
    return any_of(loop.blocks(), [](BasicBlock* block) {
        return any_of(*block, [](Instruction& instruction) {
            auto* call = dyn_cast<CallBase>(&instruction);
            return call && !call->doesNotThrow();
        });
    });
}

class Planter {
public:
    // `copies` leads from `module` to its bitcode, which may have lost some blocks.
    Planter(Module& module, ValueToValueMapTy& copies) : module(module), copies(copies) {}

    // `index` is that of the function's copy among the bitcode's.
    void add(Function& function, Function& copy, uint64_t index) {
        if (is_of_a_library(copy) || copy.size() > most_blocks || !has_plain_frame(function))
            return;
        loop_state::Analysis analysis(copy);
        if (none_of(analysis.loops, [](Loop* loop) { return may_wait(*loop); })) return;
        DenseMap<Value*, Value*> originals;
        auto note = [&](Value& original) {
            originals.try_emplace(copies.lookup(&original), &original);
        };
        for_each(function.args(), note), for_each(function, note);
        // The copy of an instruction that was simplified away leads to another value.
        for (Instruction& instruction : instructions(function))
            if (auto* copied = dyn_cast_or_null<Instruction>(copies.lookup(&instruction));
                copied && copied->getOpcode() == instruction.getOpcode() &&
                copied->getParent() == copies.lookup(instruction.getParent()))
                note(instruction);

        const DominatorTree tree(function);
        TargetLibraryInfo library(library_facts);
        AssumptionCache assumptions(copy);
        ScalarEvolution evolution(copy, library, assumptions, analysis.tree, analysis.loops);
        for (auto [number, block] : enumerate(copy)) {
            Loop* loop = analysis.loops.getLoopFor(&block);
            if (!loop || loop->getHeader() != &block || block.isEHPad() || !may_wait(*loop))
                continue;
            const unsigned rounds = evolution.getSmallConstantMaxTripCount(loop);
            if (rounds != 0 && rounds <= few_rounds) continue;
            auto* header = cast_or_null<BasicBlock>(originals.lookup(&block));
            std::optional<loop_state::State> state = analysis.at(block);
            auto find_original = [&](loop_state::Input& input) {
                input.value = originals.lookup(input.value);
                return input.value && tree.dominates(input.value, header->getFirstNonPHI());
            };
            if (!header || !state || state->inputs.size() > most_inputs ||
                range_size(header->phis()) != range_size(block.phis()) ||
                !all_of(state->inputs, find_original))
                continue;
            uint64_t depth = std::min(loop->getLoopDepth(), deepest);
            points.push_back(
                {header, state->inputs, index << 32 | number << 8 | depth << 4 | state->steady});
        }
    }

    size_t count() const { return points.size(); }

    // Returns the variable that has the runtime's hook, and then the flags.
    GlobalVariable* finish() {
        auto* type = ArrayType::get(Type::getInt8Ty(module.getContext()),
                                    alignTo(8 + points.size(), probes::padding));
        auto* table = new GlobalVariable(module, type, false, GlobalValue::PrivateLinkage,
                                         Constant::getNullValue(type), "tweto.transfers");
        table->setAlignment(Align(8));
        DenseMap<Function*, uint64_t> sizes;
        for (const Point& point : points) {
            Function* function = point.header->getParent();
            Type* result = function->getReturnType();
            uint64_t of_result =
                result->isVoidTy()
                    ? 0
                    : module.getDataLayout().getTypeAllocSize(result).getFixedValue();
            sizes[function] = std::max<uint64_t>(
                {sizes[function], 8 * point.inputs.size(), 8 * loop_state::most_steady, of_result});
        }
        DenseMap<Function*, AllocaInst*> buffers;
        for (auto [index, point] : enumerate(points)) {
            Function* function = point.header->getParent();
            IRBuilder<> builder(&function->getEntryBlock().front());
            if (!buffers[function])
                buffers[function] = builder.CreateAlloca(
                    ArrayType::get(builder.getInt64Ty(), divideCeil(sizes[function], 8)));
            plant(point, *table, builder.CreateConstGEP1_64(builder.getInt8Ty(), table, 8 + index),
                  *buffers[function]);
        }
        return table;
    }

private:
    static void plant(const Point& point, GlobalVariable& table, Value* flag, AllocaInst& buffer) {
        Function& function = *point.header->getParent();
        LLVMContext& context = function.getContext();
        BasicBlock* rest = point.header->splitBasicBlock(point.header->getFirstNonPHIIt());
        BasicBlock *offer = BasicBlock::Create(context, "", &function),
                   *done = BasicBlock::Create(context, "", &function),
                   *back = BasicBlock::Create(context, "", &function);
        const DebugLoc line = point.header->getTerminator()->getDebugLoc();
        point.header->getTerminator()->eraseFromParent();

        IRBuilder<> builder(point.header);
        builder.SetCurrentDebugLocation(line);
        Value* is_set =
            builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), flag, true));
        builder.CreateCondBr(is_set, offer, rest, MDBuilder(context).createUnlikelyBranchWeights());

        builder.SetInsertPoint(offer);
        for (auto [index, input] : enumerate(point.inputs))
            builder.CreateStore(input.is_content ? builder.CreateLoad(input.type(), input.value)
                                                 : input.value,
                                builder.CreateConstGEP1_64(builder.getInt64Ty(), &buffer, index));
        Type* pointer = builder.getPtrTy();
        auto* type =
            FunctionType::get(builder.getInt8Ty(), {pointer, pointer, builder.getInt64Ty()}, false);
        CallInst* call = builder.CreateCall(type, builder.CreateLoad(pointer, &table, true),
                                            {flag, &buffer, builder.getInt64(point.place)});
        call->addFnAttr(Attribute::Cold);
        SwitchInst* choice = builder.CreateSwitch(call, rest);
        choice->addCase(builder.getInt8(loop_state::Finished), done);
        choice->addCase(builder.getInt8(loop_state::HandedBack), back);

        builder.SetInsertPoint(back);
        for (auto [index, input] : enumerate(point.inputs)) {
            if (!input.can_return(*point.header)) continue;
            Value* word = builder.CreateLoad(
                input.type(), builder.CreateConstGEP1_64(builder.getInt64Ty(), &buffer, index));
            if (input.is_content)
                builder.CreateStore(word, input.value);
            else
                cast<PHINode>(input.value)->addIncoming(word, back);
        }
        builder.CreateBr(point.header);

        builder.SetInsertPoint(done);
        Type* result = function.getReturnType();
        result->isVoidTy()
            ? builder.CreateRetVoid()
            : builder.CreateRet(builder.CreateAlignedLoad(result, &buffer, Align(8)));
    }

    Module& module;
    ValueToValueMapTy& copies;
    const TargetLibraryInfoImpl library_facts{Triple(module.getTargetTriple())};
    std::vector<Point> points;
};

} // namespace transfers
