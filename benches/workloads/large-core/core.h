#pragma once
#include "isa.h"
#include "memory_unit.h"

class Core : public sc_core::sc_module {
public:
    tlm_utils::tlm_quantumkeeper keeper;
    uint32_t r[16] = {}, pc = 0;
    uint64_t retired = 0;
    SC_HAS_PROCESS(Core);
    explicit Core(sc_core::sc_module_name name);
    // Takes effect at the next reset, which is after simulation has started.
    void attach(MemoryInterface& memory) { attached = &memory; }

private:
    void run();
    void reset();
    void step();
    template <Operation, Form> void execute(uint32_t instruction);

    MemoryInterface *attached = nullptr, *code = nullptr, *data = nullptr;
    uint32_t control[16] = {};
    sc_core::sc_time cycles[16];
    bool is_halted = false;
};
