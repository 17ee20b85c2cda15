// Explains the guest's exceptions to the user.
#include "rv32.h"
#include <tweto/report.h>

namespace tweto::models {

std::string Rv32::describe(Trap trap, uint32_t pc) {
    auto [cause, value] = trap;
    switch (cause) {
    case rv32::MISALIGNED_FETCH:
        return format("misaligned jump to 0x%08x at pc 0x%08x", value, pc);
    case rv32::MISALIGNED_LOAD:
    case rv32::MISALIGNED_STORE:
        return format("misaligned atomic access to 0x%08x at pc 0x%08x", value, pc);
    case rv32::FETCH_FAULT:
        return format("cannot fetch from 0x%08x", value);
    case rv32::ILLEGAL_INSTRUCTION:
        return format("illegal instruction 0x%08x at pc 0x%08x", value, pc);
    case rv32::LOAD_FAULT:
        return format("failed load from 0x%08x at pc 0x%08x", value, pc);
    case rv32::STORE_FAULT:
        return format("failed store to 0x%08x at pc 0x%08x", value, pc);
    case rv32::BREAKPOINT:
        return format("ebreak at pc 0x%08x", pc);
    case rv32::ENVIRONMENT_CALL:
        return format("ecall at pc 0x%08x", pc);
    default:
        return format("interrupt %u at pc 0x%08x", cause & ~rv32::INTERRUPT, pc);
    }
}

std::optional<bool> Rv32::is_semihosting_call() {
    // slli zero, zero, 31; ebreak; srai zero, zero, 7
    static constexpr std::array<uint32_t, 3> MARK = {0x01f01013, 0x00100073, 0x40705013};
    std::array<uint32_t, 3> found{};
    if (access_for_debugger(tlm::TLM_READ_COMMAND, pc, &found, 1) == 0) return std::nullopt;
    access_for_debugger(tlm::TLM_READ_COMMAND, pc - 4, &found, sizeof found);
    return found == MARK;
}

std::string Rv32::advise(Trap trap) {
    if (trap.cause == rv32::ILLEGAL_INSTRUCTION) return isa.advise(trap.value, name());
    if (trap.cause != rv32::BREAKPOINT) return "";
    std::optional<bool> is_call = is_semihosting_call();
    if (semihosting && !is_call) return "semihosting needs a memory with debug transport";
    if (is_call != true) return "";
    return std::string("this is a semihosting call: set `semihosting: true`, or add --set ") +
           name() + ".semihosting=true";
}

// The handler may hang or hide the cause, so advice comes at once.
void Rv32::record_fault(Trap trap) {
    fault = {trap, pc, x, advise(trap)};
    is_fault_open = true;
    if (!fault.advice.empty() && advice_given.insert(fault.advice).second)
        SC_REPORT_WARNING(name(), (describe(trap, pc) + "; " + fault.advice).c_str());
}

void Rv32::give_up(Trap trap) {
    std::string text = describe(trap, pc), advice = advise(trap);
    if (last_trap) {
        text = describe(last_trap, last_trap_pc) +
               ", and the trap handler that mtvec names does not work: " + text;
        if (advice.empty() && is_fault_open) advice = fault.advice;
        // No instruction has run since that trap, so this is the state in which to look for the
        // bug.
        pc = last_trap_pc;
    }
    is_fault_open = false;
    text += " at " + keeper.get_current_time().to_string() + (advice.empty() ? "" : "; " + advice);
    SC_REPORT_ERROR(name(), text.c_str());
}

} // namespace tweto::models
