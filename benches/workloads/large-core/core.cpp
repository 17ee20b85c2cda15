#include "core.h"
#include <algorithm>
using namespace sc_core;

namespace {

template <Operation OPERATION> uint32_t compute(uint32_t a, uint32_t b) {
    switch (OPERATION) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case SHIFT_LEFT:
        return a << b % 32;
    case SHIFT_RIGHT:
        return a >> b % 32;
    case ROTATE:
        return a << b % 32 | a >> -b % 32;
    case MULTIPLY:
        return a * b;
    case MULTIPLY_HIGH:
        return uint64_t(a) * b >> 32;
    case DIVIDE:
        return b ? a / b : ~0u;
    case REMAINDER:
        return b ? a % b : a;
    case MINIMUM:
        return std::min(a, b);
    case MAXIMUM:
        return std::max(a, b);
    case SATURATING_ADD:
        return a + b < a ? ~0u : a + b;
    case SECOND:
        break;
    }
    return b;
}

} // namespace

Core::Core(sc_module_name name) : sc_module(name) { SC_THREAD(run); }

void Core::run() {
    wait(1, SC_US);
    reset();
    while (!is_halted) step();
    keeper.sync();
}

void Core::reset() {
    code = data = attached;
    for (unsigned operation = 0; operation < 16; ++operation) {
        bool is_slow = operation >= MULTIPLY && operation <= REMAINDER;
        cycles[operation] = sc_time(is_slow ? 40 : 10, SC_NS);
    }
    keeper.reset();
}

// Inlined, so that `step` is as large as that of a core with one big switch.
template <Operation OPERATION, Form FORM>
[[gnu::always_inline]] inline void Core::execute(uint32_t instruction) {
    uint32_t& to = r[instruction >> 8 & 15];
    uint32_t a = r[instruction >> 12 & 15], b = r[instruction >> 16 & 15];
    uint32_t immediate = int32_t(instruction) >> 20, address = b + immediate;
    if constexpr (FORM == REGISTER) {
        to = compute<OPERATION>(a, b);
    } else if constexpr (FORM == IMMEDIATE || FORM == UPPER_IMMEDIATE) {
        to = compute<OPERATION>(a, FORM == IMMEDIATE ? immediate : immediate << 20);
    } else if constexpr (FORM <= LOAD_WORD) {
        to = compute<OPERATION>(a, data->load(address, 1 << (FORM - LOAD_BYTE)));
    } else if constexpr (FORM <= STORE_WORD) {
        data->store(address, 1 << (FORM - STORE_BYTE), compute<OPERATION>(a, to));
    } else if constexpr (FORM <= ATOMIC_WORD) {
        constexpr unsigned SIZE = FORM == ATOMIC_HALF ? 2 : 4;
        to = data->load(address, SIZE);
        data->store(address, SIZE, compute<OPERATION>(to, a));
    } else if constexpr (FORM == CONTROL) {
        to = control[immediate & 15];
        control[immediate & 15] = compute<OPERATION>(to, a);
    } else if constexpr (FORM <= BRANCH_UNLESS_ZERO) {
        if ((compute<OPERATION>(a, b) == 0) == (FORM == BRANCH_IF_ZERO)) pc += 4 * immediate;
    } else if constexpr (FORM == CALL) {
        to = pc;
        pc = compute<OPERATION>(a, 4 * immediate);
    } else {
        to = compute<OPERATION>(a, b);
        is_halted = true;
    }
    keeper.inc(cycles[OPERATION]);
}

#define CASE(opcode)                                                                               \
    case opcode:                                                                                   \
        execute<Operation((opcode) & 15), Form((opcode) >> 4)>(instruction);                       \
        break;
#define CASES_4(first) CASE(first) CASE(first + 1) CASE(first + 2) CASE(first + 3)
#define CASES_16(first) CASES_4(first) CASES_4(first + 4) CASES_4(first + 8) CASES_4(first + 12)
#define CASES_64(first)                                                                            \
    CASES_16(first) CASES_16(first + 16) CASES_16(first + 32) CASES_16(first + 48)

void Core::step() {
    try {
        uint32_t instruction = code->load(pc, 4);
        pc += 4;
        switch (instruction & 255) {
            CASES_64(0)
            CASES_64(64)
            CASES_64(128)
            CASES_64(192)
        }
        r[0] = 0;
        ++retired;
    } catch (const Fault& fault) {
        control[0] = fault.address;
        is_halted = true;
    }
    if (keeper.need_sync()) keeper.sync();
}
