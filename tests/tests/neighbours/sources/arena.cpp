// Replaces malloc with an arena that never reuses memory and has little to spare once the device
// exists, and says how often the writes used it. With FROM_BREAK, the arena grows from the program
// break, and must be the only one to move it.
#include "chores.h"
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

static constexpr std::size_t capacity = 16 << 20, spare = 512 << 10;
static std::size_t used, calls, limit = capacity;

static char* take(std::size_t size) {
    if (used + size > limit) std::abort();
#ifdef FROM_BREAK
    static char* const arena = static_cast<char*>(sbrk(0));
    if (sbrk(size) != arena + used) std::abort();
#else
    alignas(16) static char arena[capacity];
#endif
    return arena + (used += size) - size;
}

extern "C" {

void* aligned_alloc(std::size_t align, std::size_t size) noexcept {
    ++calls;
    auto start = reinterpret_cast<std::uintptr_t>(take(sizeof size + align + size));
    auto* block = reinterpret_cast<std::size_t*>((start + sizeof size + align - 1) & -align);
    block[-1] = size;
    return block;
}

int posix_memalign(void** block, std::size_t align, std::size_t size) noexcept {
    *block = aligned_alloc(align, size);
    return 0;
}

void* malloc(std::size_t size) noexcept { return aligned_alloc(16, size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return malloc(count * size); }
void free(void*) noexcept {}

void* realloc(void* old, std::size_t size) noexcept {
    std::size_t kept = old ? static_cast<std::size_t*>(old)[-1] : 0;
    return kept >= size && old ? old : std::memcpy(malloc(size), old ? old : "", kept);
}
}

struct Chore {
    std::size_t at_first = 0;

    unsigned operator()(unsigned value) {
        if (value == 1) at_first = calls;
        if (value == 999) std::printf("%zu allocations\n", calls - at_first);
        return value;
    }
};

Device* make_device() {
    limit = used + spare;
    return new Busy<Chore>;
}
