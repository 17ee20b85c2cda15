// Under a limit with plenty to spare, the run is specialised, and the model can use nearly all of
// it.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sys/resource.h>
#include <systemc>
using namespace sc_core;

constexpr rlim_t SPARE = rlim_t{3} << 30;

struct Ram : sc_module {
    void* volatile bytes = nullptr;
    SC_CTOR(Ram) { SC_THREAD(run); }
    void run() {
        wait(1, SC_NS);
        bytes = std::malloc(SPARE - (8 << 20));
        std::puts(bytes ? "allocated" : "refused");
    }
};

int sc_main(int, char*[]) {
    Ram ram("ram");
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit limit{pages * 4096 + SPARE, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    sc_start();
    return 0;
}
