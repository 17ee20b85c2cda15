// The same interpreter with every transaction fused by hand: the limit for a specialiser.
#include "alu.h"
#include "firmware.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <systemc>
using namespace sc_core;

constexpr uint64_t ACCESS_PS = 12'000, CYCLE_PS = 10'000, QUANTUM_PS = 100'000'000;

struct Core : sc_module {
    uint32_t rom[0x1000] = {}, ram[0x1000] = {}, x[32] = {};
    unsigned long long retired = 0;
    SC_CTOR(Core) { SC_THREAD(run); }

    void run() {
        uint64_t local = 0, until_sync = QUANTUM_PS, count = 0;
        auto cell = [&](uint32_t address) -> uint32_t& {
            local += ACCESS_PS;
            if (address < 0x4000) return rom[address / 4];
            if (address - 0x20000000 >= 0x4000) std::abort();
            return ram[(address - 0x20000000) / 4];
        };
        for (uint32_t pc = 0;; ++count) {
            uint32_t word = cell(pc), next = pc + 4;
            uint32_t rd = word >> 7 & 31, funct3 = word >> 12 & 7;
            uint32_t a = x[word >> 15 & 31], b = x[word >> 20 & 31];
            int32_t immediate = int32_t(word) >> 20;
            bool alternate = word >> 30 & 1;
            switch (word & 0x7f) {
            case 0x37:
                x[rd] = word & 0xfffff000;
                break;
            case 0x13:
                x[rd] = alu(funct3, funct3 == 5 && alternate, a, immediate);
                break;
            case 0x33:
                x[rd] = alu(funct3, alternate, a, b);
                break;
            case 0x03:
                x[rd] = cell(a + immediate);
                break;
            case 0x23:
                cell(a + ((immediate & ~31) | rd)) = b;
                break;
            case 0x63:
                if ((a != b) == (funct3 == 1))
                    next = pc + ((immediate & ~0x81f) | (rd & 30) | (rd & 1) << 11);
                break;
            default:
                retired = count;
                return;
            }
            x[0] = 0;
            pc = next;
            if ((local += CYCLE_PS) < until_sync) continue;
            wait(sc_time::from_value(local));
            local = 0;
            until_sync = QUANTUM_PS - sc_time_stamp().value() % QUANTUM_PS;
        }
    }
};

int sc_main(int argc, char* argv[]) {
    Core core("core");
    core.x[10] = 1 + 5'000 * (argc > 1 ? std::atof(argv[1]) : 1);
    std::memcpy(core.rom, FIRMWARE, sizeof FIRMWARE);
    sc_start();
    std::printf("a1 %08x after %llu instructions at %s\n", core.x[11], core.retired,
                sc_time_stamp().to_string().c_str());
    return 0;
}
