// The memory of data types. A few of the small blocks that they delete are kept for the next that
// they make.
//
// Each is a block of the stock malloc's, so any other code may free it. Only processes come here,
// and they run one at a time.
#pragma once
#include "allocation.h"
#include <malloc.h>

namespace tweto {
namespace {

// The blocks on shelf n have room for at least 16 n + 8 bytes, which are glibc's own sizes.
constexpr std::size_t SHELVES = 16, BLOCKS_ON_A_SHELF = 15;

struct Shelf {
    std::size_t count;
    void* blocks[BLOCKS_ON_A_SHELF];
};
[[gnu::used]] Shelf shelves[SHELVES];

void* take_block(std::size_t size) {
    const std::size_t index = std::max<std::size_t>(1, size / 16 + (size % 16 > 8));
    if (TWETO_RARELY(index >= SHELVES || shelves[index].count == 0)) return allocate(size);
    return shelves[index].blocks[--shelves[index].count];
}

// Null has no room, and so no shelf.
void keep_block(void* block) noexcept {
    const std::size_t index = (malloc_usable_size(block) - 8) / 16;
    if (TWETO_RARELY(index >= SHELVES || shelves[index].count == BLOCKS_ON_A_SHELF))
        return std::free(block);
    shelves[index].blocks[shelves[index].count++] = block;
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
    [[clang::always_inline]] return static_cast<sc_dt::sc_digit*>(
        room && size <= SPARE_ROOM ? room : take_block(size));
}

} // namespace
} // namespace tweto
