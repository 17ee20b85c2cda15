// Fills in a generic payload for a plain read or write.
#pragma once
#include "window.h"
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <tlm>

namespace tweto {
inline namespace v1 {

inline void prepare(tlm::tlm_generic_payload& payload, tlm::tlm_command command, uint64_t address,
                    void* data, unsigned length) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char*>(data));
    payload.set_data_length(length);
    payload.set_streaming_width(length);
    payload.set_dmi_allowed(false);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

// Many initiators leave the width at zero to mean that they do not stream.
inline bool is_streaming(const tlm::tlm_generic_payload& payload) {
    unsigned width = payload.get_streaming_width();
    return width != 0 && width < payload.get_data_length();
}

// Debug transport for a target that is an array of bytes.
inline unsigned copy_for_debugger(tlm::tlm_generic_payload& payload, void* bytes, uint64_t size) {
    uint64_t address = payload.get_address();
    if (address >= size) return 0;
    unsigned length = std::min<uint64_t>(payload.get_data_length(), size - address);
    unsigned char* place = static_cast<unsigned char*>(bytes) + address;
    if (payload.is_write()) std::memcpy(place, payload.get_data_ptr(), length);
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), place, length);
    return length;
}

// Debug transport for a bus: passes on the part of the access that lies in `window`.
inline unsigned forward_for_debugger(tlm::tlm_generic_payload& payload, const Window& window,
                                     tlm::tlm_transport_dbg_if<>& target) {
    uint64_t address = payload.get_address();
    unsigned length = payload.get_data_length();
    payload.set_address(window.translate(address));
    payload.set_data_length(std::min<uint64_t>(length, window.size - (address - window.base)));
    unsigned done = target.transport_dbg(payload);
    payload.set_address(address);
    payload.set_data_length(length);
    return done;
}

} // namespace v1
} // namespace tweto
