#include "rv32_csrs.h"

namespace tweto::models::rv32 {
namespace {

enum Number : unsigned {
    MSTATUS = 0x300,
    MISA = 0x301,
    MIE = 0x304,
    MTVEC = 0x305,
    MSTATUSH = 0x310,
    MCOUNTINHIBIT = 0x320,
    MSCRATCH = 0x340,
    MEPC = 0x341,
    MCAUSE = 0x342,
    MTVAL = 0x343,
    MCYCLE = 0xb00,
    MINSTRET = 0xb02,
    CYCLE = 0xc00,
    TIME = 0xc01,
    INSTRET = 0xc02,
    MHARTID = 0xf14,
    // Added to a counter's number for its upper half.
    HIGH = 0x80,
};

constexpr uint32_t STATUS_MIE = 1 << 3, STATUS_MPIE = 1 << 7, STATUS_MPP = 3 << 11;

// Registers that exist but hold nothing: PMP, performance monitors, triggers and identification.
bool is_always_zero(unsigned number) {
    auto within = [](unsigned n, unsigned first, unsigned last) { return n >= first && n <= last; };
    return number == MSTATUSH || within(number, 0x3a0, 0x3ef) || within(number, 0x323, 0x33f) ||
           within(number & ~HIGH, 0xb03, 0xb1f) || within(number, 0x7a0, 0x7a3) ||
           within(number, 0xf11, 0xf15);
}

} // namespace

const std::vector<Csrs::Name>& Csrs::names() {
    static const std::vector<Name> all = {
        {"mstatus", MSTATUS},
        {"misa", MISA},
        {"mie", MIE},
        {"mtvec", MTVEC},
        {"mcountinhibit", MCOUNTINHIBIT},
        {"mscratch", MSCRATCH},
        {"mepc", MEPC},
        {"mcause", MCAUSE},
        {"mtval", MTVAL},
        {"mip", MIP},
        {"mcycle", MCYCLE},
        {"mcycleh", MCYCLE + HIGH},
        {"minstret", MINSTRET},
        {"minstreth", MINSTRET + HIGH},
        {"cycle", CYCLE},
        {"cycleh", CYCLE + HIGH},
        {"instret", INSTRET},
        {"instreth", INSTRET + HIGH},
        {"time", TIME},
        {"timeh", TIME + HIGH},
        {"mhartid", MHARTID},
    };
    return all;
}

std::optional<uint32_t> Csrs::read(unsigned number, Counts counts) const {
    unsigned shift = number & HIGH ? 32 : 0;
    switch (number & ~HIGH) {
    case MCYCLE:
    case CYCLE:
        return uint32_t(mcycle.get(counts.cycles) >> shift);
    case MINSTRET:
    case INSTRET:
        return uint32_t(minstret.get(counts.instructions) >> shift);
    case TIME:
        return uint32_t(counts.ticks >> shift);
    }
    switch (number) {
    case MSTATUS:
        return STATUS_MPP | (is_enabled ? STATUS_MIE : 0) | (was_enabled ? STATUS_MPIE : 0);
    case MISA:
        return isa.misa();
    case MIE:
        return mie;
    case MTVEC:
        return mtvec;
    case MCOUNTINHIBIT:
        return mcycle.is_inhibited | minstret.is_inhibited << 2;
    case MSCRATCH:
        return mscratch;
    case MEPC:
        return mepc;
    case MCAUSE:
        return mcause;
    case MTVAL:
        return mtval;
    case MIP:
        return mip;
    case MHARTID:
        return hart;
    default:
        return is_always_zero(number) ? std::optional<uint32_t>(0) : std::nullopt;
    }
}

bool Csrs::write(unsigned number, uint32_t value, Counts counts) {
    switch (number) {
    case MSTATUS:
        is_enabled = value & STATUS_MIE;
        was_enabled = value & STATUS_MPIE;
        break;
    case MIE:
        mie = value & (1 << SOFTWARE | 1 << TIMER | 1 << EXTERNAL);
        break;
    case MTVEC:
        if ((value & 3) < 2) mtvec = value;
        break;
    case MCOUNTINHIBIT:
        mcycle.inhibit(value & 1, counts.cycles);
        minstret.inhibit(value & 4, counts.instructions);
        break;
    case MSCRATCH:
        mscratch = value;
        break;
    case MEPC:
        mepc = value & (isa.has('c') ? ~1u : ~3u);
        break;
    case MCAUSE:
        mcause = value;
        break;
    case MTVAL:
        mtval = value;
        break;
    case MCYCLE:
    case MCYCLE + HIGH:
        mcycle.set_half(number & HIGH, value, counts.cycles, counts.cycles);
        break;
    case MINSTRET:
    case MINSTRET + HIGH:
        // The write takes the place of this instruction's increment.
        minstret.set_half(number & HIGH, value, counts.instructions,
                          counts.instructions + counts.is_instruction);
        break;
    }
    bool is_read_only = number >> 10 == 3;
    return !is_read_only;
}

uint32_t Csrs::pending_cause() const {
    uint32_t pending = mip & mie;
    if (pending >> EXTERNAL & 1) return INTERRUPT | EXTERNAL;
    return INTERRUPT | (pending >> SOFTWARE & 1 ? SOFTWARE : TIMER);
}

uint32_t Csrs::enter_trap(uint32_t cause, uint32_t pc, uint32_t value) {
    mepc = pc;
    mcause = cause;
    mtval = value;
    was_enabled = is_enabled;
    is_enabled = false;
    bool is_vectored = (mtvec & 1) && (cause & INTERRUPT);
    return exception_handler() + (is_vectored ? 4 * (cause & ~INTERRUPT) : 0);
}

uint32_t Csrs::leave_trap() {
    is_enabled = was_enabled;
    was_enabled = true;
    return mepc;
}

void Csrs::Counter::set_half(bool is_high, uint32_t half, uint64_t count, uint64_t next_count) {
    uint64_t old = get(count);
    set(is_high ? uint64_t(half) << 32 | uint32_t(old) : old >> 32 << 32 | half, next_count);
}

void Csrs::Counter::inhibit(bool inhibited, uint64_t count) {
    uint64_t current = get(count);
    is_inhibited = inhibited;
    set(current, count);
}

} // namespace tweto::models::rv32
