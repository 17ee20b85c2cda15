#include "bench.h"
#include <devices/stub.h>

TEST(stub) {
    Probe probe, second("second");
    Stub plain("plain", {0x10, 0xaabbccdd, false, true}), keeper("keeper", {0x10, 1, true, false});
    probe.out.bind(plain.in);
    second.out.bind(keeper.in);
    probe.run([&] {
        probe.write(4, 1);
        CHECK(probe.read(6) == 0xccddaabb);
        second.write(5, 2, 1);
        CHECK(second.read(4) == 0x201 && second.read(0x20) == 1 && reports.size() == 2);
        CHECK(reports[0] == "plain: not modelled: probe wrote 4 bytes at 0x00000004 at 0 s");
    });
}
