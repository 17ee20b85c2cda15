#include "stub.h"
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

Stub::Stub(sc_module_name name, const Config& config) : sc_module(name), config(config) {
    in.register_b_transport(this, &Stub::transport);
}

void Stub::transport(int, tlm::tlm_generic_payload& payload, sc_time& delay) {
    if (payload.is_read() || payload.is_write())
        access(payload.is_write(), payload.get_address(), payload.get_data_ptr(),
               payload.get_data_length(), delay);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void Stub::access(bool is_write, uint64_t offset, unsigned char* data, unsigned length,
                  sc_time delay) {
    for (unsigned i = 0; i < length; ++i) {
        uint64_t address = offset + i;
        if (is_write && config.remember) written[address] = data[i];
        if (is_write) continue;
        auto byte = written.find(address);
        data[i] = byte != written.end() ? byte->second : config.value >> address % 4 * 8;
    }
    if (config.warn && warnings.wanted())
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
