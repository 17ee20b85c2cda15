#include "word_memory.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

WordMemory::WordMemory(sc_module_name name, const Config& config)
    : WordTarget(name), latency(config.latency), words((config.size + 3) / 4) {}

void WordMemory::load(uint64_t offset, const unsigned char* data, size_t count) {
    if (offset > 4 * words.size() || count > 4 * words.size() - offset)
        return SC_REPORT_ERROR(name(), "the image does not fit");
    std::memcpy(reinterpret_cast<unsigned char*>(words.data()) + offset, data, count);
}

void WordMemory::write(uint64_t address, uint32_t data) {
    spend(latency);
    if (address / 4 < words.size())
        words[address / 4] = data;
    else
        refuse();
}

uint32_t WordMemory::read(uint64_t address) {
    spend(latency);
    return address / 4 < words.size() ? words[address / 4] : refuse();
}

unsigned WordMemory::serve_debugger(tlm::tlm_generic_payload& payload) {
    return copy_for_debugger(payload, words.data(), 4 * words.size());
}

TWETO_MODEL(word_memory, WordMemory) {
    using Config = WordMemory::Config;
    model.summary("Memory on the word protocol");
    model.parameter("size", &Config::size, "In bytes")
        .size()
        .required()
        .at_least(4)
        .at_most(1 << 30);
    model.parameter("latency", &Config::latency, "The time that a word takes");
    model.target("in", &WordMemory::in).span("size");
    model.memory(&WordMemory::load);
}

} // namespace tweto::models
