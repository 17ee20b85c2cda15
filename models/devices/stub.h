// Stands in for a device that is not modelled yet. Every word reads as `value`. Writes are dropped,
// or with `remember` are read back.
#pragma once
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tweto/report.h>
#include <vector>

namespace tweto::models {

class Stub : public sc_core::sc_module {
public:
    struct Config {
        uint64_t size = 0x1000;
        uint32_t value = 0;
        bool remember = false;
        bool warn = true;
    };

    tlm_utils::multi_passthrough_target_socket<Stub> in{"in"};

    Stub(sc_core::sc_module_name name, const Config& config);

private:
    void transport(int from, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    tlm::tlm_sync_enum transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay);
    unsigned transport_debug(int from, tlm::tlm_generic_payload& payload);
    void fill(uint64_t offset, unsigned char* data, size_t length) const;
    void warn(bool is_write, uint64_t offset, unsigned length, sc_core::sc_time delay);

    const Config config;
    std::vector<unsigned char> remembered;
    Warnings warnings;
};

} // namespace tweto::models
