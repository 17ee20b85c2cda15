// Memory with byte enables, streaming, direct pointers and debug transport. It starts as zeros.
#pragma once
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <systemc>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tweto/model.h>

namespace tweto::models {

class Ram : public sc_core::sc_module {
public:
    struct Config {
        uint64_t size = 0;
        sc_core::sc_time latency;
        bool dmi = true;
    };

    tlm_utils::multi_passthrough_target_socket<Ram> in{"in"};

    Ram(sc_core::sc_module_name name, const Config& config) : Ram(name, config, true) {}

    void load(uint64_t offset, const unsigned char* data, size_t count);

    template <class Memory> static void describe(Model<Memory>& model) {
        model.parameter("size", &Config::size, "In bytes").size().required().at_least(1);
        model.parameter("latency", &Config::latency, "The time that an access takes");
        model.parameter("dmi", &Config::dmi, "Whether it grants direct pointers");
        model.target("in", &Ram::in).span("size");
        model.memory(&Ram::load);
    }

protected:
    Ram(const sc_core::sc_module_name& name, const Config& config, bool is_writable);

private:
    struct Free {
        void operator()(unsigned char* block) const { std::free(block); }
    };

    bool holds(uint64_t address, uint64_t length) const;
    void transport(int from, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    tlm::tlm_sync_enum transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay);
    void copy_bytewise(tlm::tlm_generic_payload& payload, unsigned width);
    unsigned transport_debug(int from, tlm::tlm_generic_payload& payload);
    bool get_direct_pointer(int from, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);

    const Config config;
    const bool is_writable;
    // From calloc, so that pages that are never touched cost the host nothing.
    const std::unique_ptr<unsigned char[], Free> bytes;
};

} // namespace tweto::models
