// Every block lies where it would natively: through start-up, waits in place, timed notifications
// from native and specialised code, wake lists, spawned threads, and a write to the cache.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <malloc.h>
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>
using namespace sc_core;

static std::intptr_t origin;

[[gnu::noinline]] static std::intptr_t allocate(std::size_t size) {
    void* volatile block = std::malloc(size);
    return reinterpret_cast<std::intptr_t>(block);
}

static void show(const char* when) {
    std::printf("%s:", when);
    for (std::size_t size : {8, 40, 100, 1000, 5000}) std::printf(" %td", allocate(size) - origin);
    std::printf(", %zu in use\n", mallinfo2().uordblks);
}

// Variable arguments keep this native.
static void notify_natively(sc_event* events, int count, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, count);
    __builtin_va_end(rest);
    for (int i = 0; i < count; ++i) events[i].notify(1 + i, SC_NS);
}

struct Stage : sc_module {
    sc_signal<unsigned> wire{"wire"};
    SC_CTOR(Stage) {
        SC_METHOD(step);
        sensitive << wire;
    }
    void step() {
        if (wire < 200) wire = wire + 1;
    }
};

struct Cpu : sc_module {
    sc_event events[200];
    unsigned limit = 1000, shift = 3, seed = 1, sum = 0;
    SC_CTOR(Cpu) {
        SC_THREAD(run);
        SC_THREAD(late);
    }

    void run() {
        show("at the start");
        wait(1, SC_NS);
        show("after the wake lists");
        for (int round = 0; round < 3; ++round) {
            notify_natively(events, 200);
            wait(1, SC_US);
            show("after timed events");
        }
        sc_spawn([] { sc_core::wait(1, SC_NS); });
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            if (seed >> 20 < limit) sum += seed >> shift;
            wait(10, SC_NS);
        }
        show("after the failed check");
    }

    // Its first timed wait is one that could be in place.
    void late() {
        wait(end_of_slice);
        wait(1, SC_PS);
        show("after a first wait");
    }
    sc_event end_of_slice;
};

int sc_main(int, char*[]) {
    origin = allocate(1);
    Cpu cpu("cpu");
    sc_vector<Stage> stages("stage", 40);
    allocate(1 << 18);
    sc_start(500'005, SC_NS);
    cpu.limit = 2000;
    cpu.end_of_slice.notify(1, SC_NS);
    sc_start();
    std::printf("sum %u, %zu mapped blocks\n", cpu.sum, mallinfo2().hblks);
    return 0;
}
