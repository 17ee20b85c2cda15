// Pages of watched words in the heap, the stack and the program's data become unreadable in every
// way, while the model does not read them.
#include <cstdio>
#include <sys/mman.h>
#include <systemc>
using namespace sc_core;

void power_off_in_library(void* page);

struct alignas(4096) Bank {
    unsigned limit = 1000, shift = 3;
};

// Each has code, and so a gate, of its own.
template <int> struct Cpu : sc_module {
    const Bank* bank;
    bool is_powered = true;
    unsigned seed = 1, sum = 0;
    sc_event start;

    SC_HAS_PROCESS(Cpu);
    Cpu(sc_module_name name, const Bank* bank) : sc_module(name), bank(bank) { SC_THREAD(run); }

    void run() {
        wait(start);
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            if (is_powered && seed >> 20 < bank->limit) sum += seed >> bank->shift;
            wait(10, SC_NS);
        }
    }

    template <class Action> void survive(Action power_off) {
        start.notify(1, SC_NS);
        sc_start(500, SC_US);
        power_off(const_cast<Bank*>(bank));
        is_powered = false;
        sc_start(1, SC_MS);
        std::printf("%s: %u\n", name(), sum);
    }
};

static Bank replaced, unmapped, keyed;

int sc_main(int, char*[]) {
    Bank local;
    Cpu<0> on_heap("on_heap", new Bank);
    Cpu<1> on_stack("on_stack", &local);
    Cpu<2> mapped_over("mapped_over", &replaced);
    Cpu<3> given_back("given_back", &unmapped);
    Cpu<4> with_key("with_key", &keyed);
    on_heap.survive(power_off_in_library);
    on_stack.survive([](void* page) { mprotect(page, 1, PROT_NONE); });
    mprotect(&local, sizeof local, PROT_READ | PROT_WRITE);
    mapped_over.survive([](void* page) {
        mmap(page, 4096, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    });
    with_key.survive([](void* page) { pkey_mprotect(page, 4096, PROT_NONE, -1); });
    given_back.survive([](void* page) { munmap(page, 4096); });
    return 0;
}
