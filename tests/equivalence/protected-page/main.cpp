// A bank that is powered off is made PROT_NONE to catch stray accesses. The model makes none, and
// neither may the check of the bank's watched words.
#include <systemc>
#include <cstdio>
#include <sys/mman.h>
using namespace sc_core;

struct alignas(4096) Bank {
    unsigned limit = 1000, shift = 3;
} bank;

struct Cpu : sc_module {
    bool is_powered = true;
    unsigned seed = 1, sum = 0;
    unsigned char log[64] = {};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            if (is_powered && seed >> 20 < bank.limit) sum += seed >> bank.shift;
            wait(10, SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    sc_start(500, SC_US);
    cpu.is_powered = false;
    mprotect(&bank, sizeof bank, PROT_NONE);
    sc_start();
    std::printf("finished with %u\n", cpu.sum);
    return 0;
}
