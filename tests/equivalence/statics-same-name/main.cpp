// Statics, static functions and anonymous classes with the same names in two files stay distinct.
// Each has one copy, shared by processes and sc_main, and is initialised once.
#include "other.h"
#include <iostream>
using namespace sc_core;

static unsigned counter = 1;
static unsigned step(unsigned x) {
    static unsigned calls = 0;
    return counter += x + ++calls;
}

namespace {
struct Worker : sc_module {
    SC_CTOR(Worker) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            step(i);
            if (i % 1000 == 0) wait(1, SC_US);
        }
    }
};
} // namespace

int sc_main(int, char*[]) {
    Worker here("here");
    auto there = make_other("there");
    step(0);
    for (int us : {100, 90, 20}) {
        sc_start(us, SC_US);
        std::cout << sc_time_stamp() << " here " << step(0) << '\n';
        unsigned other = other_step();
        std::cout << sc_time_stamp() << " there " << other << '\n';
    }
    return 0;
}
