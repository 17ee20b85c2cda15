// Decides what the embedded bitcode says of its source.
#pragma once
#include <llvm/IR/DebugInfo.h>

inline void reduce_debug_information(llvm::Module& copy) { llvm::StripDebugInfo(copy); }
