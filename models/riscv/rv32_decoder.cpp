#include "rv32_decoder.h"

namespace tweto::models::rv32 {
namespace {

constexpr unsigned ZERO = 0, RA = 1, SP = 2;

struct Encoding {
    uint32_t bits;

    // Bits `high` to `low`, moved so that the lowest is bit `to`.
    uint32_t operator()(unsigned high, unsigned low, unsigned to = 0) const {
        return (bits >> low & ((2u << (high - low)) - 1)) << to;
    }
    // Bit `from`, copied to bit `to` and all above it.
    uint32_t sign(unsigned from, unsigned to) const { return -(bits >> from & 1) << to; }

    Instruction make(Op op, unsigned rd = 0, unsigned rs1 = 0, unsigned rs2 = 0,
                     uint32_t immediate = 0, unsigned width = 0) const {
        return {bits, immediate, op, uint8_t(rd), uint8_t(rs1), uint8_t(rs2), uint8_t(width)};
    }
    Instruction illegal() const { return make(Op::illegal); }
};

Op arithmetic(unsigned funct7, unsigned funct3) {
    static constexpr Op BASE[] = {Op::add,  Op::sll, Op::slt, Op::sltu,
                                  Op::xor_, Op::srl, Op::or_, Op::and_};
    static constexpr Op MULTIPLY[] = {Op::mul, Op::mulh, Op::mulhsu, Op::mulhu,
                                      Op::div, Op::divu, Op::rem,    Op::remu};
    if (funct7 == 0) return BASE[funct3];
    if (funct7 == 1) return MULTIPLY[funct3];
    if (funct7 == 0x20 && funct3 == 0) return Op::sub;
    return funct7 == 0x20 && funct3 == 5 ? Op::sra : Op::illegal;
}

Op arithmetic_immediate(unsigned funct7, unsigned funct3) {
    static constexpr Op OPS[] = {Op::addi, Op::slli, Op::slti, Op::sltiu,
                                 Op::xori, Op::srli, Op::ori,  Op::andi};
    if (funct3 == 5 && funct7 == 0x20) return Op::srai;
    return funct3 % 4 == 1 && funct7 != 0 ? Op::illegal : OPS[funct3];
}

Op privileged(uint32_t bits) {
    switch (bits) {
    case 0x00000073:
        return Op::ecall;
    case 0x00100073:
        return Op::ebreak;
    case 0x30200073:
        return Op::mret;
    case 0x10500073:
        return Op::wfi;
    default:
        return Op::illegal;
    }
}

Instruction decode_atomic(Encoding e) {
    unsigned kind = e(31, 27), rs2 = e(24, 20);
    bool is_known = Atomic(kind) == Atomic::load_reserved ? rs2 == ZERO : kind < 4 || kind % 4 == 0;
    if (!is_known || e(14, 12) != 2) return e.illegal();
    return e.make(Op::atomic, e(11, 7), e(19, 15), rs2, kind);
}

Instruction decode_full(Encoding e) {
    static constexpr Op BRANCHES[] = {Op::beq, Op::bne, Op::illegal, Op::illegal,
                                      Op::blt, Op::bge, Op::bltu,    Op::bgeu};
    unsigned rd = e(11, 7), funct3 = e(14, 12), rs1 = e(19, 15), rs2 = e(24, 20);
    uint32_t immediate = e.sign(31, 11) | e(30, 20);
    switch (e(6, 0)) {
    case 0x37:
        return e.make(Op::lui, rd, 0, 0, e(31, 12, 12));
    case 0x17:
        return e.make(Op::auipc, rd, 0, 0, e(31, 12, 12));
    case 0x6f:
        return e.make(Op::jal, rd, 0, 0,
                      e.sign(31, 20) | e(19, 12, 12) | e(20, 20, 11) | e(30, 21, 1));
    case 0x67:
        return funct3 == 0 ? e.make(Op::jalr, rd, rs1, 0, immediate) : e.illegal();
    case 0x63:
        return e.make(BRANCHES[funct3], 0, rs1, rs2,
                      e.sign(31, 12) | e(7, 7, 11) | e(30, 25, 5) | e(11, 8, 1));
    case 0x03:
        if (funct3 == 3 || funct3 > 5) return e.illegal();
        return e.make(funct3 < 2 ? Op::load_signed : Op::load, rd, rs1, 0, immediate,
                      1 << funct3 % 4);
    case 0x23:
        if (funct3 > 2) return e.illegal();
        return e.make(Op::store, 0, rs1, rs2, (immediate & ~31u) | rd, 1 << funct3);
    case 0x13:
        return e.make(arithmetic_immediate(e(31, 25), funct3), rd, rs1, 0, immediate);
    case 0x33:
        return e.make(arithmetic(e(31, 25), funct3), rd, rs1, rs2);
    case 0x2f:
        return decode_atomic(e);
    case 0x0f:
        return e.make(funct3 < 2 ? Op::fence : Op::illegal);
    case 0x73:
        if (funct3 == 0) return e.make(privileged(e.bits));
        return funct3 == 4 ? e.illegal() : e.make(Op::csr, rd, rs1, 0, e(31, 20));
    default:
        return e.illegal();
    }
}

Instruction decode_quadrant0(Encoding e) {
    unsigned base = 8 + e(9, 7), data = 8 + e(4, 2);
    uint32_t offset = e(5, 5, 6) | e(12, 10, 3) | e(6, 6, 2);
    uint32_t frame = e(10, 7, 6) | e(12, 11, 4) | e(5, 5, 3) | e(6, 6, 2);
    switch (e(15, 13)) {
    case 0:
        return frame ? e.make(Op::addi, data, SP, 0, frame) : e.illegal();
    case 2:
        return e.make(Op::load, data, base, 0, offset, 4);
    case 6:
        return e.make(Op::store, 0, base, data, offset, 4);
    default:
        return e.illegal();
    }
}

Instruction decode_quadrant1(Encoding e) {
    static constexpr Op PAIRS[] = {Op::sub, Op::xor_, Op::or_, Op::and_};
    unsigned rd = e(11, 7), narrow = 8 + e(9, 7), funct3 = e(15, 13);
    uint32_t immediate = e.sign(12, 5) | e(6, 2);
    switch (funct3) {
    case 0:
        return e.make(Op::addi, rd, rd, 0, immediate);
    case 2:
        return e.make(Op::addi, rd, ZERO, 0, immediate);
    case 1:
    case 5:
        return e.make(Op::jal, funct3 == 1 ? RA : ZERO, 0, 0,
                      e.sign(12, 11) | e(8, 8, 10) | e(10, 9, 8) | e(6, 6, 7) | e(7, 7, 6) |
                          e(2, 2, 5) | e(11, 11, 4) | e(5, 3, 1));
    case 3:
        if (immediate == 0) return e.illegal();
        if (rd != SP) return e.make(Op::lui, rd, 0, 0, immediate << 12);
        return e.make(Op::addi, SP, SP, 0,
                      e.sign(12, 9) | e(4, 3, 7) | e(5, 5, 6) | e(2, 2, 5) | e(6, 6, 4));
    case 4:
        if (e(11, 10) == 2) return e.make(Op::andi, narrow, narrow, 0, immediate);
        if (e(12, 12)) return e.illegal();
        if (e(11, 10) == 3) return e.make(PAIRS[e(6, 5)], narrow, narrow, 8 + e(4, 2));
        return e.make(e(10, 10) ? Op::srai : Op::srli, narrow, narrow, 0, immediate);
    default:
        return e.make(funct3 == 6 ? Op::beq : Op::bne, 0, narrow, ZERO,
                      e.sign(12, 8) | e(6, 5, 6) | e(2, 2, 5) | e(11, 10, 3) | e(4, 3, 1));
    }
}

Instruction decode_quadrant2(Encoding e) {
    unsigned rd = e(11, 7), rs2 = e(6, 2);
    bool is_variant = e(12, 12);
    switch (e(15, 13)) {
    case 0:
        return is_variant ? e.illegal() : e.make(Op::slli, rd, rd, 0, rs2);
    case 2:
        if (rd == ZERO) return e.illegal();
        return e.make(Op::load, rd, SP, 0, e(3, 2, 6) | e(12, 12, 5) | e(6, 4, 2), 4);
    case 4:
        if (rs2 != ZERO) return e.make(Op::add, rd, is_variant ? rd : ZERO, rs2);
        if (rd != ZERO) return e.make(Op::jalr, is_variant ? RA : ZERO, rd);
        return e.make(is_variant ? Op::ebreak : Op::illegal);
    case 6:
        return e.make(Op::store, 0, SP, rs2, e(8, 7, 6) | e(12, 9, 2), 4);
    default:
        return e.illegal();
    }
}

} // namespace

Instruction decode(uint32_t bits) {
    switch (bits & 3) {
    case 0:
        return decode_quadrant0({bits});
    case 1:
        return decode_quadrant1({bits});
    case 2:
        return decode_quadrant2({bits});
    default:
        return decode_full({bits});
    }
}

} // namespace tweto::models::rv32
