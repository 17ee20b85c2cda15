// The control and status registers of a hart that has only machine mode.
#pragma once
#include "rv32_isa.h"
#include <cstdint>
#include <optional>
#include <vector>

namespace tweto::models::rv32 {

enum Cause : uint32_t {
    MISALIGNED_FETCH = 0,
    FETCH_FAULT = 1,
    ILLEGAL_INSTRUCTION = 2,
    BREAKPOINT = 3,
    MISALIGNED_LOAD = 4,
    LOAD_FAULT = 5,
    MISALIGNED_STORE = 6,
    STORE_FAULT = 7,
    ENVIRONMENT_CALL = 11,
    INTERRUPT = 1u << 31,
};

// Bit numbers in mip and mie.
enum Line : unsigned { SOFTWARE = 3, TIMER = 7, EXTERNAL = 11 };

// What the counters count, since reset.
struct Counts {
    uint64_t cycles, instructions, ticks;
    // Whether an instruction makes the access, and so is about to be counted.
    bool is_instruction = true;
};

class Csrs {
public:
    static constexpr unsigned MIP = 0x344;
    struct Name {
        const char* name;
        unsigned number;
    };
    // Those that a debugger shows.
    static const std::vector<Name>& names();

    Csrs(uint32_t hart, Isa isa) : hart(hart), isa(isa) {}

    // Nothing, or false, means that the access is illegal.
    std::optional<uint32_t> read(unsigned number, Counts counts) const;
    bool write(unsigned number, uint32_t value, Counts counts);

    void set_lines(uint32_t lines) { mip = lines; }
    bool is_interrupt_pending() const { return mip & mie; }
    bool is_interrupt_due() const { return is_enabled && is_interrupt_pending(); }
    uint32_t pending_cause() const;

    // Each returns the next pc.
    uint32_t enter_trap(uint32_t cause, uint32_t pc, uint32_t value);
    uint32_t leave_trap();

    uint32_t exception_handler() const { return mtvec & ~3u; }

private:
    // mcycle or minstret, as a difference from what it counts.
    struct Counter {
        uint64_t value = 0;
        bool is_inhibited = false;
        uint64_t get(uint64_t count) const { return is_inhibited ? value : value + count; }
        void set(uint64_t to, uint64_t count) { value = is_inhibited ? to : to - count; }
        void set_half(bool is_high, uint32_t half, uint64_t count, uint64_t next_count);
        void inhibit(bool inhibited, uint64_t count);
    };

    const uint32_t hart;
    const Isa isa;
    // mstatus.MIE and mstatus.MPIE.
    bool is_enabled = false, was_enabled = false;
    uint32_t mie = 0, mip = 0, mtvec = 0, mscratch = 0, mepc = 0, mcause = 0, mtval = 0;
    Counter mcycle, minstret;
};

} // namespace tweto::models::rv32
