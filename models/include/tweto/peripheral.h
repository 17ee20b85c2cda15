// The base of devices whose registers depend on the time or drive interrupts.
#pragma once
#include "nonblocking.h"
#include "payload.h"
#include <cstring>
#include <optional>
#include <systemc>
#include <tlm_utils/multi_passthrough_target_socket.h>

namespace tweto {
// A library that was built when the class had another layout keeps its own copy, under `v1`.
inline namespace v2 {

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
        in.register_nb_transport_fw(this, &Peripheral::transport_nonblocking);
        in.register_transport_dbg(this, &Peripheral::transport_debug);
    }

    virtual uint32_t read(uint64_t offset) = 0;
    virtual void write(uint64_t offset, uint32_t value) = 0;
    // What `read` would give, without its side effects.
    virtual std::optional<uint32_t> read_for_debugger(uint64_t) { return std::nullopt; }

    // For the constructor of a class whose `read` or `write` waits, which `nb_transport` must not.
    void allow_waiting() { may_wait = true; }

private:
    bool accepts(tlm::tlm_generic_payload& payload) const {
        unsigned length = payload.get_data_length();
        if (payload.get_byte_enable_ptr())
            payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        else if (is_streaming(payload) || payload.get_address() % width != 0 || length < width ||
                 length > 4)
            payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        else
            return true;
        return false;
    }

    void transport(int, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        if (!accepts(payload)) return;
        uint64_t offset = payload.get_address();
        unsigned length = payload.get_data_length();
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

    // A request that lies ahead of the kernel's time has to wait for it.
    tlm::tlm_sync_enum transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
        if (phase != tlm::BEGIN_REQ) return responder.follow(in[from], phase);
        if (may_wait || delay != sc_core::SC_ZERO_TIME || !responder.is_idle(in[from]))
            return responder.defer(in[from], payload, delay, [this, from, &payload](auto& later) {
                transport(from, payload, later);
            });
        if (!accepts(payload)) return tlm::TLM_COMPLETED;
        uint32_t value = 0;
        if (payload.is_write()) {
            std::memcpy(&value, payload.get_data_ptr(), payload.get_data_length());
            write(payload.get_address(), value);
        } else if (payload.is_read()) {
            value = read(payload.get_address());
            std::memcpy(payload.get_data_ptr(), &value, payload.get_data_length());
        }
        delay = latency;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
        return tlm::TLM_COMPLETED;
    }

    unsigned transport_debug(int, tlm::tlm_generic_payload& payload) {
        unsigned done = 0;
        for (; payload.is_read() && done < payload.get_data_length(); ++done) {
            uint64_t offset = payload.get_address() + done;
            std::optional<uint32_t> value = read_for_debugger(offset - offset % width);
            if (!value) break;
            payload.get_data_ptr()[done] = *value >> offset % width * 8;
        }
        return done;
    }

    const unsigned width;
    const sc_core::sc_time latency;
    bool may_wait = false;
    Responder responder;
};

} // namespace v2
} // namespace tweto
