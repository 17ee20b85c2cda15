// The word protocol: 32-bit reads and writes as function calls. They travel as TLM-2.0
// transactions, so either side also works with any other loosely-timed model.
#pragma once
#include "nonblocking.h"
#include "payload.h"
#include "report.h"
#include <algorithm>
#include <cstring>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <utility>

namespace tweto {
inline namespace v1 {

// A socket for use from a thread. It runs ahead of the kernel's time by up to a quantum, and a
// failed access ends the simulation.
class WordInitiator : public tlm_utils::simple_initiator_socket<WordInitiator> {
public:
    explicit WordInitiator(const char* name) : simple_initiator_socket(name) {}

    void write(uint64_t address, uint32_t data) { access(tlm::TLM_WRITE_COMMAND, address, data); }

    uint32_t read(uint64_t address) {
        uint32_t data = 0;
        access(tlm::TLM_READ_COMMAND, address, data);
        return data;
    }

    // Waits until the kernel's time has caught up with the accesses made so far.
    void sync() { keeper.sync(); }

private:
    void access(tlm::tlm_command command, uint64_t address, uint32_t& data) {
        tlm::tlm_generic_payload payload;
        prepare(payload, command, address, &data, sizeof data);
        sc_core::sc_time delay = keeper.get_local_time();
        (*this)->b_transport(payload, delay);
        if (payload.is_response_error())
            report_failed_access(payload.get_response_status(), command == tlm::TLM_WRITE_COMMAND,
                                 address, sizeof data, delay);
        keeper.set(delay);
        if (keeper.need_sync()) keeper.sync();
    }

    tlm_utils::tlm_quantumkeeper keeper;
};

} // namespace v1

// A library that was built when the class had another layout keeps its own copy, under `v1`.
inline namespace v2 {

// `read` and `write` only see whole words, at multiples of 4 from the start of the target. A longer
// access is split, and a write to part of a word reads the word first.
class WordTarget : public sc_core::sc_module {
public:
    tlm_utils::multi_passthrough_target_socket<WordTarget> in{"in"};

protected:
    explicit WordTarget(const sc_core::sc_module_name& name) : sc_module(name) {
        in.register_b_transport(this, &WordTarget::transport);
        in.register_nb_transport_fw(this, &WordTarget::transport_nonblocking);
        in.register_transport_dbg(this, &WordTarget::transport_debug);
    }

    virtual void write(uint64_t address, uint32_t data) = 0;
    virtual uint32_t read(uint64_t address) = 0;
    // Debug transport, which has no side effects and takes no time. Returns the bytes moved.
    virtual unsigned serve_debugger(tlm::tlm_generic_payload&) { return 0; }

    // For the constructor of a class whose `read` or `write` waits, which `nb_transport` must not.
    void allow_waiting() { may_wait = true; }

    // Adds to the time that the current access takes.
    void spend(const sc_core::sc_time& time) { spent += time; }
    // Makes the current access fail. Returns 0, for `read` to return.
    uint32_t refuse(tlm::tlm_response_status why = tlm::TLM_ADDRESS_ERROR_RESPONSE) {
        status = why;
        return 0;
    }

private:
    void transport(int, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        uint64_t address = payload.get_address();
        unsigned char* data = payload.get_data_ptr();
        unsigned length = payload.get_data_length();
        if (payload.get_byte_enable_ptr()) {
            refuse(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        } else if (is_streaming(payload)) {
            refuse(tlm::TLM_BURST_ERROR_RESPONSE);
        } else if (payload.is_read() || payload.is_write()) {
            if (length == 4 && address % 4 == 0)
                access_part(payload.is_write(), address, 0, data, 4);
            else
                access_bytes(payload.is_write(), address, data, length);
        }
        delay += std::exchange(spent, sc_core::SC_ZERO_TIME);
        payload.set_response_status(std::exchange(status, tlm::TLM_OK_RESPONSE));
    }

    tlm::tlm_sync_enum transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay) {
        auto serve = [this, from, &payload](auto& time) { transport(from, payload, time); };
        if (!may_wait) return complete_at_once(phase, [&] { serve(delay); });
        return phase == tlm::BEGIN_REQ ? responder.defer(in[from], payload, delay, serve)
                                       : responder.follow(in[from], phase);
    }

    unsigned transport_debug(int, tlm::tlm_generic_payload& payload) {
        return serve_debugger(payload);
    }

    void access_bytes(bool is_write, uint64_t address, unsigned char* data, unsigned length) {
        for (unsigned done = 0; done < length && status == tlm::TLM_OK_RESPONSE;) {
            unsigned first = (address + done) % 4, count = std::min(4 - first, length - done);
            access_part(is_write, address + done - first, first, data + done, count);
            done += count;
        }
    }

    void access_part(bool is_write, uint64_t address, unsigned first, unsigned char* data,
                     unsigned count) {
        uint32_t word = is_write && count == 4 ? 0 : read(address);
        unsigned char* part = reinterpret_cast<unsigned char*>(&word) + first;
        if (!is_write) {
            std::memcpy(data, part, count);
        } else if (status == tlm::TLM_OK_RESPONSE) {
            std::memcpy(part, data, count);
            write(address, word);
        }
    }

    sc_core::sc_time spent;
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
    bool may_wait = false;
    Responder responder;
};

} // namespace v2
} // namespace tweto
