// A body for operator new, which shows that it runs none of the program's code unless it fails.
#pragma once
#include "../frozen.h"
#include <cstdlib>

namespace tweto::real {
void* allocate(std::size_t) asm("_Znwm");
void* allocate_array(std::size_t) asm("_Znam");
} // namespace tweto::real

namespace tweto {
namespace {

void* allocate(std::size_t size) {
    void* block = std::malloc(size ? size : 1);
    return TWETO_RARELY(!block) ? real::allocate(size) : block;
}

// What a constructor does first. Two words come before a vtable's functions.
TWETO_INLINE void set_class(void* object, const void* const* vtable) {
    *static_cast<const void* const**>(object) = vtable + 2;
}

} // namespace
} // namespace tweto
