// A core whose step function has thousands of instructions, of which the firmware runs a few
// hundred. It learns where its memory is at reset, so those pointers are null when elaboration
// ends.
#include "../routed-traffic/fabric.h"
#include "core.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
using namespace sc_core;

// Hashes a page of RAM in place, as many times as register 1 says. A branch counts from the
// instruction after it.
constexpr uint32_t FIRMWARE[] = {
    encode(OR, UPPER_IMMEDIATE, 2, 0, 0, 1), // the page
    encode(ADD, IMMEDIATE, 3, 0, 0, 1024),   // its words
    encode(XOR, LOAD_WORD, 4, 4, 2),
    encode(ROTATE, IMMEDIATE, 5, 4, 0, 13),
    encode(MULTIPLY, IMMEDIATE, 4, 5, 0, 1021),
    encode(ADD, LOAD_BYTE, 4, 4, 2, 1),
    encode(AND, IMMEDIATE, 6, 4, 0, 24),
    encode(OR, BRANCH_UNLESS_ZERO, 0, 6, 0, 2),
    encode(MAXIMUM, REGISTER, 7, 7, 4),
    encode(ADD, STORE_HALF, 3, 5, 2, 2),
    encode(XOR, STORE_BYTE, 3, 4, 2),
    encode(ADD, IMMEDIATE, 2, 2, 0, 4),
    encode(SUBTRACT, IMMEDIATE, 3, 3, 0, 1),
    encode(OR, BRANCH_UNLESS_ZERO, 0, 3, 0, -12),
    encode(SUBTRACT, IMMEDIATE, 1, 1, 0, 1),
    encode(OR, BRANCH_UNLESS_ZERO, 0, 1, 0, -16),
    encode(XOR, HALT, 4, 4, 7),
};

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    tlm::tlm_global_quantum::instance().set(sc_time(100, SC_US));
    Core core("core");
    MemoryUnit unit("unit", core.keeper);
    Router bus("bus");
    Memory rom("rom"), ram("ram");
    core.attach(unit);
    core.r[1] = 1 + 2'500 * scale;
    std::memcpy(rom.bytes.data(), FIRMWARE, sizeof FIRMWARE);
    unit.pages = {{0, 0x8000}, {0x100, 0x20001000}};
    unit.out.bind(bus.in);
    bus.map(rom.in, 0x8000, 0x4000);
    bus.map(ram.in, 0x20000000, 0x4000);
    sc_start();
    std::printf("r4 %08x after %llu instructions at %s\n", core.r[4],
                static_cast<unsigned long long>(core.retired), sc_time_stamp().to_string().c_str());
    return core.r[1] != 0;
}
