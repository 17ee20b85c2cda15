// malloc's declaration says that it touches only its own memory. The caller's `errno = 0` must not
// be forwarded across it once a wrapper is inlined.
#include <systemc>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
using namespace sc_core;

struct Store : virtual sc_interface {
    virtual bool resize(std::size_t size) = 0;
};
struct Memory : sc_module, Store {
    void* data = nullptr;
    SC_CTOR(Memory) {}
    bool resize(std::size_t size) override { return (data = std::malloc(size)); }
};
struct Loader : sc_module {
    sc_port<Store> store{"store"};
    std::size_t size = std::size_t{1} << 60;
    SC_CTOR(Loader) { SC_THREAD(run); }
    void run() {
        errno = 0;
        if (!store->resize(size)) std::printf("errno %d (expected %d)\n", errno, ENOMEM);
    }
};

int sc_main(int, char*[]) {
    Loader loader("loader");
    Memory memory("memory");
    loader.store(memory);
    sc_start();
    return 0;
}
