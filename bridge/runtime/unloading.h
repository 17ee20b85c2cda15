// Keeps the addresses of a library that is closed during simulation from being used again.
//
// Specialised code knows a function or a class by its address, and the loader would put the next
// library just where the last one was. The library is still unloaded, destructors and all.
#pragma once
#include "known_images.h"
#include <cerrno>
#include <dlfcn.h>
#include <sys/mman.h>

namespace tweto {
namespace {

// Mapping fails wherever the image is still there.
int close_and_reserve(int (*close)(void*), void* handle) {
    int result = close(handle), saved_errno = errno;
    for (KnownImage* image = known_images; image && image->end; ++image) {
        auto* start = reinterpret_cast<void*>(image->start);
        std::size_t size = image->end - image->start;
        int kind = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
        void* mapped = mmap(start, size, PROT_READ, kind, -1, 0);
        // An old system takes the address as a hint.
        if (mapped != MAP_FAILED && mapped != start) munmap(mapped, size);
    }
    errno = saved_errno;
    return result;
}

} // namespace

int close_wrapped(void*) asm("__wrap_dlclose");
int close_unwrapped(void*) asm("__real_dlclose");

[[gnu::weak]] int close_wrapped(void* handle) { return close_and_reserve(close_unwrapped, handle); }

} // namespace tweto

extern "C" [[gnu::weak]] int dlclose(void* handle) noexcept {
    void* next = dlsym(RTLD_NEXT, "dlclose");
    if (!next) next = dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "dlclose");
    return tweto::close_and_reserve(reinterpret_cast<int (*)(void*)>(next), handle);
}
