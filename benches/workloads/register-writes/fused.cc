// The same simulation with every transaction fused by hand: the limit for a specialiser.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <systemc>
#include <vector>
using namespace sc_core;

struct Platform : sc_module {
    std::vector<uint32_t> words = std::vector<uint32_t>(1024);
    uint32_t state = 1;
    long rounds = 0;
    SC_CTOR(Platform) { SC_THREAD(run); }
    void run() {
        for (long round = 0; round < rounds; ++round) {
            uint32_t hash = state;
            for (uint32_t i = 0; i < 1024; ++i)
                words[i] = hash = (hash ^ (words[i] + i)) * 16777619u + 1;
            state = hash;
            wait(1, SC_US);
        }
    }
};

int sc_main(int argc, char* argv[]) {
    Platform platform("platform");
    platform.rounds = 12'000 * (argc > 1 ? std::atof(argv[1]) : 1);
    sc_start();
    std::printf("hash %08x at %s\n", platform.state, sc_time_stamp().to_string().c_str());
    return 0;
}
