#include "bench.h"
#include <devices/finisher.h>

TEST(finisher) {
    Probe probe;
    Finisher finisher("finisher");
    probe.out.bind(finisher.in);
    sc_spawn([&] {
        probe.write(0, 0x1234);
        CHECK(!tweto::exit_status && reports.size() == 1);
        probe.write(0, 42 << 16 | 0x3333);
        CHECK(false);
    });
    sc_start();
    CHECK(tweto::exit_status == 42 && sc_get_status() == SC_STOPPED);
}
