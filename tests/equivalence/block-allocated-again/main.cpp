// Two neighbouring blocks are freed, and one larger block takes their place. Both pointers get
// their old values back, but now lead into one array.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <systemc>
using namespace sc_core;

struct Cpu : sc_module {
    static constexpr std::size_t SIZE = 0x8000;
    std::uint8_t *low = allocate(SIZE), *high = allocate(SIZE), *fence = allocate(SIZE);
    std::size_t distance = std::uintptr_t(high) - std::uintptr_t(low);
    std::uint32_t seed = 1;
    SC_CTOR(Cpu) { SC_THREAD(run); }

    static std::uint8_t* allocate(std::size_t size) {
        return static_cast<std::uint8_t*>(std::calloc(size, 1));
    }

    // It is called from sc_main, so that no process is seen to write the pointers.
    void merge() {
        std::uintptr_t old = std::uintptr_t(low);
        std::free(low);
        std::free(high);
        low = allocate(distance + SIZE);
        high = low + distance;
        std::printf("same address: %d\n", std::uintptr_t(low) == old);
    }

    void run() {
        wait(10, SC_NS);
        unsigned wrong = 0;
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            std::uint32_t offset = seed >> 29;
            high[0] = 0;
            low[distance + offset] = 1;
            wrong += high[0] != (offset == 0);
            wait(10, SC_NS);
        }
        std::printf("wrong reads: %u\n", wrong);
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    sc_start(5, SC_NS);
    cpu.merge();
    sc_start();
    return 0;
}
