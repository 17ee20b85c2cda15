// Makes an imported function mean what its machine code does.
//
// The native compiler saw each function with unknown arguments, so it emitted instructions, and
// those have a result for any input. Specialising shows LLVM constants and callers that it never
// had, and it would then exploit behaviour that is undefined but was harmless. So each source of
// poison or undefined behaviour in LLVM's language reference is decided here:
//
//   Shifts by the width or more     The count is masked, as the CPU does
//   Division by zero, overflow      The CPU divides, and so traps
//   Vector index out of range       It is masked, as the code generator does
//   nsw, nuw, exact, disjoint,      Dropped: arithmetic and addresses wrap
//     nneg, inbounds
//   Bit counts of zero, abs(min)    The width, and the minimum
//   Floating point                  The CPU or the C library computes it, unless it is exact
//   Float to integer, out of range  The instructions that the native code has
//   undef and poison operands       Zero
//   Uninitialised locals            Zero if small, and otherwise whatever the stack holds
//   Promises about values           Dropped: range, nonnull, noundef, align, llvm.assume
//   Promises about memory           Dropped: TBAA, restrict, invariance, alignment above 8
//   Null pointers                   An access happens, and faults
//   Endless loops                   They spin
//   Overlapping memcpy              memmove, as glibc's is, unless the length was constant
//   Library functions               Called. They may read any memory, and malloc may set errno
//   Thread-locals                   Found again after a call, which may change the host's thread
//
// Left undefined, because no instruction decides them: reaching `unreachable`, using an object
// outside its lifetime or its bounds, data races, and whatever the native compiler had exploited
// before it embedded the function. `portable.rs` keeps functions with fast-math flags native.
#include "pins.h"
#include <llvm-c/Core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace {

// How the native code was compiled.
struct Native {
    const Function& function;

    bool is_optimised() const { return !function.hasOptNone(); }
    bool has(StringRef feature) const {
        StringRef list = function.getFnAttribute("target-features").getValueAsString();
        return is_contained(split(list, ','), ("+" + feature).str());
    }
    bool is_for_a_library() const {
        const Module& unit = *function.getParent();
        return unit.getPICLevel() != PICLevel::NotPIC && unit.getPIELevel() == PIELevel::Default;
    }
};

SmallVector<Instruction*> list(Function& function) {
    return SmallVector<Instruction*>(make_pointer_range(instructions(function)));
}

void replace(Instruction& old, Value* value) {
    old.replaceAllUsesWith(value);
    old.eraseFromParent();
}

// Attributes and metadata

// Memory that LLVM thinks no program can name includes errno and the rounding mode.
MemoryEffects true_effects(MemoryEffects claimed) {
    if (!claimed.getWithoutLoc(IRMemLocation::ArgMem).onlyReadsMemory())
        return MemoryEffects::unknown();
    return claimed | MemoryEffects::readOnly();
}

AttributeList without_promises(LLVMContext& context, AttributeList list, unsigned parameters) {
    using A = Attribute;
    AttributeMask of_any, of_most, of_function;
    for (auto kind : {A::NonNull, A::NoUndef, A::Dereferenceable, A::DereferenceableOrNull,
                      A::Range, A::NoFPClass, A::AllocAlign, A::AllocatedPointer})
        of_any.addAttribute(kind);
    of_most.addAttribute(A::Alignment).addAttribute(A::NoAlias);
    for (auto kind : {A::MustProgress, A::Speculatable, A::AllocKind, A::AllocSize, A::Builtin})
        of_function.addAttribute(kind);
    of_function.addAttribute("alloc-family");

    list = list.removeFnAttributes(context, of_function);
    list = list.removeRetAttributes(context, of_any).removeRetAttributes(context, of_most);
    for (unsigned i = 0; i < parameters; ++i) {
        list = list.removeParamAttributes(context, i, of_any);
        // The caller makes these objects for the call, so what is said of them is true.
        if (!list.hasParamAttr(i, A::ByVal) && !list.hasParamAttr(i, A::StructRet))
            list = list.removeParamAttributes(context, i, of_most);
    }
    return list;
}

// Comparing with zero hides the one thing in which LLVM's memcmp differs from the library's, its
// size. With a constant length, the native code has LLVM's too.
bool may_expand_memcmp(const CallBase& call, const Native& native) {
    const Function* callee = call.getCalledFunction();
    return callee && is_contained({"memcmp", "bcmp"}, callee->getName()) && call.arg_size() == 3 &&
           !call.getAttributes().hasFnAttr(Attribute::NoBuiltin) &&
           (isOnlyUsedInZeroComparison(&call) ||
            (native.is_optimised() && isa<Constant>(call.getArgOperand(2))));
}

void distrust_call(CallBase& call, const Native& native) {
    call.setAttributes(without_promises(call.getContext(), call.getAttributes(), call.arg_size()));
    if (isa<IntrinsicInst>(call) || call.isInlineAsm()) return;
    if (call.getAttributes().hasFnAttr(Attribute::Memory))
        call.setMemoryEffects(true_effects(call.getAttributes().getMemoryEffects()));
    if (may_expand_memcmp(call, native)) call.addFnAttr(Attribute::Builtin);
}

void distrust_intrinsic(IntrinsicInst& call) {
    switch (call.getIntrinsicID()) {
    case Intrinsic::ctlz:
    case Intrinsic::cttz:
    case Intrinsic::abs:
        return call.setArgOperand(1, ConstantInt::getFalse(call.getContext()));
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
        return replace(call, call.getArgOperand(0));
    case Intrinsic::invariant_start:
        return replace(call, Constant::getNullValue(call.getType()));
    case Intrinsic::invariant_end:
    case Intrinsic::assume:
    case Intrinsic::experimental_noalias_scope_decl:
        call.eraseFromParent();
        return;
    case Intrinsic::memcpy:
        if (isa<Constant>(call.getArgOperand(2))) return;
        return call.setCalledFunction(Intrinsic::getDeclaration(
            call.getModule(), Intrinsic::memmove,
            {call.getArgOperand(0)->getType(), call.getArgOperand(1)->getType(),
             call.getArgOperand(2)->getType()}));
    default:
        return;
    }
}

// x86-64 tolerates a misaligned scalar, but LLVM may merge several into a vector that it does not.
template <typename Access> void limit_alignment(Access* access) {
    if (access && !access->isAtomic()) access->setAlignment(std::min(access->getAlign(), Align(8)));
}

void drop_promises(Function& function) {
    LLVMContext& context = function.getContext();
    function.setAttributes(
        without_promises(context, function.getAttributes(), function.arg_size()));
    function.removeFnAttr(Attribute::WillReturn);
    DenseMap<MDNode*, MDNode*> loops;
    for (Instruction* instruction : list(function)) {
        instruction->dropPoisonGeneratingFlags();
        instruction->dropUnknownNonDebugMetadata(
            {LLVMContext::MD_prof, LLVMContext::MD_loop, LLVMContext::MD_unpredictable});
        if (MDNode* old = instruction->getMetadata(LLVMContext::MD_loop)) {
            MDNode*& loop = loops[old];
            if (!loop)
                loop = makePostTransformationMetadata(
                    context, old, {"llvm.loop.mustprogress", "llvm.loop.parallel_accesses"}, {});
            instruction->setMetadata(LLVMContext::MD_loop, loop);
        }
        for (Use& operand : instruction->operands())
            if (isa<UndefValue>(operand)) operand.set(Constant::getNullValue(operand->getType()));
        limit_alignment(dyn_cast<LoadInst>(instruction));
        limit_alignment(dyn_cast<StoreInst>(instruction));
        if (auto* call = dyn_cast<IntrinsicInst>(instruction)) distrust_intrinsic(*call);
    }
}

// Locals

// In bytes. Such a local may end up in registers, where clearing it costs next to nothing.
constexpr uint64_t small_local = 512;

void initialise(AllocaInst& local, Instruction* before) {
    IRBuilder<> builder(before);
    auto size = local.getAllocationSize(local.getDataLayout());
    if (size && *size <= small_local) {
        builder.CreateMemSet(&local, builder.getInt8(0), *size, local.getAlign());
        return;
    }
    auto writes_it = MemoryEffects::argMemOnly(ModRefInfo::Mod);
    tweto::call_inert(builder, builder.getVoidTy(), &local, "r", "local", writes_it)
        ->addParamAttr(0, Attribute::NoCapture);
}

void initialise_local(AllocaInst& local) {
    SmallVector<Instruction*> starts;
    for (User* user : local.users())
        if (auto* marker = dyn_cast<IntrinsicInst>(user))
            if (marker->getIntrinsicID() == Intrinsic::lifetime_start) starts.push_back(marker);
    if (starts.empty()) starts.push_back(&local);
    for (Instruction* start : starts) {
        while (isa<AllocaInst>(start->getNextNode())) start = start->getNextNode();
        initialise(local, start->getNextNode());
    }
}

// A copy, before `access`, of the steps from a call that finds a thread-local to `address`.
Value* locate_again(Value* address, Instruction& access) {
    auto* step = dyn_cast<GetElementPtrInst>(address);
    auto* call = dyn_cast<CallInst>(address);
    Value* base = step ? locate_again(step->getPointerOperand(), access) : nullptr;
    if (!base && !(call && call->hasFnAttr("tweto-locator"))) return nullptr;
    Instruction* copy = cast<Instruction>(address)->clone();
    copy->insertBefore(&access);
    if (base) copy->setOperand(0, base);
    return copy;
}

// An executable reaches a thread-local through a segment register, in each access anew.
void follow_the_thread(Instruction& access) {
    Use& address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
    if (Value* fresh = locate_again(address, access)) address.set(fresh);
}

// Integers

// A scalar shift uses the low five bits of its count, or as many as a wider value needs. A vector
// shift uses them all, and so empties the value.
void settle_shift(BinaryOperator& shift) {
    Type* type = shift.getType();
    unsigned width = type->getScalarSizeInBits();
    Value *value = shift.getOperand(0), *count = shift.getOperand(1);
    if (computeKnownBits(count, shift.getDataLayout()).getMaxValue().ult(width)) return;
    IRBuilder<> builder(&shift);
    bool is_signed = shift.getOpcode() == Instruction::AShr;
    if (type->isVectorTy()) {
        Value* last = ConstantInt::get(type, width - 1);
        Value* result = builder.CreateBinOp(
            shift.getOpcode(), value, builder.CreateBinaryIntrinsic(Intrinsic::umin, count, last));
        Value* is_in_range = builder.CreateICmpULE(count, last);
        Value* zero = Constant::getNullValue(type);
        return replace(shift, is_signed ? result : builder.CreateSelect(is_in_range, result, zero));
    }
    IntegerType* wide = builder.getIntNTy(std::max<unsigned>(32, PowerOf2Ceil(width)));
    Value* masked = builder.CreateAnd(builder.CreateZExt(count, wide), wide->getBitWidth() - 1);
    Value* widened = builder.CreateIntCast(value, wide, is_signed);
    replace(shift,
            builder.CreateTrunc(builder.CreateBinOp(shift.getOpcode(), widened, masked), type));
}

// Only the divisors 0 and -1 can trap. They get a pinned division on a cold path.
void settle_division(BinaryOperator& division) {
    bool is_signed = is_contained({Instruction::SDiv, Instruction::SRem}, division.getOpcode());
    Value* divisor = division.getOperand(1);
    KnownBits bits = computeKnownBits(divisor, division.getDataLayout());
    if (bits.isNonZero() && (!is_signed || !bits.Zero.isZero())) return;
    IRBuilder<> builder(&division);
    Value* one = ConstantInt::get(divisor->getType(), 1);
    Value* may_trap = is_signed ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one)
                                : builder.CreateIsNull(divisor);
    if (may_trap->getType()->isVectorTy()) may_trap = builder.CreateOrReduce(may_trap);
    Instruction *rare_end, *usual_end;
    SplitBlockAndInsertIfThenElse(may_trap, &division, &rare_end, &usual_end,
                                  MDBuilder(division.getContext()).createUnlikelyBranchWeights());
    builder.SetInsertPoint(&division);
    PHINode* result = builder.CreatePHI(division.getType(), 2);
    division.replaceAllUsesWith(result);
    Instruction* rare = division.clone();
    rare->insertBefore(rare_end);
    division.moveBefore(usual_end);
    result->addIncoming(tweto::pin(*rare, true), rare_end->getParent());
    result->addIncoming(&division, usual_end->getParent());
}

void settle_element_index(Instruction& access) {
    Use& index = access.getOperandUse(access.getNumOperands() - 1);
    unsigned count = cast<FixedVectorType>(access.getOperand(0)->getType())->getNumElements();
    IRBuilder<> builder(&access);
    Value* last = ConstantInt::get(index->getType(), count - 1);
    index.set(isPowerOf2_32(count) ? builder.CreateAnd(index, last)
                                   : builder.CreateBinaryIntrinsic(Intrinsic::umin, index, last));
}

// Floating point

bool is_arithmetic(const Instruction& instruction) {
    return isa<BinaryOperator>(instruction) && instruction.getType()->isFPOrFPVectorTy();
}

// Whether the result may depend on the rounding mode, on flushing to zero, or on who computes it.
bool needs_the_machine(const Instruction& instruction) {
    auto is_real = [](const Value* value) { return value->getType()->isFPOrFPVectorTy(); };
    if (auto* call = dyn_cast<IntrinsicInst>(&instruction))
        return any_of(call->args(), is_real) && call->doesNotAccessMemory() &&
               !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::is_fpclass},
                             call->getIntrinsicID());
    return is_arithmetic(instruction) ||
           isa<FCmpInst, FPExtInst, FPTruncInst, SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(
               instruction);
}

// Builds pinned operations in place of one whose code would differ between CPUs.
struct Sequence : IRBuilder<> {
    explicit Sequence(Instruction& old) : IRBuilder<>(&old) {}

    Value* pinned(Instruction* operation) { return tweto::pin(*Insert(operation), true); }
    Value* binary(Instruction::BinaryOps opcode, Value* left, Value* right) {
        return pinned(BinaryOperator::Create(opcode, left, right));
    }
    Value* convert(Instruction::CastOps opcode, Value* value, Type* to) {
        return pinned(CastInst::Create(opcode, value, to));
    }
};

// `llvm.fmuladd` fuses exactly if the native code was built for FMA.
Value* multiply_and_add(Instruction& call, const Native& native) {
    Sequence code(call);
    Value *a = call.getOperand(0), *b = call.getOperand(1), *c = call.getOperand(2);
    if (!native.has("fma") && !native.has("fma4"))
        return code.binary(Instruction::FAdd, code.binary(Instruction::FMul, a, b), c);
    Function* fused = Intrinsic::getDeclaration(call.getModule(), Intrinsic::fma, call.getType());
    return code.pinned(CallInst::Create(fused, {a, b, c}));
}

// Without SSE4.1 the C library rounds. With it LLVM adds a half, which the rounding mode affects.
Value* round_in_the_library(Instruction& call) {
    Type* type = call.getType();
    Sequence code(call);
    auto round =
        call.getModule()->getOrInsertFunction(type->isFloatTy() ? "roundf" : "round", type, type);
    CallInst* result = code.CreateCall(round, call.getOperand(0));
    result->addFnAttr(Attribute::NoBuiltin);
    result->setDoesNotThrow();
    result->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
    return result;
}

// Before AVX-512, x86-64 converts only to signed integers. If the first of these two conversions
// overflows, its sign bit selects the second.
Value* convert_to_unsigned(Instruction& conversion) {
    Sequence code(conversion);
    Value* real = conversion.getOperand(0);
    Value* low = code.convert(Instruction::FPToSI, real, code.getInt64Ty());
    if (conversion.getType()->isIntegerTy(32)) return code.CreateTrunc(low, code.getInt32Ty());
    Value* excess = code.binary(Instruction::FSub, real, ConstantFP::get(real->getType(), 0x1p63));
    Value* high = code.convert(Instruction::FPToSI, excess, code.getInt64Ty());
    return code.CreateOr(low, code.CreateAnd(high, code.CreateAShr(low, 63)));
}

// Before AVX-512, this is done by subtraction, so zero comes out negative when rounding downwards.
Value* convert_from_unsigned(Instruction& conversion) {
    Sequence code(conversion);
    Value *whole = conversion.getOperand(0), *one = ConstantFP::get(conversion.getType(), 1);
    Value* zero = code.binary(Instruction::FSub, one, one);
    Value* other = code.convert(Instruction::UIToFP, whole, conversion.getType());
    return code.CreateSelect(code.CreateIsNull(whole), zero, other);
}

// The native code's way to compute `operation`, if the host's could be another.
Value* native_sequence(Instruction& operation, const Native& native) {
    auto is_sse = [](Type* type) { return type->isFloatTy() || type->isDoubleTy(); };
    Type *from = operation.getOperand(0)->getType(), *to = operation.getType();
    if (auto* call = dyn_cast<IntrinsicInst>(&operation)) {
        if (call->getIntrinsicID() == Intrinsic::fmuladd) return multiply_and_add(*call, native);
        if (call->getIntrinsicID() == Intrinsic::round && is_sse(to) && !native.has("sse4.1"))
            return round_in_the_library(*call);
    }
    if (native.has("avx512f")) return nullptr;
    if (isa<FPToUIInst>(operation) && is_sse(from) && (to->isIntegerTy(32) || to->isIntegerTy(64)))
        return convert_to_unsigned(operation);
    if (isa<UIToFPInst>(operation) && from->isIntegerTy(64) && to->isDoubleTy())
        return convert_from_unsigned(operation);
    return nullptr;
}

void settle_floating(Instruction& operation, const Native& native) {
    if (Value* sequence = native_sequence(operation, native)) return replace(operation, sequence);
    // An optimising compiler has already done all that it can with the constants that it saw.
    tweto::pin(operation, !native.is_optimised());
}

// The native code converts a number that it knows is not negative, or that is narrow, as a signed
// one. This comes before the flag that says so is dropped.
void convert_as_signed(UIToFPInst& conversion) {
    Value* whole = conversion.getOperand(0);
    if (!whole->getType()->isIntegerTy()) return;
    IRBuilder<> builder(&conversion);
    if (whole->getType()->getIntegerBitWidth() < 32)
        whole = builder.CreateZExt(whole, builder.getInt32Ty());
    else if (!conversion.hasNonNeg())
        return;
    replace(conversion, builder.CreateSIToFP(whole, conversion.getType()));
}

void settle(Instruction& instruction, const Native& native) {
    if (instruction.isShift()) return settle_shift(cast<BinaryOperator>(instruction));
    if (instruction.isIntDivRem()) return settle_division(cast<BinaryOperator>(instruction));
    if (needs_the_machine(instruction)) return settle_floating(instruction, native);
    if (isa<ExtractElementInst, InsertElementInst>(instruction))
        return settle_element_index(instruction);
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) return initialise_local(*local);
    if (isa<LoadInst, StoreInst>(instruction) && !native.is_for_a_library())
        follow_the_thread(instruction);
}

// Tweto's helpers have no undefined behaviour, and convert only numbers that are in range. But the
// functions that they stand in for round as the current mode says.
void settle_helper(Instruction& instruction, const Native& native) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (is_arithmetic(instruction) || (call && call->getIntrinsicID() == Intrinsic::fmuladd))
        settle_floating(instruction, native);
}

} // namespace

extern "C" {

// `value` is a copy of `original`, and still has its attributes.
void tweto_keep_native_semantics(LLVMValueRef value, LLVMValueRef original, bool is_helper) {
    Function& function = *unwrap<Function>(value);
    Native native{*unwrap<Function>(original)};
    function.addFnAttr(Attribute::NullPointerIsValid);
    for (Instruction* instruction : list(function)) {
        auto* call = dyn_cast<CallBase>(instruction);
        if (call && !(is_helper && isa<IntrinsicInst>(call))) distrust_call(*call, native);
        if (auto* conversion = dyn_cast<UIToFPInst>(instruction)) convert_as_signed(*conversion);
    }
    if (!is_helper) drop_promises(function);
    for (Instruction* instruction : list(function))
        is_helper ? settle_helper(*instruction, native) : settle(*instruction, native);
}

// `value` declares a native function, and has the attributes of its original.
void tweto_distrust_declaration(LLVMValueRef value) {
    Function& function = *unwrap<Function>(value);
    function.setAttributes(
        without_promises(function.getContext(), function.getAttributes(), function.arg_size()));
    function.setMemoryEffects(true_effects(function.getMemoryEffects()));
    function.addFnAttr(Attribute::NoBuiltin);
}
}
