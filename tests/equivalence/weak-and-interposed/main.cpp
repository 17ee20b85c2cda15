// A call reaches the definition that the linkers chose, not the nearest with bitcode: a strong one
// beats a weak one, and the program's beats its library's, also for calls from that library.
#include "filter.h"
#include <systemc>
#include <iostream>
using namespace sc_core;

__attribute__((weak)) unsigned board_offset(unsigned x) { return x; }
__attribute__((weak)) unsigned board_gain(unsigned x) { return x * 3; }
__attribute__((noinline)) unsigned scale(unsigned x) { return x * 11; }

struct Stage : virtual sc_interface {
    virtual unsigned apply(unsigned x) = 0;
};
struct Filter : sc_module, Stage {
    SC_CTOR(Filter) {}
    unsigned apply(unsigned x) override { return library_filter(board_gain(board_offset(x))); }
};

struct Source : sc_module {
    sc_port<Stage> out{"out"};
    SC_CTOR(Source) { SC_THREAD(run); }
    void run() {
        std::cout << board_offset(1) << ' ' << board_gain(1) << ' ' << library_filter(1000) << '\n';
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            hash = hash * 31 + out->apply(i);
            if (i % 1000 == 0) wait(1, SC_US);
            if (i % 50000 == 0) std::cout << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Source source("source");
    Filter filter("filter");
    source.out(filter);
    sc_start();
    return 0;
}
