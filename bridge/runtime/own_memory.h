// Memory for the runtime itself, which takes none from the program's heap.
//
// A program can see the order of its blocks' addresses, and the system fills the gaps between
// mappings from the top. So these mappings lie far below all others, where they make no gap.
#pragma once
#include <cstddef>
#include <cstdint>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tweto {
namespace {

constexpr std::size_t PAGE = 4096;

constexpr std::size_t whole_pages(std::size_t size) { return (size + PAGE - 1) & -PAGE; }

// Returns zeroed items, or null. The program may have an mmap of its own, so this asks the system.
template <class T> T* map_own(std::size_t count) {
    // `plugin/src/allocator.rs` goes twice as far. The system ignores a hint that it cannot use.
    constexpr std::uintptr_t DISTANCE = std::uintptr_t{1} << 39;
    static std::uintptr_t used;
    const std::uintptr_t loader = getauxval(AT_BASE), size = whole_pages(count * sizeof(T));
    long start = syscall(SYS_mmap, loader > 4 * DISTANCE ? loader - DISTANCE + used : 0, size,
                         long{PROT_READ | PROT_WRITE},
                         long{MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE}, -1L, 0L);
    used += size;
    return start == -1 ? nullptr : reinterpret_cast<T*>(start);
}

template <class T> void unmap_own(T* items, std::size_t count) {
    if (items) syscall(SYS_munmap, items, count * sizeof(T));
}

// Whether the program's limits on memory leave this many bytes.
[[maybe_unused]] bool has_spare_memory(std::size_t size) {
    auto is_limited = [](auto resource) {
        rlimit limit{};
        return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    };
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return true;
    char* trial = map_own<char>(size);
    unmap_own(trial, size);
    return trial != nullptr;
}

} // namespace
} // namespace tweto
