// What a function needs in order to carry on from the header of one of its loops.
//
// `transfers.h` makes native code hand these values over, and `optimizer/shim/continuation.cpp`
// takes them in. Both work on the same bitcode, and so agree on the list and its order.
#pragma once
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace loop_state {

using namespace llvm;

// `protocol/src/transfers.rs` has this too.
constexpr unsigned most_steady = 6;

// What a transfer point's hook answers, and a continuation too.
enum Answer : uint8_t {
    Refused,
    // The function has run to its end.
    Finished,
    // It has come round to the header again, and the words hold the state that it had there.
    HandedBack,
};

// One word that is handed over.
struct Input {
    Value* value;
    // The value is a local whose address nothing takes, and the word is what it holds.
    bool is_content;

    // Whether it can be handed back. Any other input must then be as it was handed over.
    bool can_return(const BasicBlock& header) const {
        return is_content || (isa<PHINode>(value) && cast<PHINode>(value)->getParent() == &header);
    }

    Type* type() const {
        return is_content ? cast<AllocaInst>(value)->getAllocatedType() : value->getType();
    }
};

struct State {
    std::vector<Input> inputs;
    // So many of the first inputs are pointers that stay as they are until the function returns.
    unsigned steady = 0;
    // Constant offsets from other values, which are computed again. Each follows its base.
    std::vector<GetElementPtrInst*> offsets;
};

inline GetElementPtrInst* as_offset(Value* value) {
    auto* step = dyn_cast<GetElementPtrInst>(value);
    return step && step->hasAllConstantIndices() && step->getType()->isPointerTy() ? step : nullptr;
}

inline bool fits_a_word(Type* type) {
    return type->isPointerTy() || type->isFloatTy() || type->isDoubleTy() ||
           (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

// Where the value has to be available.
inline BasicBlock* block_of(const Use& use) {
    auto* phi = dyn_cast<PHINode>(use.getUser());
    return phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent();
}

class Analysis {
public:
    explicit Analysis(Function& function) : tree(function), loops(tree) {
        if (loops.empty()) return;
        for (Argument& argument : function.args()) follow(argument, nullptr);
        for (Instruction& instruction : instructions(function))
            follow(instruction, instruction.getParent());
    }

    DominatorTree tree;
    LoopInfo loops;

    // Absent if some value does not fit a word.
    std::optional<State> at(BasicBlock& header) {
        const auto onward = reached_from(successors(&header), [](BasicBlock*) { return true; });
        SetVector<Value*> needed;
        for (PHINode& phi : header.phis()) needed.insert(&phi);
        for (Value* value : live[&header]) add_with_base(value, needed);

        State state;
        for (Value* value : needed) {
            auto* local = dyn_cast<AllocaInst>(value);
            if (local && starts_afresh(*local, header)) continue;
            if (auto* offset = as_offset(value)) {
                state.offsets.push_back(offset);
                continue;
            }
            const Input input{value, local && isAllocaPromotable(local) &&
                                         !local->isArrayAllocation() &&
                                         fits_a_word(local->getAllocatedType())};
            if (!fits_a_word(input.type())) return std::nullopt;
            const bool is_first = state.steady < most_steady && is_steady(input, onward);
            state.inputs.insert(
                is_first ? state.inputs.begin() + state.steady++ : state.inputs.end(), input);
        }
        return state;
    }

private:
    using Blocks = SmallPtrSet<BasicBlock*, 32>;

    // The walk goes on only from blocks that are `open`.
    template <class Range, class Open> static Blocks reached_from(Range first, Open open) {
        Blocks reached;
        for (SmallVector<BasicBlock*> pending(first); !pending.empty();) {
            BasicBlock* block = pending.pop_back_val();
            if (reached.insert(block).second && open(block))
                append_range(pending, successors(block));
        }
        return reached;
    }

    // Walks back from the uses of `value` to its `home`.
    void follow(Value& value, BasicBlock* home) {
        SmallVector<BasicBlock*> pending;
        for (Use& use : value.uses())
            if (!cast<Instruction>(use.getUser())->isLifetimeStartOrEnd())
                pending.push_back(block_of(use));
        for (Blocks seen; !pending.empty();) {
            BasicBlock* block = pending.pop_back_val();
            if (block == home || !tree.isReachableFromEntry(block) || !seen.insert(block).second)
                continue;
            if (loops.isLoopHeader(block)) live[block].push_back(&value);
            append_range(pending, predecessors(block));
        }
    }

    static void add_with_base(Value* value, SetVector<Value*>& needed) {
        if (isa<Constant>(value)) return;
        if (auto* offset = as_offset(value)) add_with_base(offset->getPointerOperand(), needed);
        needed.insert(value);
    }

    static bool is_steady(const Input& input, const Blocks& onward) {
        auto runs_again = [&](Value* value) {
            auto* instruction = dyn_cast<Instruction>(value);
            return instruction && onward.contains(instruction->getParent());
        };
        auto writes_again = [&](User* user) { return isa<StoreInst>(user) && runs_again(user); };
        return input.type()->isPointerTy() &&
               (input.is_content ? none_of(input.value->users(), writes_again)
                                 : !isa<AllocaInst>(input.value) && !runs_again(input.value));
    }

    // Whether the local may have another address from here on: it is dead at the header, and no
    // copy of its address is made before the header or carried through it.
    bool starts_afresh(AllocaInst& local, BasicBlock& header) {
        SmallVector<BasicBlock*> after_starts;
        Blocks marked;
        for (SmallVector<Value*> pending{&local}; !pending.empty();) {
            for (Use& use : pending.pop_back_val()->uses()) {
                auto* user = cast<Instruction>(use.getUser());
                if (as_offset(user)) {
                    pending.push_back(user);
                } else if (!tree.dominates(&header, block_of(use)) ||
                           (isa<PHINode>(user) && user->getParent() == &header)) {
                    return false;
                } else if (user->isLifetimeStartOrEnd()) {
                    marked.insert(user->getParent());
                }
            }
        }
        for (BasicBlock* block : marked)
            if (ends_alive(*block, local)) append_range(after_starts, successors(block));
        auto is_unmarked = [&](BasicBlock* block) { return !marked.contains(block); };
        return !marked.empty() && !reached_from(after_starts, is_unmarked).contains(&header);
    }

    static bool ends_alive(BasicBlock& block, AllocaInst& local) {
        for (Instruction& instruction : reverse(block))
            if (instruction.isLifetimeStartOrEnd() && instruction.getOperand(1) == &local)
                return cast<IntrinsicInst>(instruction).getIntrinsicID() ==
                       Intrinsic::lifetime_start;
        return true;
    }

    // In the order of their definitions.
    DenseMap<BasicBlock*, std::vector<Value*>> live;
};

} // namespace loop_state
