// One entry of a bus's address map.
#pragma once
#include <cstdint>

namespace tweto {
inline namespace v1 {

struct Window {
    uint64_t base = 0, size = 0;
    // The target's address for `base`.
    uint64_t offset = 0;
    // The index of the target on the bus's initiator socket.
    unsigned port = 0;

    bool holds(uint64_t address, uint64_t length) const {
        return address - base < size && length <= size - (address - base);
    }
    uint64_t translate(uint64_t address) const { return address - base + offset; }
};

} // namespace v1
} // namespace tweto
