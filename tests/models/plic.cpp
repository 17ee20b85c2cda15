#include "bench.h"
#include <devices/plic.h>

TEST(plic) {
    Probe probe;
    Plic plic("plic", {40, 2, ns(10)});
    sc_vector<sc_signal<bool>> lines("line", 40), out("out", 2);
    probe.out.bind(plic.in);
    plic.source.bind(lines);
    plic.context.bind(out);
    probe.run([&] {
        const uint64_t CLAIM = 0x201004;
        for (int id : {1, 2, 33}) {
            lines[id - 1] = true;
            probe.write(4 * id, id == 33 ? 5 : 3);
        }
        CHECK(probe.read(0x1000) == 6 && probe.read(0x1004) == 2 && !out[1]);
        probe.write(0x2080, UINT32_MAX);
        probe.write(0x2084, UINT32_MAX);
        CHECK(out[1] && !out[0] && probe.read(0x2080) == ~1u && probe.read(0x2084) == 0x1ff);

        probe.write(0x201000, 3);
        uint64_t shown = 0;
        CHECK(probe.debug(TLM_READ_COMMAND, CLAIM, shown, 4) == 4 && shown == 33 && out[1]);
        CHECK(probe.read(CLAIM) == 33 && !out[1]);
        // The threshold masks the interrupt, and not the claim.
        CHECK(probe.read(CLAIM) == 1 && probe.read(CLAIM) == 2 && probe.read(CLAIM) == 0);
        probe.write(0x201000, 2);
        lines[0] = false;
        probe.write(CLAIM, 1);
        CHECK(!out[1]);
        // Context 0 has not enabled the source, so it cannot complete it.
        probe.write(0x200004, 2);
        CHECK(!out[1] && probe.read(0x1000) == 0);
        probe.write(CLAIM, 2);
        CHECK(out[1] && probe.read(CLAIM) == 2);
    });
}
