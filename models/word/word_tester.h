// A memory test on the word protocol: fills a range, reads it back, and prints a checksum. A word
// that differs ends the run with an error.
#pragma once
#include <tweto/word.h>

namespace tweto::models {

class WordTester : public sc_core::sc_module {
public:
    struct Config {
        uint64_t base = 0;
        uint64_t size = 0;
        uint32_t passes = 1;
    };

    WordInitiator bus{"bus"};

    WordTester(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = WordTester;

    void run();
    void report_difference(uint64_t address, uint32_t found, uint32_t expected) const;

    const Config config;
};

} // namespace tweto::models
