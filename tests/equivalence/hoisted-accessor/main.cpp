// clang hoists a call that only computes an address out of the loop, and so out of the object's
// lifetime. Reads through that address must still see the stores.
#include <systemc>
#include <cstdio>
using namespace sc_core;

struct Packet {
    unsigned header, words[4];
    const unsigned* body() const;
};
[[gnu::noinline]] const unsigned* Packet::body() const { return words; }

struct Cpu : sc_module {
    unsigned seed = 1;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        unsigned wrong = 0;
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            unsigned index = seed >> 30;
            Packet packet{0, {i, i + 1, i + 2, i + 3}};
            wrong += packet.body()[index] != i + index;
            wait(10, SC_NS);
        }
        std::printf("wrong reads: %u (expected 0)\n", wrong);
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    sc_start();
    return 0;
}
