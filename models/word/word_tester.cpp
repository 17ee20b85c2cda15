#include "word_tester.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

WordTester::WordTester(sc_module_name name, const Config& config)
    : sc_module(name), config(config) {
    SC_THREAD(run);
}

void WordTester::run() {
    const uint64_t words = config.size / 4;
    uint32_t checksum = 0;
    for (uint32_t pass = 0; pass < config.passes; ++pass) {
        auto pattern = [pass](uint64_t index) { return uint32_t(index + pass + 1) * 2654435761u; };
        for (uint64_t index = 0; index < words; ++index)
            bus.write(config.base + 4 * index, pattern(index));
        for (uint64_t index = 0; index < words; ++index) {
            uint32_t word = bus.read(config.base + 4 * index);
            if (word != pattern(index))
                report_difference(config.base + 4 * index, word, pattern(index));
            checksum = checksum * 31 + word;
        }
    }
    bus.sync();
    std::printf("%s: %llu words read back, checksum %08x, at %s\n", name(),
                static_cast<unsigned long long>(words * config.passes), checksum,
                sc_time_stamp().to_string().c_str());
}

void WordTester::report_difference(uint64_t address, uint32_t found, uint32_t expected) const {
    std::string text = format("read 0x%08x at 0x%08llx, where it wrote 0x%08x", found,
                              static_cast<unsigned long long>(address), expected);
    SC_REPORT_ERROR(name(), text.c_str());
}

TWETO_MODEL(word_tester, WordTester) {
    using Config = WordTester::Config;
    model.summary("Fills memory and reads it back, on the word protocol");
    model.parameter("base", &Config::base, "The lowest address").address();
    model.parameter("size", &Config::size, "The bytes that it tests").size().required().at_least(4);
    model.parameter("passes", &Config::passes, "How many times");
    model.initiator("bus", &WordTester::bus);
}

} // namespace tweto::models
