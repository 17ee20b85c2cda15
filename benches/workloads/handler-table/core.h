// A 16-bit accumulator machine in the style of the old microprocessors. An instruction is one byte,
// and a big-endian word if its mode has an operand. The byte selects one of 256 handlers.
#pragma once
#include <array>
#include <cstdint>
#include <systemc>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <utility>

// clang-format off
enum Operation : uint8_t {
    LDA, LDX, LDY, STA, STX, STY, ADD, ADC, SUB, AND, ORA, EOR, CMP, CPX, MUL, ROL, LSR,
    ADX, ADY, PSH, PUL, JMP, JSR, RTS, BEQ, BNE, BCC, BCS, TAX, TXA, NOP, HLT,
};
// clang-format on
enum Mode : uint8_t { NONE, IMMEDIATE, DIRECT, BY_X, BY_Y, BY_STACK, INDIRECT, RELATIVE };

class Core : public sc_core::sc_module {
public:
    tlm_utils::simple_initiator_socket<Core> bus{"bus"};
    uint16_t a = 0, x = 0, y = 0, stack = 0xfff0, next = 0;
    uint64_t cycles = 0;

    SC_HAS_PROCESS(Core);
    explicit Core(sc_core::sc_module_name name);

private:
    using Handler = void (Core::*)();
    template <size_t... CODES>
    static constexpr std::array<Handler, 256> list(std::index_sequence<CODES...>);
    static const std::array<Handler, 256> HANDLERS;

    void run();
    template <Operation OPERATION, Mode MODE> void handle();
    template <Mode MODE> uint16_t effective_address();
    uint8_t* locate(uint16_t address);
    uint8_t read(uint16_t address);
    uint16_t read_word(uint16_t address);
    void write_word(uint16_t address, uint16_t word);
    uint16_t test(uint32_t result, bool sets_carry = false);
    void forget(sc_dt::uint64, sc_dt::uint64) { pages = {}; }

    bool is_zero = false, has_carry = false, is_halted = false;
    // A direct pointer for each 4 KiB, once it has been asked for.
    std::array<uint8_t*, 16> pages{};
    const sc_core::sc_time period{50, sc_core::SC_NS};
    tlm_utils::tlm_quantumkeeper keeper;
};
