// The plugin's own arithmetic neither traps nor leaves a flag for the model to find.
#include <cfenv>
#include <cstdio>
#include <systemc>
using namespace sc_core;

struct Cpu : sc_module {
    sc_time period{1, SC_NS};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        wait(period);
        std::printf("flags %d, traps %d\n", std::fetestexcept(FE_ALL_EXCEPT), fegetexcept());
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    sc_start();
    return 0;
}
