#include "core.h"
using namespace sc_core;

Core::Core(sc_module_name name) : sc_module(name) {
    bus.register_invalidate_direct_mem_ptr(this, &Core::forget);
    SC_THREAD(run);
}

template <size_t... CODES>
constexpr std::array<Core::Handler, 256> Core::list(std::index_sequence<CODES...>) {
    return {&Core::handle<Operation(CODES / 8), Mode(CODES % 8)>...};
}

const std::array<Core::Handler, 256> Core::HANDLERS = list(std::make_index_sequence<256>());

void Core::run() {
    keeper.reset();
    while (!is_halted) {
        (this->*HANDLERS[read(next++)])();
        if (keeper.need_sync()) keeper.sync();
    }
    keeper.sync();
}

uint8_t* Core::locate(uint16_t address) {
    uint8_t*& page = pages[address >> 12];
    if (!page) {
        tlm::tlm_generic_payload payload;
        tlm::tlm_dmi region;
        payload.set_address(address);
        if (!bus->get_direct_mem_ptr(payload, region)) SC_REPORT_FATAL(name(), "no memory");
        page = region.get_dmi_ptr() + (address & 0xf000) - region.get_start_address();
    }
    ++cycles;
    keeper.inc(period);
    return page + (address & 0xfff);
}

uint8_t Core::read(uint16_t address) { return *locate(address); }

uint16_t Core::read_word(uint16_t address) {
    uint8_t high = read(address);
    return high << 8 | read(address + 1);
}

void Core::write_word(uint16_t address, uint16_t word) {
    *locate(address) = word >> 8;
    *locate(address + 1) = word;
}

uint16_t Core::test(uint32_t result, bool sets_carry) {
    if (sets_carry) has_carry = result >> 16 & 1;
    is_zero = uint16_t(result) == 0;
    return result;
}

template <Mode MODE> uint16_t Core::effective_address() {
    if (MODE == NONE) return 0;
    next += 2;
    if (MODE == IMMEDIATE) return next - 2;
    uint16_t operand = read_word(next - 2);
    if (MODE == INDIRECT) return read_word(operand);
    return operand + (MODE == BY_X       ? x
                      : MODE == BY_Y     ? y
                      : MODE == BY_STACK ? stack
                      : MODE == RELATIVE ? next
                                         : 0);
}

template <Operation OPERATION, Mode MODE> void Core::handle() {
    const uint16_t address = effective_address<MODE>();
    // clang-format off
    switch (OPERATION) {
    case LDA: a = test(read_word(address)); break;
    case LDX: x = test(read_word(address)); break;
    case LDY: y = test(read_word(address)); break;
    case STA: write_word(address, a); break;
    case STX: write_word(address, x); break;
    case STY: write_word(address, y); break;
    case ADD: a = test(a + read_word(address), true); break;
    case ADC: a = test(a + read_word(address) + has_carry, true); break;
    case SUB: a = test(a - read_word(address), true); break;
    case AND: a = test(a & read_word(address)); break;
    case ORA: a = test(a | read_word(address)); break;
    case EOR: a = test(a ^ read_word(address)); break;
    case CMP: test(a - read_word(address), true); break;
    case CPX: test(x - read_word(address), true); break;
    case MUL: a = test(uint32_t(a) * read_word(address)); break;
    case ROL: a = test(a << 1 | has_carry, true); break;
    case LSR: a = test(a >> 1 | (a & 1) << 16, true); break;
    case ADX: x = test(x + read_word(address)); break;
    case ADY: y = test(y + read_word(address)); break;
    case PSH: write_word(stack -= 2, a); break;
    case PUL: a = test(read_word(stack)); stack += 2; break;
    case JMP: next = address; break;
    case JSR: write_word(stack -= 2, next); next = address; break;
    case RTS: next = read_word(stack); stack += 2; break;
    case BEQ: if (is_zero) next = address; break;
    case BNE: if (!is_zero) next = address; break;
    case BCC: if (!has_carry) next = address; break;
    case BCS: if (has_carry) next = address; break;
    case TAX: x = test(a); break;
    case TXA: a = test(x); break;
    case NOP: break;
    case HLT: is_halted = true; break;
    }
    // clang-format on
}
