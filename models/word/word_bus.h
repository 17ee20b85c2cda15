// A bus on the word protocol, with a fixed address map.
#pragma once
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tweto/window.h>
#include <tweto/word.h>
#include <vector>

namespace tweto::models {

class WordBus : public WordTarget {
public:
    struct Config {
        sc_core::sc_time latency;
    };

    tlm_utils::multi_passthrough_initiator_socket<WordBus> out{"out"};

    WordBus(sc_core::sc_module_name name, const Config& config);

    void add_window(const Window& window) { windows.push_back(window); }

private:
    void write(uint64_t address, uint32_t data) override;
    uint32_t read(uint64_t address) override;
    unsigned serve_debugger(tlm::tlm_generic_payload& payload) override;
    uint32_t forward(tlm::tlm_command command, uint64_t address, uint32_t data);

    const Config config;
    std::vector<Window> windows;
};

} // namespace tweto::models
