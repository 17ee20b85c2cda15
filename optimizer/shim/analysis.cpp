// Questions about IR that LLVM's C API cannot ask. `src/llvm/shim.rs` declares these.
#include "pins.h"
#include <llvm-c/Core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

struct Term {
    LLVMValueRef index;
    int64_t stride;
    uint64_t bound; // The length of the array that is indexed, or 0.
};

extern "C" {

// Splits an address computation into a constant and scaled indices. Returns how many, or -1.
int tweto_split_gep(LLVMModuleRef module, LLVMValueRef value, int64_t* constant, Term* terms,
                    int room) {
    auto* gep = cast<GEPOperator>(unwrap(value));
    const DataLayout& layout = unwrap(module)->getDataLayout();
    if (gep->getType()->isVectorTy()) return -1;
    int count = 0;
    uint64_t sum = 0;
    Type* outer = nullptr;
    for (auto step = gep_type_begin(gep); step != gep_type_end(gep); ++step) {
        auto* known = dyn_cast<ConstantInt>(step.getOperand());
        auto* array = dyn_cast_or_null<ArrayType>(outer);
        outer = step.getIndexedType();
        if (StructType* record = step.getStructTypeOrNull()) {
            sum += layout.getStructLayout(record)->getElementOffset(known->getZExtValue());
            continue;
        }
        int64_t stride = step.getSequentialElementStride(layout);
        if (known)
            sum += known->getValue().sextOrTrunc(64).getZExtValue() * stride;
        else if (count < room)
            terms[count++] = {wrap(step.getOperand()), stride, array ? array->getNumElements() : 0};
        else
            return -1;
    }
    *constant = static_cast<int64_t>(sum);
    return count;
}

uint64_t tweto_unsigned_max(LLVMModuleRef module, LLVMValueRef value) {
    KnownBits bits = computeKnownBits(unwrap(value), unwrap(module)->getDataLayout());
    APInt by_range = computeConstantRange(unwrap(value), false).getUnsignedMax();
    return APIntOps::umin(bits.getMaxValue(), by_range).getLimitedValue();
}

// Whether the branch's weights give this successor less than one chance in a thousand.
bool tweto_is_unlikely(LLVMValueRef branch, unsigned successor) {
    SmallVector<uint32_t> weights;
    if (!extractBranchWeights(*unwrap<Instruction>(branch), weights)) return false;
    uint64_t total = 0;
    for (uint32_t weight : weights) total += weight;
    return successor < weights.size() && uint64_t{weights[successor]} * 1000 < total;
}

bool tweto_may_write(LLVMValueRef instruction) {
    auto* call = dyn_cast<CallBase>(unwrap(instruction));
    if (call && (call->onlyAccessesInaccessibleMemory() || call->hasFnAttr(tweto::inert)))
        return false;
    return unwrap<Instruction>(instruction)->mayWriteToMemory();
}

bool tweto_is_inert(LLVMValueRef value) {
    auto* call = dyn_cast<CallInst>(unwrap(value));
    return call && call->isInlineAsm() && call->hasFnAttr(tweto::inert);
}

bool tweto_is_static_alloca(LLVMValueRef value) {
    auto* slot = dyn_cast<AllocaInst>(unwrap(value));
    return slot && slot->isStaticAlloca();
}

char* tweto_demangle(const char* name) { return LLVMCreateMessage(demangle(name).c_str()); }
}
