#include "bench.h"
#include <fabric/rom.h>

TEST(rom) {
    Probe probe;
    Rom rom("rom", {0x10, ns(0), true});
    const unsigned char image[] = {1, 2};
    rom.load(4, image, 2);
    probe.out.bind(rom.in);
    probe.run([&] {
        CHECK(probe.attempt(TLM_WRITE_COMMAND, 4) == TLM_COMMAND_ERROR_RESPONSE);
        uint64_t data = 3;
        CHECK(probe.debug(TLM_WRITE_COMMAND, 6, data, 1) == 1 && probe.read(4) == 0x030201);
        tlm_dmi dmi;
        CHECK(!probe.request(TLM_WRITE_COMMAND, 0, dmi));
        CHECK(probe.request(TLM_READ_COMMAND, 0, dmi) && !dmi.is_write_allowed());
    });
}
