// A core runs a xorshift kernel from ROM over a buffer in RAM, with no direct memory interface.
#include "core.h"
#include "../routed-traffic/fabric.h"
#include "firmware.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
using namespace sc_core;

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    tlm::tlm_global_quantum::instance().set(sc_time(100, SC_US));
    Core core("core");
    BusPort port("port", core.keeper);
    Router bus("bus");
    Memory rom("rom"), ram("ram");
    sc_vector<Memory> devices("device", 4);
    core.memory = &port;
    core.x[10] = 1 + 5'000 * scale;
    std::memcpy(rom.bytes.data(), FIRMWARE, sizeof FIRMWARE);
    port.out.bind(bus.in);
    for (unsigned i = 0; i < devices.size(); ++i)
        bus.map(devices[i].in, 0x40000000 + i * 0x4000, 0x4000);
    bus.map(rom.in, 0, 0x4000);
    bus.map(ram.in, 0x20000000, 0x4000);
    sc_start();
    std::printf("a1 %08x after %llu instructions at %s\n", core.x[11],
                static_cast<unsigned long long>(core.retired), sc_time_stamp().to_string().c_str());
    return 0;
}
