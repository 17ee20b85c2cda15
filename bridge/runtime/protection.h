// Tells the plugin before the program makes a page unreadable.
//
// The check of a watched word reads it even where the model would not. That is safe only while its
// page can be read, so the functions that can end this are defined here, in front of the C
// library's.
#pragma once
#include <atomic>
#include <cstddef>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tweto {
namespace {

// Runs in any thread, and in signal handlers.
using PageListener = void (*)(const void* start, std::size_t size);
std::atomic<PageListener> page_listener;

void announce_pages(const void* start, std::size_t size) {
    if (PageListener listener = page_listener) listener(start, size);
}

// While one exists, it answers its host thread's next mmap or munmap of that size with `start`. If
// that is null, it only notes the call. See `scheduler/stacks.h`.
struct Interception {
    void* const start;
    const std::size_t size;
    bool has_happened = false;

    Interception(void* start, std::size_t size) : start(start), size(size) {
        current = this;
        thread.store(pthread_self(), std::memory_order_relaxed);
    }
    ~Interception() { thread.store(0, std::memory_order_relaxed); }

    static void* answer(std::size_t size) {
        if (thread.load(std::memory_order_relaxed) != pthread_self() || current->size != size ||
            current->has_happened)
            return nullptr;
        current->has_happened = true;
        return current->start;
    }

private:
    static inline std::atomic<pthread_t> thread;
    static inline Interception* current;
};

// Null until `find_next_functions` has run. An allocator maps memory earlier than that, and from
// where dlsym may not be called.
decltype(&::mmap) next_mmap;
decltype(&::munmap) next_munmap;
decltype(&::mprotect) next_mprotect;
decltype(&::pkey_mprotect) next_pkey_mprotect;

[[gnu::constructor(101)]] void find_next_functions() {
    auto find = [](auto& function, const char* name) {
        function = reinterpret_cast<decltype(+function)>(dlsym(RTLD_NEXT, name));
        if (!function) dlerror();
    };
    find(next_mmap, "mmap");
    find(next_munmap, "munmap");
    find(next_mprotect, "mprotect");
    find(next_pkey_mprotect, "pkey_mprotect");
}

} // namespace
} // namespace tweto

extern "C" {

// An alias needs a plain name, which a static function has only with a label.
static decltype(::mmap) tweto_mmap asm("tweto_mmap");
static decltype(::munmap) tweto_munmap asm("tweto_munmap");
static decltype(::mprotect) tweto_mprotect asm("tweto_mprotect");
static decltype(::pkey_mprotect) tweto_pkey_mprotect asm("tweto_pkey_mprotect");

// Even a readable file may be too short for its mapping.
static void* tweto_mmap(void* start, std::size_t size, int access, int kind, int file,
                        off_t offset) noexcept {
    if (void* spare = tweto::Interception::answer(size)) return spare;
    if (kind & MAP_FIXED) tweto::announce_pages(start, size);
    if (tweto::next_mmap) return tweto::next_mmap(start, size, access, kind, file, offset);
    return reinterpret_cast<void*>(
        syscall(SYS_mmap, start, size, long{access}, long{kind}, long{file}, offset));
}

static int tweto_munmap(void* start, std::size_t size) noexcept {
    if (tweto::Interception::answer(size)) return 0;
    tweto::announce_pages(start, size);
    return tweto::next_munmap ? tweto::next_munmap(start, size) : syscall(SYS_munmap, start, size);
}

static int tweto_mprotect(void* start, std::size_t size, int access) noexcept {
    if (!(access & PROT_READ)) tweto::announce_pages(start, size);
    if (tweto::next_mprotect) return tweto::next_mprotect(start, size, access);
    return syscall(SYS_mprotect, start, size, long{access});
}

// A key's rights can change later, with no call.
static int tweto_pkey_mprotect(void* start, std::size_t size, int access, int key) noexcept {
    tweto::announce_pages(start, size);
    if (tweto::next_pkey_mprotect) return tweto::next_pkey_mprotect(start, size, access, key);
    return syscall(SYS_pkey_mprotect, start, size, long{access}, long{key});
}

[[gnu::weak, gnu::alias("tweto_mmap")]] void* mmap(void*, std::size_t, int, int, int,
                                                   off_t) noexcept;
[[gnu::weak, gnu::alias("tweto_mmap")]] void* mmap64(void*, std::size_t, int, int, int,
                                                     off64_t) noexcept;
[[gnu::weak, gnu::alias("tweto_munmap")]] int munmap(void*, std::size_t) noexcept;
[[gnu::weak, gnu::alias("tweto_mprotect")]] int mprotect(void*, std::size_t, int) noexcept;
[[gnu::weak, gnu::alias("tweto_pkey_mprotect")]] int pkey_mprotect(void*, std::size_t, int,
                                                                   int) noexcept;
}

namespace tweto {
namespace {

// False where the program, a sanitizer or a host that opened this library defines them first.
[[maybe_unused]] bool sees_all_protection() {
    auto is_ours = [](const char* name, auto function) {
        return dlsym(RTLD_DEFAULT, name) == reinterpret_cast<void*>(function);
    };
    return is_ours("mmap", &tweto_mmap) && is_ours("mmap64", &tweto_mmap) &&
           is_ours("munmap", &tweto_munmap) && is_ours("mprotect", &tweto_mprotect) &&
           is_ours("pkey_mprotect", &tweto_pkey_mprotect);
}

} // namespace
} // namespace tweto
