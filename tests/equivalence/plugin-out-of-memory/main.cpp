// A limit, as from `ulimit -v` on a farm, leaves 12 MB to spare, and the native run needs none of
// it.
#include <systemc>
#include <cstdio>
#include <fstream>
#include <sys/resource.h>
using namespace sc_core;

struct Stage : sc_module {
    sc_signal<unsigned> wire{"wire"};
    sc_in<unsigned> in{"in"};
    sc_out<unsigned> out{"out"};
    SC_CTOR(Stage) {
        in(wire), out(wire);
        SC_METHOD(step);
    }
    void step() { out.write(in.read() + 1); }
};

int sc_main(int, char*[]) {
    sc_vector<Stage> stages("stage", 10000);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit limit{pages * 4096 + (12 << 20), RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    sc_start();
    std::printf("finished with %u\n", stages[9999].wire.read());
    return 0;
}
