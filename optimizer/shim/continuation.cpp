// Makes the function that carries on from the header of a loop. `src/llvm/shim.rs` declares it.
#include "../../wrapper/embed/loop_state.h"
#include <llvm-c/Core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace {

// Moves the body of `from` into a function that takes the handed words, and the steady ones again.
Function* with_handed_words(Function& from) {
    LLVMContext& context = from.getContext();
    SmallVector<Type*> parameters(1 + loop_state::most_steady, PointerType::get(context, 0));
    auto* type = FunctionType::get(Type::getVoidTy(context), parameters, false);
    auto* to = Function::Create(type, GlobalValue::InternalLinkage, "", from.getParent());
    to->addFnAttrs(AttrBuilder(context, from.getAttributes().getFnAttrs()));
    if (from.hasPersonalityFn()) to->setPersonalityFn(from.getPersonalityFn());
    to->copyMetadata(&from, 0);
    from.clearMetadata();
    to->splice(to->end(), &from);
    for (BasicBlock& block : *to) {
        auto* end = dyn_cast<ReturnInst>(block.getTerminator());
        if (!end || !end->getReturnValue()) continue;
        IRBuilder<> builder(end);
        builder.CreateAlignedStore(end->getReturnValue(), to->getArg(0), Align(8));
        builder.CreateRetVoid();
        end->eraseFromParent();
    }
    return to;
}

// A local that is handed over lives in the native frame, for as long as this function runs.
void replace_for_good(Value& old, Value* handed) {
    for (User* user : make_early_inc_range(old.users()))
        if (auto* marker = cast<Instruction>(user); marker->isLifetimeStartOrEnd())
            marker->setOperand(1, PoisonValue::get(old.getType()));
    old.replaceAllUsesWith(handed);
}

// From now on `old` has the value `handed` until it is computed again, which an outer loop may do.
void define_at_entry(Instruction& old, Value* handed, BasicBlock& entry) {
    SSAUpdater updater;
    updater.Initialize(old.getType(), "");
    updater.AddAvailableValue(&entry, handed);
    updater.AddAvailableValue(old.getParent(), &old);
    SmallVector<Use*> uses;
    for (Use& use : old.uses())
        if (loop_state::block_of(use) != old.getParent()) uses.push_back(&use);
    for (Use* use : uses) updater.RewriteUse(*use);
}

void erase_as_unused(Instruction& instruction) {
    if (!instruction.use_empty())
        instruction.replaceAllUsesWith(PoisonValue::get(instruction.getType()));
    instruction.eraseFromParent();
}

} // namespace

extern "C" {

// The result is in the module of `value`, and its blocks have the same numbers, so that the counts
// of one fit the other. Null if block `number` can have no transfer point.
LLVMValueRef tweto_continue_at(LLVMValueRef value, uint32_t number) {
    Function& original = *unwrap<Function>(value);
    if (number == 0 || number >= original.size()) return nullptr;
    BasicBlock& old_header = *std::next(original.begin(), number);
    loop_state::Analysis analysis(original);
    const auto state =
        analysis.loops.isLoopHeader(&old_header) ? analysis.at(old_header) : std::nullopt;
    if (!state) return nullptr;

    ValueToValueMapTy copies;
    Function* copy = CloneFunction(&original, copies);
    Function* result = with_handed_words(*copy);
    result->setName(original.getName() + ".continued");
    BasicBlock &entry = result->getEntryBlock(), &header = *cast<BasicBlock>(copies[&old_header]);
    for (BasicBlock* next : successors(&entry))
        for (PHINode& phi : next->phis()) phi.removeIncomingValue(&entry, false);
    SmallVector<Instruction*> skipped;
    for (Instruction& instruction : entry)
        if (!isa<AllocaInst>(instruction)) skipped.push_back(&instruction);

    IRBuilder<> builder(entry.getTerminator());
    MapVector<Value*, Value*> handed;
    for (auto [index, input] : enumerate(state->inputs)) {
        Value* word = result->getArg(index < state->steady ? 1 + index : 0);
        if (index >= state->steady)
            word = builder.CreateLoad(
                input.type(), builder.CreateConstGEP1_64(builder.getInt64Ty(), word, index));
        if (input.is_content)
            builder.CreateStore(word, copies[input.value]);
        else
            handed[copies[input.value]] = word;
    }
    for (GetElementPtrInst* offset : state->offsets) {
        Instruction* again = builder.Insert(cast<Instruction>(copies[offset])->clone());
        if (Value* base = handed.lookup(again->getOperand(0))) again->setOperand(0, base);
        handed[copies[offset]] = again;
    }
    SmallVector<std::pair<Instruction*, Value*>> elsewhere;
    for (auto [old, word] : handed) {
        auto* instruction = dyn_cast<Instruction>(old);
        if (!instruction || instruction->getParent() == &entry)
            replace_for_good(*old, word);
        else if (instruction->getParent() == &header)
            cast<PHINode>(instruction)->addIncoming(word, &entry);
        else
            elsewhere.emplace_back(instruction, word);
    }
    for (Instruction* instruction : skipped) erase_as_unused(*instruction);
    BranchInst::Create(&header, &entry);
    for (auto [old, word] : elsewhere) define_at_entry(*old, word, entry);

    for (BasicBlock& block : *result)
        for (PHINode& phi : make_early_inc_range(block.phis()))
            if (phi.getNumIncomingValues() == 0) erase_as_unused(phi);
    for (Instruction& marker : make_early_inc_range(instructions(*result)))
        if (marker.isLifetimeStartOrEnd() && isa<PoisonValue>(marker.getOperand(1)))
            marker.eraseFromParent();
    for (Argument& unused : copy->args())
        unused.replaceAllUsesWith(PoisonValue::get(unused.getType()));
    copy->eraseFromParent();
    return wrap(result);
}
}
