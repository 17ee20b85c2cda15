// The limit has room for the plugin and for the threads' stacks, but not for larger stacks.
#include <cstdio>
#include <fstream>
#include <sys/resource.h>
#include <systemc>
using namespace sc_core;

constexpr rlim_t THREADS = 3000, STACK = 256 << 10;
static unsigned finished;

struct Worker : sc_module {
    SC_CTOR(Worker) {
        SC_THREAD(run);
        set_stack_size(STACK);
    }
    void run() { wait(1, SC_NS), ++finished; }
};

int sc_main(int, char*[]) {
    sc_vector<Worker> workers("worker", THREADS);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit limit{pages * 4096 + THREADS * STACK + (40 << 20), RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    sc_start();
    std::printf("%u finished\n", finished);
    return 0;
}
