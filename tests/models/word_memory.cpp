#include "bench.h"
#include <word/word_memory.h>

TEST(word_memory) {
    Probe probe;
    WordMemory memory("memory", {0x10, ns(10)});
    probe.out.bind(memory.in);
    probe.run([&] {
        probe.write(0, 0x8877665544332211, 8);
        CHECK(probe.delay == ns(20) && probe.read(4) == 0x88776655 && probe.delay == ns(10));
        probe.write(3, 0xbbaa, 2);
        CHECK(probe.read(0, 8) == 0x887766bbaa332211 && probe.read(5, 1) == 0x66);
        CHECK(probe.attempt(TLM_WRITE_COMMAND, 0xe) == TLM_ADDRESS_ERROR_RESPONSE);
        CHECK(probe.attempt(TLM_READ_COMMAND, 0xc) == TLM_OK_RESPONSE);
    });
}
