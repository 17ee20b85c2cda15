#include "bus_port.h"
#include <algorithm>
#include <cstring>
#include <tweto/payload.h>

namespace tweto::models {
using namespace sc_core;

BusPort::BusPort(const char* name, tlm_utils::tlm_quantumkeeper& keeper, bool uses_dmi)
    : simple_initiator_socket(name), keeper(keeper), uses_dmi(uses_dmi) {
    register_invalidate_direct_mem_ptr(this, &BusPort::invalidate);
}

bool BusPort::access(tlm::tlm_command command, uint32_t address, uint32_t& data, unsigned length) {
    if (uses_dmi && access_directly(command, address, data, length)) return true;
    tlm::tlm_generic_payload payload;
    prepare(payload, command, address, &data, length);
    sc_time delay = keeper.get_local_time();
    (*this)->b_transport(payload, delay);
    keeper.set(delay);
    if (uses_dmi && payload.is_dmi_allowed()) request_pointer(command, address);
    return payload.is_response_ok();
}

bool BusPort::access_directly(tlm::tlm_command command, uint32_t address, uint32_t& data,
                              unsigned length) {
    uint64_t last = uint64_t(address) + length - 1;
    for (const tlm::tlm_dmi& region : regions) {
        if (address < region.get_start_address() || last > region.get_end_address()) continue;
        unsigned char* bytes = region.get_dmi_ptr() + (address - region.get_start_address());
        if (command == tlm::TLM_READ_COMMAND && region.is_read_allowed()) {
            std::memcpy(&data, bytes, length);
            keeper.inc(region.get_read_latency());
            return true;
        }
        if (command == tlm::TLM_WRITE_COMMAND && region.is_write_allowed()) {
            std::memcpy(bytes, &data, length);
            keeper.inc(region.get_write_latency());
            return true;
        }
    }
    return false;
}

void BusPort::request_pointer(tlm::tlm_command command, uint32_t address) {
    tlm::tlm_generic_payload payload;
    prepare(payload, command, address, nullptr, 0);
    tlm::tlm_dmi region;
    if (!(*this)->get_direct_mem_ptr(payload, region)) return;
    auto is_same = [&](const tlm::tlm_dmi& known) {
        return known.get_start_address() == region.get_start_address() &&
               known.get_end_address() == region.get_end_address() &&
               known.get_granted_access() == region.get_granted_access();
    };
    if (std::none_of(regions.begin(), regions.end(), is_same)) regions.push_back(region);
}

void BusPort::invalidate(sc_dt::uint64 start, sc_dt::uint64 end) {
    auto overlaps = [&](const tlm::tlm_dmi& region) {
        return region.get_start_address() <= end && region.get_end_address() >= start;
    };
    regions.erase(std::remove_if(regions.begin(), regions.end(), overlaps), regions.end());
}

} // namespace tweto::models
