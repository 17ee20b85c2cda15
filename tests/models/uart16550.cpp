#include "bench.h"
#include <devices/uart16550.h>
#include <fstream>

TEST(uart16550) {
    Probe probe;
    Uart16550 uart("uart", {false, "uart.txt", 4, ns(10)});
    sc_signal<bool> irq("irq");
    probe.out.bind(uart.in);
    uart.irq(irq);
    probe.run([&] {
        enum { DATA = 0, IER = 4, IIR = 8, LCR = 12, MCR = 16, LSR = 20 };
        probe.write(LCR, 0x83);
        probe.write(DATA, 'x');
        CHECK(probe.read(DATA) == 'x');
        probe.write(LCR, 0x03);
        probe.write(DATA, 'a', 1);
        CHECK(probe.read(LSR) == 0x60 && probe.read(IIR) == 1 && !irq);
        probe.write(IER, 2);
        CHECK(irq && probe.read(IIR) == 2 && !irq);

        probe.write(MCR, 0x10);
        probe.write(IIR, 0x41);
        probe.write(IER, 5);
        probe.write(DATA, 0);
        CHECK(irq && probe.read(IIR) == 0xcc);
        for (int byte = 1; byte < 17; ++byte) probe.write(DATA, byte);
        uint64_t shown = 0;
        CHECK(probe.debug(TLM_READ_COMMAND, LSR, shown, 1) == 1 && shown == 0x63);
        CHECK(probe.debug(TLM_READ_COMMAND, DATA, shown, 1) == 1 && shown == 0);
        CHECK(probe.debug(TLM_WRITE_COMMAND, DATA, shown, 1) == 0);
        CHECK(probe.read(IIR) == 0xc6 && probe.read(LSR) == 0x63 && probe.read(IIR) == 0xc4);
        for (unsigned byte = 0; byte < 16; ++byte) CHECK(probe.read(DATA) == byte);
        CHECK(!irq && probe.read(LSR) == 0x60);
    });
    std::string sent;
    std::ifstream("uart.txt") >> sent;
    CHECK(sent == "a");
}
