// Passes each value through LLVM's constant folder.
#include "chores.h"
#include <llvm-c/Core.h>

struct Chore {
    LLVMContextRef context = LLVMContextCreate();

    ~Chore() { LLVMContextDispose(context); }

    unsigned operator()(unsigned value) {
        LLVMValueRef number = LLVMConstInt(LLVMInt32TypeInContext(context), ~value, false);
        return LLVMConstIntGetZExtValue(LLVMConstNot(number));
    }
};

Device* make_device() { return new Busy<Chore>; }
