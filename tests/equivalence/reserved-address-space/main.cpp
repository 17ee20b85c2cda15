// One mmap is one array, whatever the protections of its parts. The guest's address space is
// reserved with PROT_NONE, and only its ROM and RAM are made accessible.
#include <systemc>
#include <cstdint>
#include <cstdio>
#include <sys/mman.h>
using namespace sc_core;

constexpr std::uint32_t RAM = 0x80000000;

struct Cpu : sc_module {
    std::uint8_t *space, *ram;
    std::uint32_t seed = 1;
    SC_CTOR(Cpu) {
        int kind = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        space = static_cast<std::uint8_t*>(mmap(nullptr, 1ull << 32, PROT_NONE, kind, -1, 0));
        ram = space + RAM;
        mprotect(space, 0x10000, PROT_READ | PROT_WRITE);
        mprotect(ram, 0x10000, PROT_READ | PROT_WRITE);
        SC_THREAD(run);
    }
    void run() {
        unsigned wrong = 0;
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            std::uint32_t offset = seed >> 29;
            ram[0] = 0;              // A device clears its mailbox.
            space[RAM + offset] = 1; // The guest stores to some address.
            wrong += ram[0] != (offset == 0);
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
