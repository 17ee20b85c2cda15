// Keeps what the loader and the C library allocate for Tweto out of the program's heap.
//
// dlopen, posix_spawn and their like call malloc, and each block that they take or leave free
// changes the addresses of the program's later ones. Both libraries call the allocator through
// words in their own data. While a `Diversion` lives, those words lead here, and the calls of its
// thread get mappings of their own.
//
// Some blocks are freed long afterwards. So in an executable, which is never unloaded, `free` and
// `realloc` stay diverted, and pass on every block but ours. A library must put them back, and
// relies on each block having the header of one that glibc has mapped.
#pragma once
#include "library.h"
#include "own_memory.h"
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <gnu/libc-version.h>
#include <iterator>
#include <pthread.h>

extern "C" {
void* __libc_malloc(std::size_t);
[[gnu::weak]] std::size_t __sanitizer_get_allocated_size(const volatile void*);
}

namespace tweto {
namespace {

// The start of a block's mapping. The gap tells these from the program's own mapped blocks.
struct BlockHeader {
    char gap[48];
    std::size_t gap_size, size_and_flags;
};
constexpr std::size_t IS_MAPPED = 2;

std::atomic<pthread_t> diverted_thread;
std::atomic<void*> diverted_blocks[256];

bool is_diverted() { return diverted_thread.load(std::memory_order_relaxed) == pthread_self(); }

std::atomic<void*>* find_listed(void* block) {
    auto* found = std::find(std::begin(diverted_blocks), std::end(diverted_blocks), block);
    return found == std::end(diverted_blocks) ? nullptr : found;
}

std::atomic<void*>* find_diverted(void* block) {
    bool may_be_ours = reinterpret_cast<std::uintptr_t>(block) % PAGE == sizeof(BlockHeader);
    return may_be_ours ? find_listed(block) : nullptr;
}

BlockHeader* header_of(void* block) { return static_cast<BlockHeader*>(block) - 1; }

std::size_t mapped_size(void* block) {
    return header_of(block)->gap_size + header_of(block)->size_and_flags - IS_MAPPED;
}

// Returns a zeroed block, or null where the program's allocator must serve.
void* take_diverted(std::size_t size) {
    std::atomic<void*>* place =
        is_diverted() && size < PTRDIFF_MAX ? find_listed(nullptr) : nullptr;
    const std::size_t total = whole_pages(sizeof(BlockHeader) + size);
    auto* header = reinterpret_cast<BlockHeader*>(place ? map_own<char>(total) : nullptr);
    if (!header) return nullptr;
    header->gap_size = sizeof header->gap;
    header->size_and_flags = total - sizeof header->gap + IS_MAPPED;
    return *place = header + 1;
}

void* diverted_malloc(std::size_t size) {
    void* block = take_diverted(size);
    return block ? block : std::malloc(size);
}

void* diverted_calloc(std::size_t count, std::size_t size) {
    std::size_t total;
    void* block = __builtin_mul_overflow(count, size, &total) ? nullptr : take_diverted(total);
    return block ? block : std::calloc(count, size);
}

// A block of the program's that only Tweto's call frees would natively stay, so it does here too.
void diverted_free(void* block) {
    if (std::atomic<void*>* place = find_diverted(block)) {
        *place = nullptr;
        unmap_own(reinterpret_cast<char*>(header_of(block)), mapped_size(block));
    } else if (!is_diverted()) {
        std::free(block);
    }
}

void* diverted_realloc(void* old, std::size_t size) {
    if (!find_diverted(old))
        return !old && is_diverted() ? diverted_malloc(size) : std::realloc(old, size);
    void* block = diverted_malloc(size);
    if (!block) return nullptr;
    std::memcpy(block, old, std::min(size, mapped_size(old) - sizeof(BlockHeader)));
    diverted_free(old);
    return block;
}

class Diversion {
public:
    // A sanitizer keeps its own account of what the loader allocates.
    Diversion() {
        if (__sanitizer_get_allocated_size) return;
        in_executable = !*image_of(reinterpret_cast<void*>(&image_of))->l_name;
        // Through volatile, since the compiler takes two names for two functions.
        void* volatile programs_malloc = functions[0].programs;
        if (!in_executable && programs_malloc != reinterpret_cast<void*>(&__libc_malloc)) return;
        is_active = true;
        diverted_thread = pthread_self();
        // The loader hands some of its blocks to the C library's `free`, so that comes first.
        const link_map* c_library = image_of(gnu_get_libc_version());
        include(c_library);
        // Before glibc 2.34 this is a library of its own, and before 2.32 the loader has imports.
        if (const link_map* dl = image_of(reinterpret_cast<void*>(&dlinfo));
            dl && dl != c_library && *dl->l_name)
            include(dl);
        const link_map* loader = image_of(reinterpret_cast<void*>(_r_debug.r_brk));
        if (loader && Imports(loader).slot_of("malloc"))
            include(loader);
        else
            dl_iterate_phdr(&visit, this);
    }

    Diversion(const Diversion&) = delete;

    ~Diversion() {
        diverted_thread = 0;
        for (const Change* change = changes; change != changes + change_count; ++change)
            write_slot(change->slot, change->before);
    }

    // Diverts the calls of another library too.
    void include(const link_map* image) {
        if (!is_active) return;
        for (const Function& function : functions)
            if (void** slot = Imports(image).slot_of(function.name)) divert(slot, function);
    }

private:
    struct Function {
        const char* name;
        void *programs, *ours;
        bool takes_blocks;
    };
    struct Change {
        void **slot, *before;
    };

    template <class Real, class Ours>
    static Function function(const char* name, Real programs, Ours ours, bool takes_blocks) {
        return {name, reinterpret_cast<void*>(programs), reinterpret_cast<void*>(ours),
                takes_blocks};
    }

    static int visit(dl_phdr_info* image, std::size_t, void* self) {
        auto* diversion = static_cast<Diversion*>(self);
        if (image->dlpi_addr != _r_debug.r_ldbase) return 0;
        for (auto* it = image->dlpi_phdr; it != image->dlpi_phdr + image->dlpi_phnum; ++it) {
            auto** words = reinterpret_cast<void**>((image->dlpi_addr + it->p_vaddr) & -8);
            if (it->p_type == PT_GNU_RELRO)
                diversion->include_loader(words, words + it->p_memsz / 8);
        }
        return 1;
    }

    // The loader's four words have no names. They are diverted only if each is found, once.
    void include_loader(void** begin, void** end) {
        void** slots[FUNCTIONS];
        for (std::size_t i = 0; i < FUNCTIONS; ++i) {
            const Function& function = functions[i];
            // Without PIE, a function's address can be that of a stub, which the loader skips.
            void* behind_stub = in_executable ? dlsym(RTLD_NEXT, function.name) : function.programs;
            auto leads_there = [&](void* word) {
                return word == function.programs || word == behind_stub || word == function.ours;
            };
            if (std::count_if(begin, end, leads_there) != 1) return;
            slots[i] = std::find_if(begin, end, leads_there);
        }
        for (std::size_t i = 0; i < FUNCTIONS; ++i) divert(slots[i], functions[i]);
    }

    void divert(void** slot, const Function& function) {
        if (!(function.takes_blocks && in_executable)) changes[change_count++] = {slot, *slot};
        write_slot(slot, function.ours);
    }

    // The loader, the C library, libdl and the plugin.
    static constexpr std::size_t FUNCTIONS = 4, IMAGES = 4;
    const Function functions[FUNCTIONS] = {function("malloc", &::malloc, &diverted_malloc, false),
                                           function("calloc", &::calloc, &diverted_calloc, false),
                                           function("realloc", &::realloc, &diverted_realloc, true),
                                           function("free", &::free, &diverted_free, true)};
    Change changes[FUNCTIONS * IMAGES];
    std::size_t change_count = 0;
    bool is_active = false, in_executable = false;
};

} // namespace
} // namespace tweto
