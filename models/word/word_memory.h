// Memory on the word protocol. It starts as zeros.
#pragma once
#include <tweto/word.h>
#include <vector>

namespace tweto::models {

class WordMemory : public WordTarget {
public:
    struct Config {
        uint64_t size = 0;
        sc_core::sc_time latency{10, sc_core::SC_NS};
    };

    WordMemory(sc_core::sc_module_name name, const Config& config);

    void load(uint64_t offset, const unsigned char* data, size_t count);

private:
    void write(uint64_t address, uint32_t data) override;
    uint32_t read(uint64_t address) override;
    unsigned serve_debugger(tlm::tlm_generic_payload& payload) override;

    const sc_core::sc_time latency;
    std::vector<uint32_t> words;
};

} // namespace tweto::models
