// A made-up instruction set of 256 opcodes: 16 operations, each in 16 forms.
//
//   31           20 19  16 15  12 11   8 7     4 3         0
//   |  immediate   |  b   |  a   |  to  |  form | operation |
#pragma once
#include <cstdint>

enum Operation : unsigned {
    ADD,
    SUBTRACT,
    AND,
    OR,
    XOR,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    ROTATE,
    MULTIPLY,
    MULTIPLY_HIGH,
    DIVIDE,
    REMAINDER,
    MINIMUM,
    MAXIMUM,
    SATURATING_ADD,
    SECOND,
};

// Where an operation's second operand comes from, and where its result goes.
enum Form : unsigned {
    REGISTER,
    IMMEDIATE,
    UPPER_IMMEDIATE,
    LOAD_BYTE,
    LOAD_HALF,
    LOAD_WORD,
    STORE_BYTE,
    STORE_HALF,
    STORE_WORD,
    ATOMIC_HALF,
    ATOMIC_WORD,
    CONTROL,
    BRANCH_IF_ZERO,
    BRANCH_UNLESS_ZERO,
    CALL,
    HALT,
};

constexpr uint32_t encode(Operation operation, Form form, unsigned to, unsigned a, unsigned b,
                          int immediate = 0) {
    return uint32_t(immediate) << 20 | b << 16 | a << 12 | to << 8 | form << 4 | operation;
}
