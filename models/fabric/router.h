// A loosely-timed bus. Each transaction goes to the first enabled window that holds all of it.
// Non-blocking requests reach a target one at a time, in the order in which they came.
//
// The optional `control` socket has 16 bytes for each window, in the order of the map:
//
//   0x0  BASE_LOW   The window's first address
//   0x4  BASE_HIGH
//   0x8  ENABLE     Bit 0, set at reset
//   0xc  SIZE       Read only; the low 32 bits
#pragma once
#include <map>
#include <optional>
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tweto/nonblocking.h>
#include <tweto/report.h>
#include <tweto/window.h>
#include <vector>

namespace tweto::models {

class Router : public sc_core::sc_module {
public:
    enum class Unmapped { warn, stop, quiet };
    struct Config {
        sc_core::sc_time latency;
        Unmapped unmapped = Unmapped::warn;
    };

    tlm_utils::multi_passthrough_target_socket<Router> in{"in"};
    tlm_utils::multi_passthrough_initiator_socket<Router> out{"out"};
    tlm_utils::passthrough_target_socket_optional<Router> control{"control"};

    Router(sc_core::sc_module_name name, const Config& config);

    void add_window(const Window& window);
    // Takes effect at once, and withdraws every direct pointer.
    void remap(size_t index, uint64_t base, bool is_enabled);

private:
    enum Register { BASE_LOW = 0x0, BASE_HIGH = 0x4, ENABLE = 0x8, SIZE = 0xc, STRIDE = 0x10 };

    // A non-blocking transaction, from its request to its target's response.
    struct Call {
        int from;
        tlm::tlm_generic_payload& payload;
        uint64_t address;
        std::optional<Window> window;
        std::optional<uint64_t> ticket{};
        bool is_sent = false;
    };
    // The calls to one target.
    struct Line {
        uint64_t next_ticket = 0, serving = 0;
        // When the response to the call that is being served takes effect.
        std::optional<sc_core::sc_time> response;
        sc_core::sc_event changed;
    };

    void end_of_elaboration() override;
    const Window* find(uint64_t address, uint64_t length) const;
    void transport(int from, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    tlm::tlm_sync_enum transport_nonblocking(int from, tlm::tlm_generic_payload& payload,
                                             tlm::tlm_phase& phase, sc_core::sc_time& delay);
    // Takes the call as far as it can go without waiting, and returns whether it is complete.
    bool advance(Call& call, sc_core::sc_time& delay);
    void send(Call& call, Line& line, sc_core::sc_time delay);
    tlm::tlm_sync_enum transport_back(int port, tlm::tlm_generic_payload& payload,
                                      tlm::tlm_phase& phase, sc_core::sc_time& delay);
    unsigned transport_debug(int from, tlm::tlm_generic_payload& payload);
    bool get_direct_pointer(int from, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);
    void invalidate(int port, sc_dt::uint64 start, sc_dt::uint64 end);
    void invalidate_upstream(uint64_t start, uint64_t end);
    void transport_control(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    tlm::tlm_sync_enum control_nonblocking(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                           sc_core::sc_time& delay);
    void report_unmapped(int from, bool is_write, uint64_t address, unsigned length,
                         sc_core::sc_time delay);

    const Config config;
    // A disabled window has no size here, and keeps it in `sizes`.
    std::vector<Window> windows;
    std::vector<uint64_t> sizes;
    std::vector<uint8_t> comes_from_router;
    bool is_invalidating = false;
    Warnings warnings;
    std::map<unsigned, Line> lines;
    Responder responder;
};

} // namespace tweto::models
