// An RV32IMC core with Zicsr and Zifencei, in machine mode. An instruction takes one cycle and the
// latency of its accesses, and the core runs ahead of the kernel by up to a quantum.
//
//   mstatus, mie, mtvec, mscratch, mepc, mcause, mtval   Read and write
//   mcycle, minstret and their upper halves, mcountinhibit
//   misa, mip, mstatush                                  Writes are ignored
//   mhartid, cycle, time, instret                        Read only
//   PMP, performance monitors, vendor and version        Zero
#pragma once
#include "bus_port.h"
#include "rv32_csrs.h"
#include "rv32_decoder.h"
#include <array>
#include <systemc>
#include <tweto/frequency.h>

namespace tweto::models {

class Rv32 : public sc_core::sc_module {
public:
    struct Config {
        Frequency clock{100e6};
        uint32_t reset = 0;
        uint32_t hart = 0;
        bool dmi = true;
        Frequency timebase{10e6};
        bool trace = false;
    };

    BusPort bus;
    sc_core::sc_in<bool> software{"software"}, timer{"timer"}, external{"external"};

    Rv32(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = Rv32;
    struct Trap {
        // No trap has the cause 0, since a jump cannot be misaligned.
        uint32_t cause = 0, value = 0;
        explicit operator bool() const { return cause != 0; }
    };

    void run();
    void sample_lines();
    Trap step();
    // For an instruction that is neither a load nor a store.
    Trap execute(const rv32::Instruction& instruction);
    Trap retire(unsigned rd, uint32_t result, uint32_t next);
    // Returns the old value, unless the access is illegal.
    std::optional<uint32_t> access_csr(const rv32::Instruction& instruction);
    void sleep();
    Trap confirm_interrupt();
    void take(Trap trap);
    void print_trace(uint32_t bits) const;

    const Config config;
    const sc_core::sc_time cycle, tick;
    tlm_utils::tlm_quantumkeeper keeper;
    sc_core::sc_event lines_changed;
    std::array<uint32_t, 32> x{};
    uint32_t pc;
    uint64_t retired = 0;
    rv32::Csrs csrs;
    Trap last_trap;
    uint32_t last_trap_pc = 0;
    // Indexed by pc. An entry is used only if its bits were just fetched, so it is never stale.
    std::array<rv32::Instruction, 4096> decoded{};
};

} // namespace tweto::models
