#include "bench.h"
#include <devices/clint.h>

TEST(clint) {
    Probe probe;
    Clint clint("clint", {2, {1e6}, ns(10)});
    sc_vector<sc_signal<bool>> software("software", 2), timer("timer", 2);
    probe.out.bind(clint.in);
    clint.software.bind(software);
    clint.timer.bind(timer);
    probe.run([&] {
        probe.write(4, 3);
        CHECK(!software[0] && software[1] && probe.read(4) == 1 && timer[0] && timer[1]);
        probe.write(0x4000, 9);
        probe.write(0x4008, 5);
        CHECK(!timer[0] && !timer[1]);
        wait(timer[1].posedge_event());
        CHECK(sc_time_stamp() == ns(5000) && probe.read(0xbff8) == 5 && !timer[0]);
        wait(timer[0].posedge_event());
        CHECK(sc_time_stamp() == ns(9000));

        probe.write(0x4004, UINT32_MAX);
        probe.write(0xbff8, UINT32_MAX);
        wait(ns(1000));
        CHECK(probe.read(0xbffc) == 1 && probe.read(0xbff8) == 0 && !timer[0]);
        CHECK(!sc_pending_activity());
        CHECK(probe.attempt(TLM_READ_COMMAND, 0, 1) == TLM_BURST_ERROR_RESPONSE);
    });
}
