// Plants the probes by which the plugin observes native code. `protocol/src/probes.rs` describes
// them, and has the same constants.
//
// A probe is a no-operation that names a word of its unit's counters, until the plugin rewrites it.
// Blocks are numbered as the bitcode has them, but their probes become assembly only after the last
// pass, so that they hinder neither the vectoriser nor the merging of blocks.
#pragma once
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace probes {

using namespace llvm;

constexpr uint64_t magic = 0x32'62'72'70'2e'77'74'00;
constexpr unsigned site_words = 2;
// A unit's counters and its flags each take a multiple of this many bytes, so that the variables
// after them all move by the same distance when an edit changes their number.
constexpr unsigned padding = 64;
constexpr char counters_name[] = "tweto.counters", number_name[] = "tweto.probe";

inline Constant* counter(GlobalVariable* counters, uint64_t index) {
    Type* word = Type::getInt64Ty(counters->getContext());
    return ConstantExpr::getInBoundsGetElementPtr(word, counters, ConstantInt::get(word, index));
}

// The first of `operands` is the counter. The plugin's instruction may change the flags. The four
// bytes that it rewrites lie in one block of 16, so that another thread fetches all of them or
// none.
inline void add_nop(Instruction& before, StringRef prefix, ArrayRef<Value*> operands,
                    StringRef constraints) {
    IRBuilder<> builder(&before);
    SmallVector<Type*> types(map_range(operands, std::mem_fn(&Value::getType)));
    auto* type = FunctionType::get(builder.getVoidTy(), types, false);
    std::string text = (".p2align 4,,3\n\t.byte " + prefix + "\n\tnopl $0").str();
    CallInst* nop = builder.CreateCall(InlineAsm::get(type, text, constraints, true), operands);
    nop->addParamAttr(
        0, Attribute::get(builder.getContext(), Attribute::ElementType, builder.getInt32Ty()));
    nop->setDoesNotThrow();
}

inline bool is_cast(const CallBase& call) {
    return call.getCalledFunction() && call.getCalledFunction()->getName() == "__dynamic_cast" &&
           call.arg_size() == 4;
}

inline void probe_site(CallBase& call, Constant* site) {
    IRBuilder<> builder(&call);
    unsigned position = call.hasStructRetAttr();
    Value* receiver = position < call.arg_size() ? call.getArgOperand(position) : nullptr;
    if (!receiver || receiver->getType() != builder.getPtrTy())
        receiver = Constant::getNullValue(builder.getPtrTy());
    Value* target =
        is_cast(call) ? builder.CreateLoad(builder.getPtrTy(), receiver) : call.getCalledOperand();
    // Whole-program devirtualisation takes any call that uses a virtual function for a call of it.
    target = builder.CreatePtrToInt(target, builder.getInt64Ty());
    add_nop(call, "0x2e", {site, target, receiver}, "*m,{rax},{rdi},~{r11},~{flags}");
    // The plugin's instruction is a call, which pushes its return address.
    call.getFunction()->addFnAttr(Attribute::NoRedZone);
}

// The blocks whose counts do not follow from another's. Unwinding is always taken to be cold.
inline SmallPtrSet<BasicBlock*, 16> counted_blocks(Function& function) {
    SmallPtrSet<BasicBlock*, 16> counted;
    for (auto at = df_begin(&function); at != df_end(&function);) {
        BasicBlock *block = *at, *before = block->getSinglePredecessor();
        block->isEHPad() ? at.skipChildren() : ++at;
        bool follows =
            before && (before->getSingleSuccessor() || isa<InvokeInst>(before->getTerminator()));
        if (!block->isEHPad() && !follows) counted.insert(block);
    }
    return counted;
}

class Planter {
public:
    // `copies` leads from `module` to its bitcode, which may have lost some blocks.
    Planter(Module& module, ValueToValueMapTy& copies) : module(module), copies(copies) {}

    void add(Function& function, Function& copy) {
        if (function.hasFnAttribute(Attribute::Naked)) return;
        copy.setMetadata(number_name, next_number());
        auto counted = counted_blocks(function);
        for (BasicBlock& block : function) {
            if (!copies.lookup(&block)) continue;
            if (counted.contains(&block)) mark(block);
            ++length;
        }
        for (Instruction& instruction : instructions(function)) {
            auto* call = dyn_cast<CallBase>(&instruction);
            if (!call || !(call->isIndirectCall() || is_cast(*call))) continue;
            auto* copied = dyn_cast_or_null<CallBase>(copies.lookup(call));
            if (!copied) continue;
            copied->setMetadata(number_name, next_number());
            sites.emplace_back(call, std::exchange(length, length + site_words));
        }
    }

    // Returns the counters.
    GlobalVariable* finish() {
        Type* word = Type::getInt64Ty(module.getContext());
        auto* type = ArrayType::get(word, alignTo(length, padding / 8));
        auto* counters = new GlobalVariable(module, type, false, GlobalValue::PrivateLinkage,
                                            Constant::getNullValue(type), counters_name);
        counters->setAlignment(Align(padding));
        for (auto [call, index] : sites) probe_site(*call, counter(counters, index));
        return counters;
    }

private:
    MDNode* next_number() {
        auto* number = ConstantInt::get(Type::getInt32Ty(module.getContext()), length);
        return MDNode::get(module.getContext(), ConstantAsMetadata::get(number));
    }

    void mark(BasicBlock& block) {
        IRBuilder<> builder(&*block.getFirstNonPHIOrDbgOrAlloca());
        builder.CreateIntrinsic(Intrinsic::pseudoprobe, {},
                                {builder.getInt64(magic), builder.getInt64(length),
                                 builder.getInt32(0), builder.getInt64(~uint64_t{0})});
    }

    Module& module;
    ValueToValueMapTy& copies;
    uint64_t length = 0;
    std::vector<std::pair<CallBase*, uint64_t>> sites;
};

// The first of the counters that a function of the bitcode has, and how many.
inline std::pair<uint64_t, uint64_t> counters_of(const Function& copy) {
    MDNode* first = copy.getMetadata(number_name);
    if (!first) return {};
    unsigned kind = copy.getContext().getMDKindID(number_name);
    uint64_t sites = count_if(instructions(copy), [&](auto& it) { return it.hasMetadata(kind); });
    return {mdconst::extract<ConstantInt>(first->getOperand(0))->getZExtValue(),
            copy.size() + site_words * sites};
}

// Turns the marks of blocks into assembly.
inline void lower(Module& module) {
    GlobalVariable* counters = module.getNamedGlobal(counters_name);
    Function* marker = module.getFunction(Intrinsic::getName(Intrinsic::pseudoprobe));
    if (!marker) return;
    for (User* user : make_early_inc_range(marker->users())) {
        auto* mark = cast<PseudoProbeInst>(user);
        if (mark->getFuncGuid()->getZExtValue() != magic) continue;
        if (counters)
            add_nop(*mark, "0x3e", counter(counters, mark->getIndex()->getZExtValue()),
                    "*m,~{flags}");
        mark->eraseFromParent();
    }
}

} // namespace probes
