#include "stub.h"
#include <tweto/model.h>
#include <tweto/nonblocking.h>
#include <tweto/payload.h>

namespace tweto::models {
using namespace sc_core;

Stub::Stub(sc_module_name name, const Config& config) : sc_module(name), config(config) {
    in.register_b_transport(this, &Stub::transport);
    in.register_nb_transport_fw(this, &Stub::transport_nonblocking);
    in.register_transport_dbg(this, &Stub::transport_debug);
    if (config.remember) remembered.resize(config.size);
    fill(0, remembered.data(), remembered.size());
}

void Stub::fill(uint64_t offset, unsigned char* data, size_t length) const {
    for (size_t i = 0; i < length; ++i) data[i] = config.value >> (offset + i) % 4 * 8;
}

void Stub::transport(int, tlm::tlm_generic_payload& payload, sc_time& delay) {
    uint64_t offset = payload.get_address();
    unsigned char* data = payload.get_data_ptr();
    unsigned length = payload.get_data_length();
    bool is_kept = offset < remembered.size() && length <= remembered.size() - offset;
    if (payload.is_write() && is_kept) std::memcpy(&remembered[offset], data, length);
    if (payload.is_read() && is_kept) std::memcpy(data, &remembered[offset], length);
    if (payload.is_read() && !is_kept) fill(offset, data, length);
    if (config.warn && warnings.wanted()) warn(payload.is_write(), offset, length, delay);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

tlm::tlm_sync_enum Stub::transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                               tlm::tlm_phase& phase, sc_time& delay) {
    return complete_at_once(phase, [&] { transport(from, payload, delay); });
}

unsigned Stub::transport_debug(int, tlm::tlm_generic_payload& payload) {
    if (payload.get_address() < remembered.size())
        return copy_for_debugger(payload, remembered.data(), remembered.size());
    if (!payload.is_read()) return 0;
    fill(payload.get_address(), payload.get_data_ptr(), payload.get_data_length());
    return payload.get_data_length();
}

void Stub::warn(bool is_write, uint64_t offset, unsigned length, sc_time delay) {
    warnings.add(*this, "not modelled: " + describe_access(is_write, offset, length, delay));
}

TWETO_MODEL(stub, Stub) {
    using Config = Stub::Config;
    model.summary("Stands in for a device that is not modelled yet");
    model.parameter("size", &Config::size, "The default size of its window").size().at_least(1);
    model.parameter("value", &Config::value, "What each word reads as").address();
    model.parameter("remember", &Config::remember, "Whether writes are read back");
    model.parameter("warn", &Config::warn, "Whether it reports its first ten accesses");
    model.target("in", &Stub::in).span("size");
}

} // namespace tweto::models
