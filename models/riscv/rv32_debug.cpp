// What the core shows to gdb and to traces.
#include "rv32.h"
#include <utility>

namespace tweto::models {

namespace {

// Registers are numbered: x0 to x31, pc, and then the CSRs.
constexpr unsigned PC_NUMBER = 32, FIRST_CSR_NUMBER = 33;

} // namespace

Core::Layout Rv32::register_layout() const {
    Feature cpu{"org.gnu.gdb.riscv.cpu",
                {"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "fp", "s1", "a0",
                 "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                 "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6", "pc"}};
    Feature control{"org.gnu.gdb.riscv.csr", {}};
    for (const rv32::Csrs::Name& csr : rv32::Csrs::names()) control.registers.push_back(csr.name);
    return {"riscv:rv32", 32, {cpu, control}};
}

uint64_t Rv32::read_register(unsigned number) const {
    if (number < PC_NUMBER) return x[number];
    if (number == PC_NUMBER) return jump.value_or(pc);
    return *csrs.read(rv32::Csrs::names().at(number - FIRST_CSR_NUMBER).number, counts());
}

bool Rv32::write_register(unsigned number, uint64_t value) {
    if (number < PC_NUMBER) {
        x[number] = number == 0 ? 0 : value;
        return true;
    }
    // A new pc or a new mie may end a `wfi`.
    lines_changed.notify(sc_core::SC_ZERO_TIME);
    if (number == PC_NUMBER) {
        jump = value & ~1u;
        return true;
    }
    rv32::Counts now = counts();
    now.is_instruction = false;
    return csrs.write(rv32::Csrs::names().at(number - FIRST_CSR_NUMBER).number, value, now);
}

unsigned Rv32::transport_debug(tlm::tlm_generic_payload& payload) {
    return bus->transport_dbg(payload);
}

std::optional<Core::Fault> Rv32::open_fault() const {
    if (!is_fault_open) return std::nullopt;
    std::vector<uint64_t> registers(fault.x.begin(), fault.x.end());
    registers.push_back(fault.pc);
    while (registers.size() < FIRST_CSR_NUMBER + rv32::Csrs::names().size())
        registers.push_back(read_register(registers.size()));
    return Fault{describe(fault.trap, fault.pc), registers};
}

void Rv32::begin_observed_instruction() {
    do {
        if (jump) pc = *std::exchange(jump, std::nullopt);
        // A breakpoint is reached when its instruction is next, not when an interrupt comes first.
        if (csrs.is_interrupt_due() && !observation.is_held) return;
        meet_debugger([&] { return before_instruction(pc); });
    } while (jump);
}

void Rv32::trace_trap(Trap trap) const { trace_note(describe(trap, pc)); }

void Rv32::trace_fetched(uint32_t bits) const {
    unsigned length = rv32::is_compressed(bits) ? 2 : 4;
    trace_instruction(pc, bits, length);
    if (config.trace)
        std::fprintf(stderr, "%s %s %08x %0*x\n", name(), local_time().to_string().c_str(), pc,
                     2 * length, bits);
}

} // namespace tweto::models
