// A program's own allocator hears nothing of Tweto, and is never given a block that is not its own.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <systemc>
#include <thread>
using namespace sc_core;

alignas(16) static char arena[16 << 20];
static std::size_t used, calls;

extern "C" {

[[gnu::noinline]] void* calloc(std::size_t count, std::size_t size) noexcept {
    std::size_t total = (count * size + 31) / 16 * 16;
    char* block = arena + __atomic_fetch_add(&used, total, __ATOMIC_RELAXED) + 16;
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
    if (block + total > std::end(arena)) std::abort();
    std::memcpy(block - 8, &total, 8);
    return block;
}

void* malloc(std::size_t size) noexcept { return calloc(1, size); }

void free(void* block) noexcept {
    if (block && (block < arena || block >= std::end(arena))) std::abort();
}

void* realloc(void* old, std::size_t size) noexcept {
    std::size_t total = 16;
    if (old) std::memcpy(&total, static_cast<char*>(old) - 8, 8);
    void* block = malloc(size);
    if (old) std::memcpy(block, old, std::min(size, total - 16));
    free(old);
    return block;
}
}

struct Cpu : sc_module {
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        for (int i = 0; i < 100; ++i) wait(1, SC_NS);
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    // When this thread ends, the loader frees the plugin's thread-local variables.
    std::thread([] {
        std::size_t before = __atomic_load_n(&calls, __ATOMIC_RELAXED);
        sc_start();
        before = __atomic_load_n(&calls, __ATOMIC_RELAXED) - before;
        std::printf("%zu allocations\n", before);
    }).join();
    std::thread([] {}).join();
    std::printf("%s\n", dlerror() ? "a stale error" : "no error");
    if (void* library = dlopen("libdl.so.2", RTLD_NOW)) dlclose(library);
    return 0;
}
