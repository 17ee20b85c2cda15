// What the cores with the A extension share, so that their atomic instructions hold.
//
// Only one process runs at a time, so an access that does not wait is atomic by itself. A target
// may wait, though, so each write first claims its bytes, and claims that conflict take turns. None
// of this involves the targets, so it works with direct pointers too.
#pragma once
#include <cstdint>
#include <optional>
#include <systemc>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <vector>

namespace tweto::models {

class Exclusive {
public:
    // A core takes part only if it `has_atomics`.
    Exclusive(tlm_utils::tlm_quantumkeeper& keeper, bool has_atomics);
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive();

    // The word that `lr.w` read. A write by another core ends it.
    struct Reservation {
        uint32_t address, value;
    };
    std::optional<Reservation> reservation;

    // These go around a store or a whole atomic instruction. The first may wait.
    void claim(uint32_t address, unsigned length, bool is_atomic) {
        if (has_peers) queue({address, length, is_atomic, next_ticket++});
    }
    void release(bool has_written) {
        if (has_peers) tell_peers(has_written);
    }

private:
    struct Claim {
        uint32_t address;
        unsigned length;
        bool is_atomic;
        uint64_t ticket;

        bool overlaps(uint32_t other, unsigned other_length) const {
            return other - address < length || address - other < other_length;
        }
    };

    void queue(const Claim& claim);
    bool must_wait() const;
    void tell_peers(bool has_written);

    static inline std::vector<Exclusive*> cores;
    static inline uint64_t next_ticket = 0;
    tlm_utils::tlm_quantumkeeper& keeper;
    bool has_peers = false, is_waiting = false;
    std::optional<Claim> current;
    sc_core::sc_event released;
};

} // namespace tweto::models
