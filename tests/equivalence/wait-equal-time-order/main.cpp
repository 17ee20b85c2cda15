// Threads that wake at the same time resume in the reference kernel's order. That order depends on
// the shape of the timed-event heap, which every short wait in between disturbs.
#include <iostream>
#include <systemc>
using namespace sc_core;

static unsigned digest;

struct Sleeper : sc_module {
    unsigned id = 0;
    SC_CTOR(Sleeper) { SC_THREAD(run); }
    void run() {
        for (;;) {
            wait(1 + id % 3, SC_US);
            digest = digest * 31 + id;
        }
    }
};

struct Spinner : sc_module {
    SC_CTOR(Spinner) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 1; i <= 200000; ++i) {
            wait(7, SC_NS);
            if (i % 50000 == 0)
                std::cout << digest << ' ' << sc_time_stamp() << ' ' << sc_delta_count() << '\n';
        }
        sc_stop();
    }
};

int sc_main(int, char*[]) {
    sc_vector<Sleeper> sleepers("sleeper", 13);
    for (unsigned i = 0; i < sleepers.size(); ++i) sleepers[i].id = i;
    Spinner spinner("spinner");
    sc_start();
    return 0;
}
