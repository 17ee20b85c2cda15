// Reuses every internal name of main.cpp with a different meaning.
#include "other.h"
#include <iostream>
using namespace sc_core;

static unsigned counter = 7;
static unsigned seed() {
    std::cout << "seeded at " << sc_time_stamp() << '\n';
    return 1000;
}
static unsigned step(unsigned x) {
    static unsigned calls = seed();
    return counter = counter * 33 + (x ^ ++calls);
}

namespace {
struct Worker : sc_module {
    SC_CTOR(Worker) { SC_THREAD(run); }
    void run() {
        wait(5, SC_NS);
        for (unsigned i = 1; i <= 200000; ++i) {
            step(i);
            if (i % 1000 == 0) wait(1, SC_US);
        }
    }
};
} // namespace

std::unique_ptr<sc_module> make_other(const char* name) { return std::make_unique<Worker>(name); }
unsigned other_step() { return step(0); }
