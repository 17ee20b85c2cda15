// The base of devices whose registers depend on the time or drive interrupts.
#pragma once
#include "payload.h"
#include <cstring>
#include <systemc>
#include <tlm_utils/multi_passthrough_target_socket.h>

namespace tweto {
inline namespace v1 {

// An access first waits for the kernel's time to catch up with its initiator, so `sc_time_stamp` is
// exact. It then waits out the latency, so signals have settled when the initiator goes on.
class Peripheral : public sc_core::sc_module {
public:
    tlm_utils::multi_passthrough_target_socket<Peripheral> in{"in"};

protected:
    // `width` is the size of a register in bytes: 1, 2 or 4. An access is to one register, and may
    // be widened to at most 4 bytes.
    Peripheral(const sc_core::sc_module_name& name, unsigned width, sc_core::sc_time latency)
        : sc_module(name), width(width), latency(latency) {
        in.register_b_transport(this, &Peripheral::transport);
    }

    virtual uint32_t read(uint64_t offset) = 0;
    virtual void write(uint64_t offset, uint32_t value) = 0;

private:
    void transport(int, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        if (payload.get_byte_enable_ptr())
            return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        uint64_t offset = payload.get_address();
        unsigned length = payload.get_data_length();
        if (is_streaming(payload) || offset % width != 0 || length < width || length > 4)
            return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);

        uint32_t value = 0;
        if (payload.is_write()) std::memcpy(&value, payload.get_data_ptr(), length);
        wait(delay);
        if (payload.is_write()) write(offset, value);
        if (payload.is_read()) value = read(offset);
        wait(latency);
        if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &value, length);
        delay = sc_core::SC_ZERO_TIME;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    const unsigned width;
    const sc_core::sc_time latency;
};

} // namespace v1
} // namespace tweto
