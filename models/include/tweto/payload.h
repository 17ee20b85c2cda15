// Fills in a generic payload for a plain read or write.
#pragma once
#include <cstdint>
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

} // namespace v1
} // namespace tweto
