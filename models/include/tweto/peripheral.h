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
    // `width` is the size of a register in bytes: 1, 2 or 4.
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
        if (is_streaming(payload) || payload.get_address() % width != 0 ||
            payload.get_data_length() % width != 0)
            return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        access(payload.get_command(), payload.get_address(), payload.get_data_ptr(),
               payload.get_data_length(), delay);
        delay = sc_core::SC_ZERO_TIME;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    void access(tlm::tlm_command command, uint64_t offset, unsigned char* data, unsigned length,
                sc_core::sc_time ahead) {
        wait(ahead);
        for (unsigned done = 0; done < length; done += width) {
            uint32_t value = 0;
            if (command == tlm::TLM_WRITE_COMMAND) {
                std::memcpy(&value, data + done, width);
                write(offset + done, value);
            } else if (command == tlm::TLM_READ_COMMAND) {
                value = read(offset + done);
                std::memcpy(data + done, &value, width);
            }
        }
        wait(latency);
    }

    const unsigned width;
    const sc_core::sc_time latency;
};

} // namespace v1
} // namespace tweto
