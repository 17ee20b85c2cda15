// A module lives in a mapping of its own, with a page in the middle that nothing may touch. Its
// process reaches one member through `this` and through a port, and must see that it is one.
#include <cstdint>
#include <cstdio>
#include <new>
#include <sys/mman.h>
#include <systemc>
using namespace sc_core;

struct Counter : virtual sc_interface {
    virtual void add(unsigned index) = 0;
};

struct Bank : sc_module, Counter {
    unsigned counts[8] = {};
    SC_CTOR(Bank) {}
    void add(unsigned index) override { ++counts[index]; }
};

struct Top : sc_module {
    sc_port<Counter> counter{"counter"};
    std::uint32_t seed = 1;
    alignas(4096) char guard[4096];
    Bank bank{"bank"};

    SC_CTOR(Top) {
        counter(bank);
        mprotect(guard, sizeof guard, PROT_NONE);
        SC_THREAD(run);
    }

    void run() {
        unsigned wrong = 0;
        for (unsigned i = 0; i < 1000; ++i) {
            seed = seed * 1664525 + 1013904223;
            unsigned index = seed >> 29;
            bank.counts[0] = 0;
            counter->add(index);
            wrong += bank.counts[0] != (index == 0);
        }
        std::printf("wrong reads: %u\n", wrong);
    }
};

int sc_main(int, char*[]) {
    int kind = MAP_PRIVATE | MAP_ANONYMOUS;
    new (mmap(nullptr, sizeof(Top), PROT_READ | PROT_WRITE, kind, -1, 0)) Top("top");
    sc_start();
    return 0;
}
