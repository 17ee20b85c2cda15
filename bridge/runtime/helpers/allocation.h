// A body for operator new, which shows that it runs none of the program's code unless it fails,
// and the memory of data types.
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

// In bytes, as `library.rs` has it.
constexpr std::size_t SPARE_ROOM = 128;
void* volatile no_room;

// Null, unless `optimizer/src/passes/idioms/digits.rs` puts a local in place of the call.
[[gnu::noinline]] void* spare_room() noexcept { return no_room; }

// For a vector or a big integer, whose destructor has a delete[].
TWETO_INLINE sc_dt::sc_digit* new_digits(unsigned count) {
    const std::size_t size = sizeof(sc_dt::sc_digit) * count;
    void* room = spare_room();
    return static_cast<sc_dt::sc_digit*>(room && size <= SPARE_ROOM ? room : allocate(size));
}

// What a constructor does first. Two words come before a vtable's functions.
TWETO_INLINE void set_class(void* object, const void* const* vtable) {
    *static_cast<const void* const**>(object) = vtable + 2;
}

} // namespace
} // namespace tweto
