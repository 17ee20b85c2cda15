#include "bench.h"
#include <word/word_tester.h>

// Memory in which a bit of the second word is stuck.
struct FaultyMemory : tweto::WordTarget {
    uint32_t words[2] = {};
    explicit FaultyMemory(sc_module_name name) : WordTarget(name) {}
    void write(uint64_t address, uint32_t data) override { words[address / 4] = data; }
    uint32_t read(uint64_t address) override {
        spend(ns(5));
        return words[address / 4] | address / 4;
    }
};

TEST(word_tester) {
    WordTester tester("tester", {0, 8, 1});
    FaultyMemory memory("memory");
    tester.bus.bind(memory.in);
    sc_start();
    CHECK(sc_time_stamp() == ns(10) && reports.size() == 1);
    CHECK(reports[0] == "tester: read 0x3c6ef363 at 0x00000004, where it wrote 0x3c6ef362");
}
