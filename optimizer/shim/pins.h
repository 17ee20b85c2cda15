// Pins: empty pieces of assembly that hide a value from LLVM and cost no instruction.
//
// An operation with a pin on each operand and one on its result cannot be evaluated at compile
// time, dropped, or moved across a call. So the CPU executes it, under the rounding mode of that
// moment, and raises its flags. A pin touches no memory of the program, so loads and stores move
// past it.
#pragma once
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PassManager.h>

namespace tweto {

// The attribute on all assembly that only informs LLVM. Tweto's passes do not take it for a call.
constexpr char inert[] = "tweto-inert";

// Calls empty assembly. `role` becomes the value of the attribute `inert`.
llvm::CallInst* call_inert(llvm::IRBuilder<>& builder, llvm::Type* result, llvm::Value* argument,
                           llvm::StringRef constraints, llvm::StringRef role,
                           llvm::MemoryEffects effects);

// Pins the operands and the result of `operation`. Returns the result as later code must use it.
llvm::Value* pin(llvm::Instruction& operation, bool pins_constants);

// The pass `tweto-exact`, which takes the pins off operations that no mode can affect.
struct ReleaseExact : llvm::PassInfoMixin<ReleaseExact> {
    llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager&);
};

} // namespace tweto
