// Makes the function that carries on from the header of a loop. `src/llvm/shim.rs` declares these.
#include "../../wrapper/embed/loop_state.h"
#include <llvm-c/Core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace {

// Moves the body of `from` into a function that takes the handed words, and the steady ones again.
Function* with_handed_words(Function& from) {
    LLVMContext& context = from.getContext();
    SmallVector<Type*> parameters(1 + loop_state::most_steady, PointerType::get(context, 0));
    auto* type = FunctionType::get(Type::getInt8Ty(context), parameters, false);
    auto* to = Function::Create(type, GlobalValue::InternalLinkage, "", from.getParent());
    to->addFnAttrs(AttrBuilder(context, from.getAttributes().getFnAttrs()));
    if (from.hasPersonalityFn()) to->setPersonalityFn(from.getPersonalityFn());
    to->copyMetadata(&from, 0);
    from.clearMetadata();
    to->splice(to->end(), &from);
    for (BasicBlock& block : *to) {
        auto* end = dyn_cast<ReturnInst>(block.getTerminator());
        if (!end) continue;
        IRBuilder<> builder(end);
        if (Value* result = end->getReturnValue())
            builder.CreateAlignedStore(result, to->getArg(0), Align(8));
        builder.CreateRet(builder.getInt8(loop_state::Finished));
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

// A marker at the header has a bundle for each input that can change: its index and its value. It
// becomes blocks only in the imported copy, once the counts have been matched with the others.
constexpr char gives_value[] = "tweto.value", gives_content[] = "tweto.content",
               needs_same[] = "tweto.same";

void mark_way_back(BasicBlock& header, const loop_state::State& state, const BasicBlock& old_header,
                   ValueToValueMapTy& copies) {
    IRBuilder<> builder(&*header.getFirstInsertionPt());
    SmallVector<OperandBundleDef> bundles{OperandBundleDef(needs_same, std::vector<Value*>{})};
    for (auto [index, input] : drop_begin(enumerate(state.inputs), state.steady)) {
        auto* instruction = dyn_cast<Instruction>(input.value);
        if (!input.is_content && (!instruction || instruction->getParent()->isEntryBlock()))
            continue;
        const char* tag = input.is_content               ? gives_content
                          : input.can_return(old_header) ? gives_value
                                                         : needs_same;
        bundles.emplace_back(tag,
                             std::vector<Value*>{builder.getInt64(index), copies[input.value]});
    }
    builder.CreateCall(Intrinsic::getDeclaration(header.getModule(), Intrinsic::donothing), {},
                       bundles);
}

Value* as_comparable(IRBuilder<>& builder, Value* value) {
    Type* type = value->getType();
    return type->isFloatingPointTy()
               ? builder.CreateBitCast(value, builder.getIntNTy(type->getScalarSizeInBits()))
               : value;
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

    mark_way_back(header, *state, old_header, copies);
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

// Lets a continuation hand its loop back to native code once the byte at `withdrawn` is set. Native
// code can take only the header's own values, so it goes on if an outer loop has changed another.
void tweto_add_way_back(LLVMValueRef value, LLVMValueRef withdrawn) {
    Function& function = *unwrap<Function>(value);
    auto all = instructions(function);
    auto& marker = cast<CallInst>(*find_if(all, [](Instruction& instruction) {
        auto* call = dyn_cast<CallInst>(&instruction);
        return call && call->countOperandBundlesOfType(needs_same) > 0;
    }));
    LLVMContext& context = function.getContext();
    BasicBlock *header = marker.getParent(), *rest = header->splitBasicBlock(&marker);
    BasicBlock *test = BasicBlock::Create(context, "", &function),
               *leave = BasicBlock::Create(context, "", &function);
    header->getTerminator()->eraseFromParent();
    IRBuilder<> builder(header), testing(test), leaving(leave);
    builder.CreateCondBr(
        builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), unwrap(withdrawn))), test,
        rest, MDBuilder(context).createUnlikelyBranchWeights());

    Value* is_same = testing.getTrue();
    for (unsigned number = 1; number < marker.getNumOperandBundles(); ++number) {
        const OperandBundleUse bundle = marker.getOperandBundleAt(number);
        Value* place =
            testing.CreateGEP(testing.getInt64Ty(), function.getArg(0), {bundle.Inputs[0]});
        Value* word = bundle.Inputs[1];
        if (bundle.getTagName() == needs_same) {
            word = as_comparable(testing, word);
            Value* handed = testing.CreateLoad(word->getType(), place);
            is_same = testing.CreateAnd(is_same, testing.CreateICmpEQ(word, handed));
            continue;
        }
        if (bundle.getTagName() == gives_content)
            word = leaving.CreateLoad(cast<AllocaInst>(word)->getAllocatedType(), word);
        leaving.CreateStore(word, place);
    }
    testing.CreateCondBr(is_same, leave, rest);
    leaving.CreateRet(leaving.getInt8(loop_state::HandedBack));
    marker.eraseFromParent();
}
}
