// Has loops that LLVM turns into AVX-512 instructions where it may.
#include <cstdio>
#include <systemc>
using namespace sc_core;

SC_MODULE(Filter) {
    unsigned long samples[256] = {}, sum = 0;
    SC_CTOR(Filter) { SC_THREAD(run); }
    void run() {
        for (unsigned long round = 1; round <= 1000; ++round) {
            for (unsigned long i = 0; i < 256; ++i) samples[i] = samples[i] * round + (i ^ round);
            for (unsigned long sample : samples) sum += sample;
            wait(1, SC_NS);
        }
        std::printf("%lu\n", sum);
    }
};

int sc_main(int, char**) {
    Filter filter("filter");
    sc_start();
    return 0;
}
