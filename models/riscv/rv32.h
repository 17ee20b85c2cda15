// An RV32I core with Zicsr, Zifencei and any of M, A and C, in machine mode. An instruction takes
// one cycle and the latency of its accesses, and the core runs ahead of the kernel by up to a
// quantum.
//
//   mstatus, mie, mtvec, mscratch, mepc, mcause, mtval   Read and write
//   mcycle, minstret and their upper halves, mcountinhibit
//   misa, mip, mstatush                                  Writes are ignored
//   mhartid, cycle, time, instret                        Read only
//   PMP, triggers, performance monitors, vendor, version Zero
//
// The loop exists twice. The plain one is RV32IMC and nothing else. The extended one adds the other
// values of `isa`, semihosting, traces and the debugger, so that those cost nothing when they are
// off.
#pragma once
#include "bus_port.h"
#include "exclusive.h"
#include "rv32_csrs.h"
#include "rv32_decoder.h"
#include "rv32_isa.h"
#include "semihosting.h"
#include <array>
#include <memory>
#include <set>
#include <systemc>
#include <tweto/core.h>
#include <tweto/frequency.h>
#include <tweto/machine_time.h>

namespace tweto::models {

class Rv32 : public sc_core::sc_module, public Core {
public:
    struct Config {
        Frequency clock{100e6};
        uint32_t reset = 0;
        uint32_t hart = 0;
        bool dmi = true;
        Frequency timebase{10e6};
        bool trace = false;
        std::string isa = "rv32imc";
        bool semihosting = false;
        std::string semihosting_dir{};
    };

    BusPort bus;
    sc_core::sc_in<bool> software{"software"}, timer{"timer"}, external{"external"};

    Rv32(sc_core::sc_module_name name, const Config& config);

    // rv32_debug.cpp
    Layout register_layout() const override;
    uint64_t read_register(unsigned number) const override;
    bool write_register(unsigned number, uint64_t value) override;
    unsigned transport_debug(tlm::tlm_generic_payload& payload) override;
    sc_core::sc_time local_time() const override { return keeper.get_current_time(); }
    std::optional<Fault> open_fault() const override;

private:
    using SC_CURRENT_USER_MODULE = Rv32;
    using Registers = std::array<uint32_t, 32>;
    struct Trap {
        // The only trap with the cause 0 is a jump to an odd halfword, whose address is its value.
        uint32_t cause = 0, value = 0;
        explicit operator bool() const { return cause != 0 || value != 0; }
    };

    void end_of_elaboration() override;
    void sample_lines();
    void run();
    void run_extended();
    template <bool IS_EXTENDED> Trap step();
    // For an instruction that is neither a load nor a store.
    Trap execute(const rv32::Instruction& instruction);
    Trap execute_extended(const rv32::Instruction& instruction);
    Trap retire(unsigned rd, uint32_t result, uint32_t next);
    rv32::Counts counts() const;
    // Returns the old value, unless the access is illegal. Inlined, it would make `execute` save
    // more registers for every instruction.
    [[gnu::noinline]] std::optional<uint32_t> access_csr(const rv32::Instruction& instruction);
    void sleep();
    Trap confirm_interrupt();
    void take(Trap trap);
    [[gnu::cold, gnu::noinline]] Trap call_host();

    // rv32_atomics.cpp
    Trap execute_atomic(const rv32::Instruction& instruction);
    // Each returns what goes into rd, unless an access failed.
    std::optional<uint32_t> load_reserved(uint32_t address);
    std::optional<uint32_t> store_conditional(uint32_t address, uint32_t value);
    std::optional<uint32_t> modify(rv32::Atomic kind, uint32_t address, uint32_t operand);

    // rv32_debug.cpp
    // Makes a call that may hold the core while the kernel's time moves on.
    template <class Call> void meet_debugger(Call call) {
        sc_core::sc_time own = keeper.get_current_time();
        if (call()) keeper.set(std::max(own, sc_core::sc_time_stamp()) - sc_core::sc_time_stamp());
    }
    void begin_observed_instruction();
    [[gnu::cold, gnu::noinline]] void trace_fetched(uint32_t bits) const;
    [[gnu::cold, gnu::noinline]] void trace_trap(Trap trap) const;

    // rv32_faults.cpp
    static std::string describe(Trap trap, uint32_t pc);
    // Whether the `ebreak` at pc is one, if debug transport can tell.
    [[gnu::cold, gnu::noinline]] std::optional<bool> is_semihosting_call();
    std::string advise(Trap trap);
    [[gnu::cold, gnu::noinline]] void record_fault(Trap trap);
    [[gnu::cold, gnu::noinline]] void give_up(Trap trap);

    const Config config;
    const sc_core::sc_time cycle, tick;
    const rv32::Isa isa;
    tlm_utils::tlm_quantumkeeper keeper;
    sc_core::sc_event lines_changed;
    Registers x{};
    uint32_t pc;
    uint64_t retired = 0;
    rv32::Csrs csrs;
    Trap last_trap;
    uint32_t last_trap_pc = 0;
    // Indexed by pc. An entry is used only if its bits were just fetched, so it is never stale.
    std::array<rv32::Instruction, 4096> decoded{};

    const MachineTime* machine_time = nullptr;
    Exclusive exclusive;
    std::unique_ptr<Semihosting> semihosting;
    // A pc that the debugger has set. It waits here, since the core may be within an instruction.
    std::optional<uint32_t> jump;
    // The latest exception but `ecall`, until the next `mret`.
    struct Exception {
        Trap trap;
        uint32_t pc;
        Registers x;
        std::string advice;
    } fault{};
    bool is_fault_open = false;
    std::set<std::string> advice_given;
};

} // namespace tweto::models
