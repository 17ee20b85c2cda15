// The program's own global allocation functions.
#include <cstdlib>
#include <new>

thread_local unsigned long allocations = 0, releases = 0;

void* operator new(std::size_t size) {
    ++allocations;
    if (void* block = std::malloc(size ? size : 1)) return block;
    throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
    releases += block != nullptr;
    std::free(block);
}

void operator delete(void* block, std::size_t) noexcept { operator delete(block); }
