// A well-tuned core, with direct pointers and a long quantum, so that nearly all of the time is in
// its interpreter. The firmware fills an array, sorts it by insertion, and folds it into a
// checksum.
#include "core.h"
#include <cstdio>
#include <cstdlib>
#include <tlm_utils/simple_target_socket.h>
#include <vector>
using namespace sc_core;

struct Ram : sc_module {
    tlm_utils::simple_target_socket<Ram> in{"in"};
    std::vector<uint8_t> bytes = std::vector<uint8_t>(1 << 16);
    uint16_t end = 0;

    explicit Ram(sc_module_name name) : sc_module(name) {
        in.register_get_direct_mem_ptr(this, &Ram::grant);
    }

    bool grant(tlm::tlm_generic_payload&, tlm::tlm_dmi& region) {
        region.set_dmi_ptr(bytes.data());
        region.set_end_address(bytes.size() - 1);
        region.allow_read_write();
        return true;
    }

    void set(uint16_t address, uint16_t word) {
        bytes[address] = word >> 8;
        bytes[address + 1] = word;
    }

    // Adds an instruction, and returns its address.
    uint16_t put(Operation operation, Mode mode = NONE, uint16_t operand = 0) {
        bytes[end] = operation * 8 + mode;
        set(end + 1, operand);
        return std::exchange(end, end + (mode == NONE ? 1 : 3));
    }
};

enum : uint16_t { ROUNDS = 0x400, SEED = 0x402, SUM = 0x404, HELD = 0x406, OUTER = 0x408 };
enum : uint16_t { ARRAY = 0x2000, BYTES = 400 };

void assemble(Ram& ram) {
    const uint16_t start = ram.put(JMP, DIRECT);
    const uint16_t random = ram.put(LDA, DIRECT, SEED);
    ram.put(MUL, IMMEDIATE, 25173);
    ram.put(ADD, IMMEDIATE, 13849);
    ram.put(STA, DIRECT, SEED);
    ram.put(RTS);

    const uint16_t round = ram.put(LDX, IMMEDIATE, 0);
    ram.set(start + 1, round);
    const uint16_t next_word = ram.put(JSR, DIRECT, random);
    ram.put(STA, DIRECT, HELD);
    ram.put(STX, DIRECT, OUTER);
    // The word before the array is zero, which ends every search.
    const uint16_t search = ram.put(LDA, DIRECT, HELD);
    ram.put(CMP, BY_X, ARRAY - 2);
    const uint16_t found = ram.put(BCC, DIRECT);
    ram.put(LDA, BY_X, ARRAY - 2);
    ram.put(STA, BY_X, ARRAY);
    ram.put(ADX, IMMEDIATE, -2);
    ram.put(JMP, DIRECT, search);
    ram.set(found + 1, ram.put(STA, BY_X, ARRAY));
    ram.put(LDX, DIRECT, OUTER);
    ram.put(ADX, IMMEDIATE, 2);
    ram.put(CPX, IMMEDIATE, BYTES);
    ram.put(BNE, DIRECT, next_word);

    ram.put(LDY, IMMEDIATE, BYTES);
    ram.put(LDA, DIRECT, SUM);
    const uint16_t fold = ram.put(ROL);
    ram.put(PSH);
    ram.put(ADC, BY_Y, ARRAY - 2);
    ram.put(LSR);
    ram.put(EOR, BY_STACK, 0);
    ram.put(STA, BY_STACK, 0);
    ram.put(PUL);
    ram.put(ADY, IMMEDIATE, -2);
    ram.put(BNE, DIRECT, fold);
    ram.put(STA, DIRECT, SUM);

    ram.put(LDA, DIRECT, ROUNDS);
    ram.put(SUB, IMMEDIATE, 1);
    ram.put(STA, DIRECT, ROUNDS);
    ram.put(BNE, DIRECT, round);
    ram.put(LDA, DIRECT, SUM);
    ram.put(HLT);
}

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    tlm::tlm_global_quantum::instance().set(sc_time(1, SC_MS));
    Core core("core");
    Ram ram("ram");
    core.bus.bind(ram.in);
    assemble(ram);
    ram.set(ROUNDS, std::min(1 + 2'000 * scale, 65535.0));
    sc_start();
    std::printf("checksum %04x after %llu cycles at %s\n", core.a,
                static_cast<unsigned long long>(core.cycles), sc_time_stamp().to_string().c_str());
    return 0;
}
