#include "word_bus.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

WordBus::WordBus(sc_module_name name, const Config& config) : WordTarget(name), config(config) {
    allow_waiting();
}

void WordBus::write(uint64_t address, uint32_t data) {
    forward(tlm::TLM_WRITE_COMMAND, address, data);
}

uint32_t WordBus::read(uint64_t address) { return forward(tlm::TLM_READ_COMMAND, address, 0); }

unsigned WordBus::serve_debugger(tlm::tlm_generic_payload& payload) {
    for (const Window& window : windows)
        if (window.holds(payload.get_address(), 1))
            return forward_for_debugger(payload, window, *out[window.port]);
    return 0;
}

uint32_t WordBus::forward(tlm::tlm_command command, uint64_t address, uint32_t data) {
    for (const Window& window : windows) {
        if (!window.holds(address, sizeof data)) continue;
        tlm::tlm_generic_payload payload;
        prepare(payload, command, window.translate(address), &data, sizeof data);
        sc_time delay = config.latency;
        out[window.port]->b_transport(payload, delay);
        spend(delay);
        return payload.is_response_ok() ? data : refuse(payload.get_response_status());
    }
    return refuse();
}

TWETO_MODEL(word_bus, WordBus) {
    model.summary("A bus on the word protocol");
    model.parameter("latency", &WordBus::Config::latency, "Added to each word");
    model.target("in", &WordBus::in, "For any number of initiators");
    model.map(&WordBus::out, &WordBus::add_window);
}

} // namespace tweto::models
