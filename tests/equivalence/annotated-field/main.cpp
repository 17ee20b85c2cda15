// A process reads a data member that has clang's annotate attribute, as Verilator's runtime does.
#include <systemc>
#include <cstdio>
using namespace sc_core;
struct Counter : sc_module {
    unsigned sum __attribute__((annotate("guarded"))) = 0;
    SC_CTOR(Counter) { SC_THREAD(run); }
    void run() {
        for (int i = 0; i < 1000; i++) {
            sum = sum * 31 + i;
            wait(1, SC_NS);
        }
    }
};
int sc_main(int, char**) {
    Counter counter("counter");
    sc_start();
    std::printf("checksum %08x end %s\n", counter.sum, sc_time_stamp().to_string().c_str());
    return 0;
}
