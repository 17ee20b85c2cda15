// The instructions of the A extension.
#include "rv32.h"
#include <algorithm>
#include <utility>

namespace tweto::models {
using rv32::Atomic;

namespace {

uint32_t combine(Atomic kind, uint32_t old, uint32_t operand) {
    // clang-format off
    switch (kind) {
    case Atomic::add:  return old + operand;
    case Atomic::xor_: return old ^ operand;
    case Atomic::or_:  return old | operand;
    case Atomic::and_: return old & operand;
    case Atomic::min:  return std::min<int32_t>(old, operand);
    case Atomic::max:  return std::max<int32_t>(old, operand);
    case Atomic::minu: return std::min(old, operand);
    case Atomic::maxu: return std::max(old, operand);
    default:           return operand;
    }
    // clang-format on
}

} // namespace

Rv32::Trap Rv32::execute_atomic(const rv32::Instruction& instruction) {
    const auto kind = Atomic(instruction.immediate);
    const uint32_t address = x[instruction.rs1], operand = x[instruction.rs2];
    bool is_load = kind == Atomic::load_reserved, is_store = kind == Atomic::store_conditional;
    if (address % 4 != 0)
        return {is_load ? rv32::MISALIGNED_LOAD : rv32::MISALIGNED_STORE, address};
    unsigned kinds = is_load ? READ : is_store ? WRITE : READ | WRITE;
    if (is_observed()) meet_debugger([&] { return before_access(address, 4, kinds); });
    std::optional<uint32_t> result = is_load    ? load_reserved(address)
                                     : is_store ? store_conditional(address, operand)
                                                : modify(kind, address, operand);
    if (!result) return {is_load ? rv32::LOAD_FAULT : rv32::STORE_FAULT, address};
    return retire(instruction.rd, *result, pc + 4);
}

std::optional<uint32_t> Rv32::load_reserved(uint32_t address) {
    // A write that comes while the target waits must end the reservation too.
    exclusive.reservation = {address, 0};
    uint32_t value = 0;
    if (!bus.access(tlm::TLM_READ_COMMAND, address, value, 4)) return std::nullopt;
    if (exclusive.reservation) exclusive.reservation->value = value;
    return value;
}

std::optional<uint32_t> Rv32::store_conditional(uint32_t address, uint32_t value) {
    exclusive.claim(address, 4, true);
    auto reservation = std::exchange(exclusive.reservation, std::nullopt);
    bool is_stored = reservation && reservation->address == address, is_sound = true;
    if (is_stored) {
        // Other initiators do not announce their writes, so only the word itself can show them.
        uint32_t current = 0;
        is_sound = bus.access(tlm::TLM_READ_COMMAND, address, current, 4);
        is_stored = is_sound && current == reservation->value;
    }
    if (is_stored) is_sound = bus.access(tlm::TLM_WRITE_COMMAND, address, value, 4);
    exclusive.release(is_stored && is_sound);
    return is_sound ? std::optional<uint32_t>(!is_stored) : std::nullopt;
}

std::optional<uint32_t> Rv32::modify(Atomic kind, uint32_t address, uint32_t operand) {
    exclusive.claim(address, 4, true);
    uint32_t old = 0;
    bool is_sound = bus.access(tlm::TLM_READ_COMMAND, address, old, 4);
    uint32_t value = combine(kind, old, operand);
    is_sound = is_sound && bus.access(tlm::TLM_WRITE_COMMAND, address, value, 4);
    exclusive.release(is_sound);
    return is_sound ? std::optional(old) : std::nullopt;
}

} // namespace tweto::models
