// Names the library's own copy of a function.
#pragma once
#include "../kernel.h"

// The address of a symbol, or zero. C++ has no name for a thunk, or for one class's version of a
// virtual function.
#define TWETO_SYMBOL(name)                                                                         \
    [] {                                                                                           \
        Address address;                                                                           \
        asm(".weak " name "\nmov " name "@GOTPCREL(%%rip), %0" : "=r"(address));                   \
        return address;                                                                            \
    }()
