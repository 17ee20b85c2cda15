// The instruction set is compared with QEMU's. This is what that cannot show: time.
#include "bench.h"
#include <fabric/ram.h>
#include <riscv/rv32.h>

TEST(rv32) {
    const uint32_t program[] = {
        0x08000093, // li    ra, 0x80
        0x30409073, // csrw  mie, ra
        0x10500073, // wfi
        0xb0202173, // csrr  sp, minstret
        0xb00021f3, // csrr  gp, mcycle
        0xc0102273, // csrr  tp, time
        0x04202023, // sw    sp, 0x40(zero)
        0x04302223, // sw    gp, 0x44(zero)
        0x04402423, // sw    tp, 0x48(zero)
        0x30401073, // csrw  mie, zero
        0x10500073, // wfi
    };
    tlm_global_quantum::instance().set(ns(500));
    Probe probe;
    Rv32 core("core", {{100e6}, 0, 0, true, {1e6}, false});
    Ram ram("ram", {0x100, ns(10), true});
    sc_signal<bool> low("low"), timer("timer");
    ram.load(0, reinterpret_cast<const unsigned char*>(program), sizeof program);
    core.bus.bind(ram.in);
    probe.out.bind(ram.in);
    core.software(low);
    core.external(low);
    core.timer(timer);
    probe.run([&] {
        wait(ns(3000));
        CHECK(probe.read(0x40) == 0);
        timer = true;
        wait(ns(1000));
        // Each instruction takes a cycle and a fetch.
        CHECK(probe.read(0x40) == 3 && probe.read(0x44) == 304 && probe.read(0x48) == 3);
        CHECK(!sc_pending_activity() && reports.empty());
    });
}
