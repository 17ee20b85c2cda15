#include "bench.h"
#include <devices/dma.h>
#include <fabric/ram.h>

TEST(dma) {
    Probe probe, memory("memory");
    Dma dma("dma", {{1e6}, 4, ns(10)});
    Ram ram("ram", {0x20, ns(0), true});
    sc_signal<bool> irq("irq");
    probe.out.bind(dma.in);
    memory.out.bind(ram.in);
    dma.bus.bind(ram.in);
    dma.irq(irq);
    probe.run([&] {
        auto start = [&](uint32_t from, uint32_t to, uint32_t length) {
            probe.write(0, from);
            probe.write(4, to);
            probe.write(8, length);
            probe.write(12, 3);
        };
        memory.write(0, 0x8877665544332211, 8);
        start(1, 0x10, 6);
        probe.write(8, 100);
        CHECK(probe.read(16) == 1 && !irq);
        wait(irq.posedge_event());
        CHECK(sc_time_stamp() == ns(2030) && memory.read(0x10, 8) == 0x776655443322);
        CHECK(probe.read(16) == 2 && probe.read(0) == 7 && probe.read(8) == 0);
        probe.write(16, 2);
        CHECK(!irq);

        start(0, 0x1c, 8);
        wait(irq.posedge_event());
        CHECK(probe.read(16) == 6 && probe.read(4) == 0x20 && probe.read(8) == 4);
    });
}
