// Each wait of the core passes through the heap of timers, and can reorder those that tie. Timers
// leave one by one, so the heap takes every size.
#include <iostream>
#include <systemc>
using namespace sc_core;

struct Timer : sc_module {
    unsigned rounds = 0, period = 0;
    SC_CTOR(Timer) { SC_THREAD(run); }
    void run() {
        for (unsigned round = 0; round < rounds; ++round) {
            wait(period, SC_US);
            std::cout << basename() << ' ';
        }
    }
};

struct Core : sc_module {
    unsigned state = 1;
    SC_CTOR(Core) { SC_THREAD(run); }
    void run() {
        while (sc_time_stamp() < sc_time(200, SC_US)) {
            state = state * 1664525 + 1013904223;
            wait(3 + (state >> 28), SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    Core core("core");
    sc_vector<Timer> timers("t", 20);
    for (unsigned i = 0; i < timers.size(); ++i) {
        timers[i].period = i % 3 == 2 ? 2 : 1;
        timers[i].rounds = 5 * (i + 1);
    }
    sc_start();
    std::cout << sc_time_stamp() << ' ' << sc_delta_count() << '\n';
    return 0;
}
