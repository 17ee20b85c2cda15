// An integer that happens to lie in some object is no pointer into it, nor is a sum with it. As in
// QEMU's TLB, `addend` is the host's address minus the guest's, so it lies in the block before.
#include <systemc>
#include <cstdint>
#include <cstdio>
#include <vector>
using namespace sc_core;

constexpr std::uintptr_t BASE = 0x1000;

struct Cpu : sc_module {
    std::vector<std::uint8_t> rom = std::vector<std::uint8_t>(0x8000);
    std::vector<std::uint8_t> ram = std::vector<std::uint8_t>(0x8000);
    std::uintptr_t addend = reinterpret_cast<std::uintptr_t>(ram.data()) - BASE;
    std::uint32_t seed = 1;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    std::uint8_t& guest(std::uintptr_t address) {
        return *reinterpret_cast<std::uint8_t*>(address + addend);
    }
    void run() {
        unsigned wrong = 0;
        for (unsigned i = 0; i < 100000; ++i) {
            seed = seed * 1664525 + 1013904223;
            std::uint32_t offset = seed >> 29;
            guest(BASE) = 0;
            ram[offset] = 1;
            wrong += guest(BASE) != (offset == 0);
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
