// Changes to IR that LLVM's C API cannot make. `src/llvm/shim.rs` declares these.
#include <llvm-c/Core.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace {

bool leaves_its_block(const Instruction& instruction) {
    return any_of(instruction.users(), [&](const User* user) {
        return isa<PHINode>(user) ||
               cast<Instruction>(user)->getParent() != instruction.getParent();
    });
}

// A field's address computed in both copies of a block would merge in a phi and hide the field.
void hoist_field_addresses(ArrayRef<BasicBlock*> blocks) {
    Instruction* end = blocks[0]->getParent()->getEntryBlock().getTerminator();
    for (BasicBlock* block : blocks)
        for (Instruction& instruction : make_early_inc_range(*block))
            if (auto* gep = dyn_cast<GetElementPtrInst>(&instruction))
                if (auto* base = dyn_cast<Instruction>(gep->getPointerOperand()))
                    if (gep->hasAllConstantIndices() && base->getParent() == end->getParent() &&
                        isa<AllocaInst>(getUnderlyingObject(base)))
                        gep->moveBefore(end);
}

} // namespace

extern "C" {

bool tweto_materialize(LLVMValueRef function) {
    return !errorToBool(unwrap<Function>(function)->materialize());
}

void tweto_hide_locals(LLVMModuleRef module) {
    for (GlobalValue& value : unwrap(module)->global_values()) {
        if (!value.hasLocalLinkage()) continue;
        if (!value.hasName()) value.setName("local");
        value.setLinkage(GlobalValue::ExternalLinkage);
        value.setVisibility(GlobalValue::HiddenVisibility);
    }
}

bool tweto_declare_only(LLVMModuleRef module, const LLVMValueRef* functions, size_t count,
                        bool keeps_variables) {
    for (size_t i = 0; i < count; ++i) unwrap<Function>(functions[i])->deleteBody();
    if (errorToBool(unwrap(module)->materializeAll())) return false;
    // What a doubtful slot stands for must stay defined until the slot is resolved.
    for (GlobalVariable& variable : unwrap(module)->globals())
        if (!keeps_variables && !variable.hasLinkOnceLinkage()) variable.setInitializer(nullptr);
    return true;
}

// Copies the body and attributes of `from`, which may be in another module, into `to`.
void tweto_copy_body(LLVMValueRef to, LLVMValueRef from, const LLVMValueRef* pairs, size_t count) {
    auto *target = unwrap<Function>(to), *source = unwrap<Function>(from);
    ValueToValueMapTy map;
    for (size_t i = 0; i < count; ++i) map[unwrap(pairs[2 * i])] = unwrap(pairs[2 * i + 1]);
    for (unsigned i = 0; i < source->arg_size(); ++i) map[source->getArg(i)] = target->getArg(i);
    SmallVector<ReturnInst*> returns;
    CloneFunctionInto(target, source, map, CloneFunctionChangeType::GlobalChanges, returns);
    DISubprogram* lines = target->getSubprogram();
    target->clearMetadata();
    target->setSubprogram(lines);
    target->setSection("");
    target->setLinkage(GlobalValue::InternalLinkage);
}

void tweto_copy_signature(LLVMValueRef to, LLVMValueRef from) {
    unwrap<Function>(to)->setAttributes(unwrap<Function>(from)->getAttributes());
    unwrap<Function>(to)->setCallingConv(unwrap<Function>(from)->getCallingConv());
}

void tweto_set_callee(LLVMValueRef call, LLVMValueRef callee) {
    unwrap<CallBase>(call)->setCalledOperand(unwrap(callee));
}

// Turns an invoke into a call and a branch. For callees that cannot throw.
LLVMValueRef tweto_change_to_call(LLVMValueRef call) {
    auto* invoke = dyn_cast<InvokeInst>(unwrap(call));
    return invoke ? wrap(changeToCall(invoke)) : call;
}

// In place of an invoke, LLVM turns the callee's calls into invokes too, and those keep attributes
// but lose metadata. So each call is numbered by an attribute, and then given its metadata again.
bool tweto_inline(LLVMValueRef value) {
    constexpr char number[] = "tweto-original";
    auto* call = unwrap<CallBase>(value);
    SmallVector<CallInst*> originals;
    if (isa<InvokeInst>(call))
        for (Instruction& instruction : instructions(call->getCalledFunction())) {
            auto* original = dyn_cast<CallInst>(&instruction);
            if (!original || original->doesNotThrow() || isa<IntrinsicInst>(original)) continue;
            original->addFnAttr(
                Attribute::get(call->getContext(), number, utostr(originals.size())));
            originals.push_back(original);
        }
    InlineFunctionInfo info;
    const bool is_inlined = InlineFunction(*call, info, /*MergeAttributes=*/true).isSuccess();
    for (CallBase* copy : info.InlinedCallSites) {
        unsigned index;
        if (!copy->hasFnAttr(number) ||
            copy->getFnAttr(number).getValueAsString().getAsInteger(10, index))
            continue;
        for (StringRef kind : {"tweto.site", "tweto.cast"})
            copy->setMetadata(kind, originals[index]->getMetadata(kind));
        copy->removeFnAttr(number);
    }
    for (CallInst* original : originals) original->removeFnAttr(number);
    return is_inlined;
}

// Makes `if (condition) copy else call`, and returns the copy.
LLVMValueRef tweto_version_call(LLVMValueRef value, LLVMValueRef condition, LLVMValueRef* branch) {
    auto* call = unwrap<CallBase>(value);
    CallBase& copy = versionCallSite(*call, call->getCalledOperand(), nullptr);
    auto* test = cast<BranchInst>(copy.getParent()->getSinglePredecessor()->getTerminator());
    Value* unused = test->getCondition();
    test->setCondition(unwrap(condition));
    if (auto* compare = dyn_cast<Instruction>(unused)) compare->eraseFromParent();
    *branch = wrap(test);
    return wrap(&copy);
}

LLVMBasicBlockRef tweto_split_before(LLVMValueRef value) {
    auto* instruction = unwrap<Instruction>(value);
    return wrap(instruction->getParent()->splitBasicBlock(instruction));
}

// Puts a new block on the normal edge of an invoke.
LLVMBasicBlockRef tweto_split_normal_edge(LLVMValueRef value) {
    auto* invoke = unwrap<InvokeInst>(value);
    return wrap(SplitBlockPredecessors(invoke->getNormalDest(), {invoke->getParent()}, ""));
}

void tweto_remove_unreachable(LLVMValueRef function) {
    EliminateUnreachableBlocks(*unwrap<Function>(function));
}

// Moves every value that enters or leaves one of `blocks` through a phi, or outlives its block, to
// the stack. After this, the blocks can be copied and their edges rewired freely; SROA undoes it.
// No invoke's normal successor may have another predecessor or a phi.
void tweto_demote(const LLVMBasicBlockRef* handles, size_t count) {
    SmallVector<BasicBlock*> blocks;
    for (size_t i = 0; i < count; ++i) blocks.push_back(unwrap(handles[i]));
    hoist_field_addresses(blocks);
    SmallVector<Instruction*> values;
    SetVector<PHINode*> phis;
    for (BasicBlock* block : blocks) {
        for (Instruction& instruction : *block)
            if (leaves_its_block(instruction)) values.push_back(&instruction);
        for (PHINode& phi : block->phis()) phis.insert(&phi);
        for (BasicBlock* next : successors(block))
            for (PHINode& phi : next->phis()) phis.insert(&phi);
    }
    // A demoted phi becomes a load at the top of its block, which must then be demoted in turn.
    SmallVector<WeakTrackingVH> tracked(values.begin(), values.end());
    for (PHINode* phi : phis) {
        for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i)
            if (auto* invoke = dyn_cast<InvokeInst>(phi->getIncomingValue(i)))
                if (invoke->getParent() == phi->getIncomingBlock(i))
                    SplitBlockPredecessors(phi->getParent(), {invoke->getParent()}, "");
        DemotePHIToStack(phi);
    }
    for (Value* value : tracked)
        if (auto* instruction = dyn_cast_or_null<Instruction>(value))
            if (leaves_its_block(*instruction)) DemoteRegToStack(*instruction);
}

// Copies demoted blocks. Edges among them lead to the copies; other edges are kept.
void tweto_copy_blocks(const LLVMBasicBlockRef* blocks, size_t count, LLVMBasicBlockRef* copies) {
    ValueToValueMapTy map;
    SmallVector<BasicBlock*> made;
    for (size_t i = 0; i < count; ++i) {
        BasicBlock* block = unwrap(blocks[i]);
        made.push_back(CloneBasicBlock(block, map, "", block->getParent()));
        map[block] = made.back();
        copies[i] = wrap(made.back());
    }
    remapInstructionsInBlocks(made, map);
}
}
