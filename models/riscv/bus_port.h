// A processor's way onto the bus: direct pointers where targets grant them, else transactions.
#pragma once
#include <cstdint>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <vector>

namespace tweto::models {

class BusPort : public tlm_utils::simple_initiator_socket<BusPort> {
public:
    // The time that accesses take is added to `keeper`.
    BusPort(const char* name, tlm_utils::tlm_quantumkeeper& keeper, bool uses_dmi);

    // Moves the low `length` bytes of `data`. Returns whether the access succeeded.
    bool access(tlm::tlm_command command, uint32_t address, uint32_t& data, unsigned length);

private:
    bool access_directly(tlm::tlm_command command, uint32_t address, uint32_t& data,
                         unsigned length);
    void request_pointer(tlm::tlm_command command, uint32_t address);
    void invalidate(sc_dt::uint64 start, sc_dt::uint64 end);

    tlm_utils::tlm_quantumkeeper& keeper;
    const bool uses_dmi;
    std::vector<tlm::tlm_dmi> regions;
};

} // namespace tweto::models
