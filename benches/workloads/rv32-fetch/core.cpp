#include "core.h"
#include "alu.h"
using namespace sc_core;

BusPort::BusPort(sc_module_name name, tlm_utils::tlm_quantumkeeper& keeper)
    : sc_module(name), keeper(keeper) {}

void BusPort::access(tlm::tlm_command command, uint32_t address, uint32_t& word) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
    payload.set_data_length(4);
    payload.set_streaming_width(4);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_time delay = keeper.get_local_time();
    out->b_transport(payload, delay);
    if (payload.is_response_error()) SC_REPORT_ERROR("core", "bus error");
    keeper.set(delay);
}

uint32_t BusPort::load(uint32_t address) {
    uint32_t word = 0;
    access(tlm::TLM_READ_COMMAND, address, word);
    return word;
}

void BusPort::store(uint32_t address, uint32_t word) {
    access(tlm::TLM_WRITE_COMMAND, address, word);
}

Core::Core(sc_module_name name) : sc_module(name) { SC_THREAD(run); }

void Core::run() {
    keeper.reset();
    while (step()) {
        ++retired;
        keeper.inc(cycle);
        if (keeper.need_sync()) keeper.sync();
    }
}

bool Core::step() {
    uint32_t word = memory->load(pc), next = pc + 4;
    uint32_t rd = word >> 7 & 31, funct3 = word >> 12 & 7;
    uint32_t a = x[word >> 15 & 31], b = x[word >> 20 & 31];
    int32_t immediate = int32_t(word) >> 20;
    bool alternate = word >> 30 & 1;
    switch (word & 0x7f) {
    case 0x37:
        x[rd] = word & 0xfffff000;
        break;
    case 0x13:
        x[rd] = alu(funct3, funct3 == 5 && alternate, a, immediate);
        break;
    case 0x33:
        x[rd] = alu(funct3, alternate, a, b);
        break;
    case 0x03:
        x[rd] = memory->load(a + immediate);
        break;
    case 0x23:
        memory->store(a + ((immediate & ~31) | rd), b);
        break;
    case 0x63:
        if ((a != b) == (funct3 == 1))
            next = pc + ((immediate & ~0x81f) | (rd & 30) | (rd & 1) << 11);
        break;
    default:
        return false;
    }
    x[0] = 0;
    pc = next;
    return true;
}
