// A stack grows down from the end of its memory. That address is also the start of the next block,
// which glibc has mapped just above, but what is reached from it is still the stack.
#include <cstdint>
#include <cstdio>
#include <sys/mman.h>
#include <systemc>
#include <vector>
using namespace sc_core;

struct Cpu : sc_module {
    static constexpr std::size_t SIZE = 1 << 20;
    std::vector<std::uint8_t> above = std::vector<std::uint8_t>(SIZE);
    std::uint8_t* bottom = static_cast<std::uint8_t*>(
        mmap(nullptr, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::uint8_t* top = bottom + SIZE;
    std::uint32_t seed = 1;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        unsigned wrong = 0;
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            std::uint32_t depth = seed >> 29;
            top[-1] = 0;
            bottom[SIZE - 1 - depth] = 1;
            wrong += top[-1] != (depth == 0);
            wait(10, SC_NS);
        }
        std::printf("wrong reads: %u\n", wrong);
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    sc_start();
    return 0;
}
