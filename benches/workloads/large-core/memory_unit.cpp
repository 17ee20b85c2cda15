#include "memory_unit.h"
using namespace sc_core;

MemoryUnit::MemoryUnit(sc_module_name name, tlm_utils::tlm_quantumkeeper& keeper)
    : sc_module(name), keeper(keeper) {}

uint32_t MemoryUnit::load(uint32_t address, unsigned size) {
    uint32_t value = 0;
    access(tlm::TLM_READ_COMMAND, address, size, value);
    return value;
}

void MemoryUnit::store(uint32_t address, unsigned size, uint32_t value) {
    access(tlm::TLM_WRITE_COMMAND, address, size, value);
}

uint32_t MemoryUnit::translate(uint32_t address) {
    uint32_t page = address / PAGE;
    Translation& translation = recent[page % 16];
    if (translation.page != page) {
        auto found = pages.find(page);
        if (found == pages.end()) throw Fault{address};
        translation = {page, found->second};
    }
    return translation.base + address % PAGE;
}

void MemoryUnit::access(tlm::tlm_command command, uint32_t address, unsigned size,
                        uint32_t& value) {
    if (address % size) throw Fault{address};
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(translate(address));
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(size);
    payload.set_streaming_width(size);
    sc_time delay = keeper.get_local_time();
    out->b_transport(payload, delay);
    keeper.set(delay);
    if (payload.is_response_error()) throw Fault{address};
}
