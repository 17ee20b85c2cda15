// Turns an RV32IMAC instruction into an operation and its operands.
#pragma once
#include <cstdint>

namespace tweto::models::rv32 {

// clang-format off
enum class Op : uint8_t {
    illegal, lui, auipc, jal, jalr, beq, bne, blt, bge, bltu, bgeu, load, load_signed, store,
    addi, slti, sltiu, xori, ori, andi, slli, srli, srai,
    add, sub, sll, slt, sltu, xor_, srl, sra, or_, and_,
    mul, mulh, mulhsu, mulhu, div, divu, rem, remu,
    fence, ecall, ebreak, mret, wfi, csr, atomic,
};
// clang-format on

// Bits 31 to 27 of an instruction of the A extension.
enum class Atomic : uint32_t {
    add = 0,
    swap = 1,
    load_reserved = 2,
    store_conditional = 3,
    xor_ = 4,
    or_ = 8,
    and_ = 12,
    min = 16,
    max = 20,
    minu = 24,
    maxu = 28,
};

inline bool is_compressed(uint32_t bits) { return (bits & 3) != 3; }

// The default is what a word of zeros decodes to. A register that is not used is x0.
struct Instruction {
    uint32_t bits = 0;
    // The CSR's number for `csr`, and an `Atomic` for `atomic`.
    uint32_t immediate = 0;
    Op op = Op::illegal;
    uint8_t rd = 0, rs1 = 0, rs2 = 0;
    // The bytes that a load or a store moves.
    uint8_t width = 0;

    unsigned length() const { return is_compressed(bits) ? 2 : 4; }
};

// The upper half of a compressed instruction must be zero.
Instruction decode(uint32_t bits);

} // namespace tweto::models::rv32
