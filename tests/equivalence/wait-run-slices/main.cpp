// A lone thread never runs past the end of an sc_start slice, a single delta step or a pause.
#include <iostream>
#include <systemc>
using namespace sc_core;

struct Counter : sc_module {
    unsigned ticks = 0;
    SC_CTOR(Counter) { SC_THREAD(run); }
    void run() {
        while (++ticks < 200000) {
            if (ticks == 150000) sc_pause();
            wait(10, SC_NS);
        }
    }
};

int sc_main(int, char*[]) {
    Counter counter("counter");
    auto show = [&] {
        std::cout << counter.ticks << ' ' << sc_time_stamp() << ' ' << sc_delta_count() << '\n';
    };
    sc_start(SC_ZERO_TIME);
    show();
    sc_start(1000, SC_NS);
    show();
    sc_start(SC_ZERO_TIME);
    show();
    sc_start(500005, SC_NS);
    show();
    sc_start();
    show();
    sc_start(sc_time(1, SC_SEC), SC_EXIT_ON_STARVATION);
    show();
    return 0;
}
