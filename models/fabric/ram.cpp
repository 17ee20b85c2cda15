#include "ram.h"
#include <cstring>
#include <tweto/nonblocking.h>
#include <tweto/payload.h>

namespace tweto::models {
using namespace sc_core;

Ram::Ram(const sc_module_name& name, const Config& config, bool is_writable)
    : sc_module(name), config(config), is_writable(is_writable),
      bytes(static_cast<unsigned char*>(std::calloc(config.size, 1))) {
    if (!bytes) SC_REPORT_ERROR(this->name(), "the host cannot provide this much: lower `size`");
    in.register_b_transport(this, &Ram::transport);
    in.register_nb_transport_fw(this, &Ram::transport_nonblocking);
    in.register_transport_dbg(this, &Ram::transport_debug);
    in.register_get_direct_mem_ptr(this, &Ram::get_direct_pointer);
}

bool Ram::holds(uint64_t address, uint64_t length) const {
    return address < config.size && length <= config.size - address;
}

void Ram::load(uint64_t offset, const unsigned char* data, size_t count) {
    if (!holds(offset, count)) return SC_REPORT_ERROR(name(), "the image does not fit");
    std::memcpy(&bytes[offset], data, count);
}

void Ram::transport(int, tlm::tlm_generic_payload& payload, sc_time& delay) {
    uint64_t address = payload.get_address();
    unsigned length = payload.get_data_length();
    unsigned width = is_streaming(payload) ? payload.get_streaming_width() : length;
    if (!holds(address, width)) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (payload.is_write() && !is_writable)
        return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    if (payload.get_byte_enable_ptr() && payload.get_byte_enable_length() == 0)
        return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);

    if (payload.get_byte_enable_ptr() || width != length)
        copy_bytewise(payload, width);
    else if (payload.is_write())
        std::memcpy(&bytes[address], payload.get_data_ptr(), length);
    else if (payload.is_read())
        std::memcpy(payload.get_data_ptr(), &bytes[address], length);
    delay += config.latency;
    payload.set_dmi_allowed(config.dmi);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

tlm::tlm_sync_enum Ram::transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                              tlm::tlm_phase& phase, sc_time& delay) {
    return complete_at_once(phase, [&] { transport(from, payload, delay); });
}

void Ram::copy_bytewise(tlm::tlm_generic_payload& payload, unsigned width) {
    const unsigned char* enables = payload.get_byte_enable_ptr();
    unsigned char* data = payload.get_data_ptr();
    for (unsigned i = 0; i < payload.get_data_length(); ++i) {
        if (enables && enables[i % payload.get_byte_enable_length()] != TLM_BYTE_ENABLED) continue;
        unsigned char& cell = bytes[payload.get_address() + i % width];
        if (payload.is_write()) cell = data[i];
        if (payload.is_read()) data[i] = cell;
    }
}

unsigned Ram::transport_debug(int, tlm::tlm_generic_payload& payload) {
    return copy_for_debugger(payload, bytes.get(), config.size);
}

bool Ram::get_direct_pointer(int, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    if (payload.get_address() >= config.size) {
        dmi.set_start_address(config.size);
        dmi.set_end_address(UINT64_MAX);
        return false;
    }
    dmi.set_start_address(0);
    dmi.set_end_address(config.size - 1);
    if (!config.dmi || (payload.is_write() && !is_writable)) return false;
    dmi.set_dmi_ptr(bytes.get());
    dmi.set_granted_access(is_writable ? tlm::tlm_dmi::DMI_ACCESS_READ_WRITE
                                       : tlm::tlm_dmi::DMI_ACCESS_READ);
    dmi.set_read_latency(config.latency);
    dmi.set_write_latency(config.latency);
    return true;
}

TWETO_MODEL(ram, Ram) {
    model.summary("Memory with byte enables, DMI and debug transport");
    Ram::describe(model);
}

} // namespace tweto::models
