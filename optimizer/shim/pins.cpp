// Puts pins on operations, and takes them off where the result is exact. See `pins.h`.
//
// An exact result is the same in every rounding mode and raises no flag. That leaves two things
// that a mode can change, and both stay pinned: denormal numbers, and the sign of a zero that comes
// from adding opposites. NaNs stay pinned too, since LLVM and the CPU choose different ones.
#include "pins.h"
#include <cmath>
#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace tweto {
namespace {

constexpr char on_operand[] = "operand", on_result[] = "result";

bool fits_a_register(FixedVectorType& type, const Function& function) {
    uint64_t bits = type.getPrimitiveSizeInBits();
    bool has_avx = function.getFnAttribute("target-features").getValueAsString().contains("+avx");
    return type.getScalarSizeInBits() > 1 && (bits == 128 || (bits == 256 && has_avx));
}

// A value that no register holds is pinned piece by piece.
Value* pin_value(IRBuilder<>& builder, Value* value, StringRef role) {
    Type* type = value->getType();
    auto piece = [&](Value* part) { return pin_value(builder, part, role); };
    auto in = [&](StringRef constraints, Type* carrier) {
        Value* carried = builder.CreateBitCast(value, carrier);
        auto effects = MemoryEffects::inaccessibleMemOnly();
        return builder.CreateBitCast(
            call_inert(builder, carrier, carried, constraints, role, effects), type);
    };
    uint64_t bits = type->getPrimitiveSizeInBits();
    if (auto* vector = dyn_cast<FixedVectorType>(type)) {
        if (fits_a_register(*vector, *builder.GetInsertBlock()->getParent()))
            return in("=x,0", FixedVectorType::get(builder.getInt64Ty(), bits / 64));
        for (unsigned i = 0; i < vector->getNumElements(); ++i)
            value = builder.CreateInsertElement(value,
                                                piece(builder.CreateExtractElement(value, i)), i);
    } else if (type->isStructTy()) {
        for (unsigned i = 0; i < type->getStructNumElements(); ++i)
            value =
                builder.CreateInsertValue(value, piece(builder.CreateExtractValue(value, i)), i);
    } else if (type->isFloatingPointTy()) {
        if (bits == 16) return in("=r,0", builder.getInt16Ty());
        return in(type->isX86_FP80Ty() ? "={st},0" : "=x,0", type);
    } else if (type->isIntegerTy() && bits > 64) {
        Value* low = piece(builder.CreateTrunc(value, builder.getInt64Ty()));
        Value* high =
            piece(builder.CreateTrunc(builder.CreateLShr(value, 64), builder.getIntNTy(bits - 64)));
        return builder.CreateOr(builder.CreateZExt(low, type),
                                builder.CreateShl(builder.CreateZExt(high, type), 64));
    } else if (type->isIntegerTy()) {
        if (bits >= 8 && isPowerOf2_64(bits)) return in("=r,0", type);
        return builder.CreateTrunc(piece(builder.CreateZExt(value, builder.getInt64Ty())), type);
    }
    return value;
}

CallInst* as_pin(Value* value, StringRef role) {
    auto* call = dyn_cast<CallInst>(value);
    bool is_pin = call && call->isInlineAsm() && call->getFnAttr(inert).getValueAsString() == role;
    return is_pin ? call : nullptr;
}

Value* unpinned_operand(Instruction& operation, unsigned index) {
    CallInst* pin = as_pin(operation.getOperand(index), on_operand);
    return pin ? pin->getArgOperand(0) : operation.getOperand(index);
}

const APFloat* as_ordinary_constant(Value* value) {
    auto* constant = dyn_cast<ConstantFP>(value);
    bool is_ordinary = constant && !constant->isNaN() && !constant->getValue().isDenormal();
    return is_ordinary ? &constant->getValue() : nullptr;
}

// What an operation on constants needs at run time.
enum class Need { nothing, its_flags, its_mode, everything };

Need need_of_arithmetic(unsigned opcode, APFloat left, APFloat right) {
    if (opcode == Instruction::FSub) right.changeSign();
    bool adds = opcode == Instruction::FAdd || opcode == Instruction::FSub;
    bool adds_opposites = adds && left.isNegative() != right.isNegative();
    auto mode = APFloat::rmNearestTiesToEven;
    auto status = adds                          ? left.add(right, mode)
                  : opcode == Instruction::FMul ? left.multiply(right, mode)
                                                : left.divide(right, mode);
    if (status != APFloat::opOK || left.isDenormal()) return Need::everything;
    return adds_opposites && left.isZero() ? Need::its_mode : Need::nothing;
}

Need need_of_constants(Instruction& operation, ArrayRef<Constant*> operands) {
    Type* type = operation.getType();
    unsigned opcode = operation.getOpcode();
    if (isa<SIToFPInst, UIToFPInst>(operation)) {
        auto* whole = dyn_cast<ConstantInt>(operands[0]);
        APFloat real(type->getFltSemantics());
        bool is_exact =
            whole && real.convertFromAPInt(whole->getValue(), isa<SIToFPInst>(operation),
                                           APFloat::rmTowardZero) == APFloat::opOK;
        return is_exact ? Need::nothing : Need::everything;
    }
    if (!all_of(operands, as_ordinary_constant)) return Need::everything;
    APFloat first = *as_ordinary_constant(operands[0]);
    bool flag;
    switch (opcode) {
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul:
    case Instruction::FDiv:
        return need_of_arithmetic(opcode, first, *as_ordinary_constant(operands[1]));
    case Instruction::FCmp:
        return Need::nothing;
    case Instruction::FPExt:
    case Instruction::FPTrunc: {
        auto status = first.convert(type->getFltSemantics(), APFloat::rmTowardZero, &flag);
        return status == APFloat::opOK && !first.isDenormal() ? Need::nothing : Need::everything;
    }
    case Instruction::FPToSI: {
        // This always cuts towards zero.
        APSInt whole(type->getIntegerBitWidth(), false);
        auto status = first.convertToInteger(whole, APFloat::rmTowardZero, &flag);
        if (status == APFloat::opInexact) return Need::its_flags;
        return status == APFloat::opOK ? Need::nothing : Need::everything;
    }
    default:
        return Need::everything;
    }
}

// Below this, a double holds every multiple of a half.
constexpr double exact_limit = 0x1p51;

// A bound on the size of a double that is known to be a whole number, or infinity.
double whole_bound(Value* value, unsigned depth = 0) {
    if (!value->getType()->isDoubleTy() || depth > 6) return INFINITY;
    if (auto* constant = dyn_cast<ConstantFP>(value))
        return constant->getValue().isInteger() ? std::abs(constant->getValue().convertToDouble())
                                                : INFINITY;
    auto* operation = dyn_cast<Instruction>(value);
    if (!operation) return INFINITY;
    if (operation->getOpcode() == Instruction::FMul) {
        auto side = [&](unsigned index) {
            return std::max(1.0, whole_bound(unpinned_operand(*operation, index), depth + 1));
        };
        return side(0) * side(1);
    }
    if (!isa<SIToFPInst, UIToFPInst>(operation)) return INFINITY;
    Value* integer = unpinned_operand(*operation, 0);
    const DataLayout& layout = operation->getDataLayout();
    return std::ldexp(1, isa<SIToFPInst>(operation)
                             ? ComputeMaxSignificantBits(integer, layout)
                             : computeKnownBits(integer, layout).countMaxActiveBits());
}

// Small whole numbers convert and multiply exactly, and adding a half to one cannot give zero.
// That is all that a count of time units goes through.
bool is_always_exact(Instruction& operation) {
    if (operation.getOpcode() != Instruction::FAdd) return whole_bound(&operation) < exact_limit;
    auto* addend = dyn_cast<ConstantFP>(unpinned_operand(operation, 1));
    return addend && addend->isExactlyValue(0.5) &&
           whole_bound(unpinned_operand(operation, 0)) < exact_limit;
}

void remove_pins(Instruction& operation, CallInst& result) {
    for (Use& operand : operation.operands())
        if (CallInst* pin = as_pin(operand, on_operand)) {
            operand.set(pin->getArgOperand(0));
            if (pin->use_empty()) pin->eraseFromParent();
        }
    result.replaceAllUsesWith(result.getArgOperand(0));
    result.eraseFromParent();
}

bool release(CallInst& result) {
    Value* pinned = result.getArgOperand(0);
    auto* widened = dyn_cast<ZExtInst>(pinned);
    auto* operation = dyn_cast<Instruction>(widened ? widened->getOperand(0) : pinned);
    if (!operation || operation->getType()->isVectorTy() || !operation->hasOneUse() ||
        !isa<BinaryOperator, CastInst, FCmpInst>(operation))
        return false;
    SmallVector<Constant*, 2> constants;
    for (unsigned i = 0; i < operation->getNumOperands(); ++i)
        constants.push_back(dyn_cast<Constant>(unpinned_operand(*operation, i)));
    Need need = !is_contained(constants, nullptr) ? need_of_constants(*operation, constants)
                : is_always_exact(*operation)     ? Need::nothing
                                                  : Need::everything;
    if (need == Need::nothing || (need == Need::its_mode && result.use_empty())) {
        remove_pins(*operation, result);
        return true;
    }
    if (need != Need::its_flags || result.use_empty() || widened) return false;
    result.replaceAllUsesWith(
        ConstantFoldInstOperands(operation, constants, operation->getDataLayout()));
    return true;
}

} // namespace

CallInst* call_inert(IRBuilder<>& builder, Type* result, Value* argument, StringRef constraints,
                     StringRef role, MemoryEffects effects) {
    auto* type = FunctionType::get(result, argument->getType(), false);
    bool stays_in_order = !effects.doesNotAccessMemory();
    CallInst* call =
        builder.CreateCall(InlineAsm::get(type, "", constraints, stays_in_order), argument);
    call->setMemoryEffects(effects);
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    call->addFnAttr(Attribute::get(call->getContext(), inert, role));
    return call;
}

Value* pin(Instruction& operation, bool pins_constants) {
    IRBuilder<> builder(&operation);
    auto* call = dyn_cast<CallBase>(&operation);
    for (Use& operand : call ? call->args() : operation.operands()) {
        bool is_immediate = call && call->paramHasAttr(operand.getOperandNo(), Attribute::ImmArg);
        if (!is_immediate && (pins_constants || !isa<Constant>(operand)))
            operand.set(pin_value(builder, operand, on_operand));
    }
    SmallVector<Use*> uses(make_pointer_range(operation.uses()));
    builder.SetInsertPoint(operation.getParent(), std::next(operation.getIterator()));
    Value* result = pin_value(builder, &operation, on_result);
    for (Use* use : uses) use->set(result);
    return result;
}

PreservedAnalyses ReleaseExact::run(Function& function, FunctionAnalysisManager&) {
    bool changed = false;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
        for (Instruction& instruction : make_early_inc_range(*block)) {
            if (CallInst* result = as_pin(&instruction, on_result)) {
                Value* pinned = result->getArgOperand(0);
                if (!release(*result)) continue;
                changed = true;
                // The next operation of a chain must see a constant.
                auto* operation = dyn_cast<Instruction>(pinned);
                if (auto* constant = ConstantFoldInstruction(operation, function.getDataLayout()))
                    operation->replaceAllUsesWith(constant);
            } else if (changed && !instruction.use_empty()) {
                if (auto* constant =
                        ConstantFoldInstruction(&instruction, function.getDataLayout()))
                    instruction.replaceAllUsesWith(constant);
            }
        }
    if (!changed) return PreservedAnalyses::all();
    return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace tweto
