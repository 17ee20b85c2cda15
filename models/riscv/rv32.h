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
        uint32_t cause, pc, value;
    };

    void run();
    void sample_lines();
    void step();
    bool fetch(uint32_t& bits);
    void execute(const rv32::Instruction& instruction);
    // Returns the old value, unless the access is illegal.
    std::optional<uint32_t> access_csr(const rv32::Instruction& instruction);
    void sleep();
    void take_interrupt();
    void raise(uint32_t cause, uint32_t value);
    void print_trace(uint32_t bits) const;

    const Config config;
    const sc_core::sc_time cycle, tick;
    tlm_utils::tlm_quantumkeeper keeper;
    sc_core::sc_event lines_changed;
    std::array<uint32_t, 32> x{};
    uint32_t pc;
    uint64_t retired = 0;
    rv32::Csrs csrs;
    std::optional<Trap> last_trap;
    // Indexed by pc. An entry is used only if its bits were just fetched, so it is never stale.
    std::array<rv32::Instruction, 4096> decoded{};
};

} // namespace tweto::models
