#include "bench.h"
#include <fabric/rom.h>
#include <word/word_bus.h>
#include <word/word_memory.h>

TEST(word_bus) {
    Probe probe;
    WordBus bus("bus", {ns(1)});
    WordMemory memory("memory", {0x10, ns(10)});
    Rom rom("rom", {0x10, ns(0), true});
    probe.out.bind(bus.in);
    bus.out.bind(memory.in);
    bus.out.bind(rom.in);
    bus.add_window({0x100, 0x10, 0, 0});
    bus.add_window({0x200, 0x10, 0, 1});
    bus.add_window({0x300, 0x8, 0x8, 0});
    probe.run([&] {
        probe.write(0x108, 5);
        CHECK(probe.read(0x300) == 5 && probe.delay == ns(11));
        CHECK(probe.attempt(TLM_WRITE_COMMAND, 0x200) == TLM_COMMAND_ERROR_RESPONSE);
        CHECK(probe.attempt(TLM_READ_COMMAND, 0x110) == TLM_ADDRESS_ERROR_RESPONSE);
    });
}
