#include "rv32.h"
#include <tweto/model.h>
#include <utility>

namespace tweto::models {
using namespace sc_core;
using rv32::Op;

namespace {

int64_t widen(uint32_t value) { return int32_t(value); }

rv32::Isa isa_named(const std::string& name, const char* core) {
    std::optional<rv32::Isa> isa = rv32::Isa::parse(name);
    if (!isa) SC_REPORT_ERROR(core, ("`isa` is " + name + ", and not rv32i[m][a][c]").c_str());
    return isa.value_or(rv32::Isa());
}

} // namespace

Rv32::Rv32(sc_module_name name, const Config& config)
    : sc_module(name), Core(this), bus("bus", keeper, config.dmi), config(config),
      cycle(config.clock.period()), tick(config.timebase.period()),
      isa(isa_named(config.isa, this->name())), pc(config.reset), csrs(config.hart, isa),
      exclusive(keeper, isa.has('a')) {
    if (config.semihosting)
        semihosting = std::make_unique<Semihosting>(*this, *this, config.semihosting_dir);
    if (config.isa == Config().isa && !semihosting && !config.trace && !is_observed()) {
        SC_THREAD(run);
    } else {
        SC_THREAD(run_extended);
    }
    SC_METHOD(sample_lines);
    sensitive << software << timer << external;
}

void Rv32::end_of_elaboration() { machine_time = MachineTime::find({&timer, &software}); }

void Rv32::sample_lines() {
    csrs.set_lines(software << rv32::SOFTWARE | timer << rv32::TIMER | external << rv32::EXTERNAL);
    lines_changed.notify();
}

void Rv32::run() {
    keeper.reset();
    while (true) {
        keeper.inc(cycle);
        if (Trap trap = csrs.is_interrupt_due() ? confirm_interrupt() : step<false>()) take(trap);
        if (keeper.need_sync()) keeper.sync();
    }
}

void Rv32::run_extended() {
    keeper.reset();
    while (true) {
        keeper.inc(cycle);
        if (is_observed()) begin_observed_instruction();
        bool is_interrupted = csrs.is_interrupt_due();
        Trap trap = is_interrupted ? confirm_interrupt() : step<true>();
        if (trap) {
            if (observation.is_traced) trace_trap(trap);
            exclusive.reservation.reset();
            take(trap);
        }
        if (observation.is_stepping && (trap || !is_interrupted))
            meet_debugger([&] { return after_instruction(); });
        if (keeper.need_sync()) keeper.sync();
    }
}

template <bool IS_EXTENDED> Rv32::Trap Rv32::step() {
    // The bus is read in aligned words, so an instruction that straddles two takes two accesses.
    uint32_t word = 0;
    if (!bus.access(tlm::TLM_READ_COMMAND, pc & ~3u, word, 4)) return {rv32::FETCH_FAULT, pc};
    uint32_t bits = pc & 2 ? word >> 16 : word;
    if (rv32::is_compressed(bits)) {
        bits &= 0xffff;
    } else if (pc & 2) {
        if (!bus.access(tlm::TLM_READ_COMMAND, pc + 2, word, 4)) return {rv32::FETCH_FAULT, pc + 2};
        bits |= word << 16;
    }
    if (IS_EXTENDED && (config.trace || observation.is_traced)) trace_fetched(bits);

    rv32::Instruction& instruction = decoded[pc / 2 % decoded.size()];
    if (instruction.bits != bits) instruction = IS_EXTENDED ? isa.decode(bits) : rv32::decode(bits);
    if (instruction.width == 0)
        return IS_EXTENDED ? execute_extended(instruction) : execute(instruction);

    bool is_store = instruction.op == Op::store;
    uint32_t address = x[instruction.rs1] + instruction.immediate, data = x[instruction.rs2];
    auto command = is_store ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND;
    if (IS_EXTENDED && is_observed())
        meet_debugger(
            [&] { return before_access(address, instruction.width, is_store ? WRITE : READ); });
    if (IS_EXTENDED && is_store) exclusive.claim(address, instruction.width, false);
    bool is_done = bus.access(command, address, data, instruction.width);
    if (IS_EXTENDED && is_store) exclusive.release(is_done);
    if (!is_done) return {is_store ? rv32::STORE_FAULT : rv32::LOAD_FAULT, address};
    unsigned unused = instruction.op == Op::load_signed ? 32 - 8 * instruction.width : 0;
    return retire(instruction.rd, widen(data << unused) >> unused, pc + instruction.length());
}

Rv32::Trap Rv32::retire(unsigned rd, uint32_t result, uint32_t next) {
    x[rd] = result;
    x[0] = 0;
    pc = next;
    ++retired;
    return {};
}

Rv32::Trap Rv32::execute(const rv32::Instruction& instruction) {
    const uint32_t a = x[instruction.rs1], b = x[instruction.rs2], imm = instruction.immediate;
    uint32_t next = pc + instruction.length(), result = 0;
    // clang-format off
    switch (instruction.op) {
    case Op::lui:    result = imm; break;
    case Op::auipc:  result = pc + imm; break;
    case Op::jal:    result = next; next = pc + imm; break;
    case Op::jalr:   result = next; next = (a + imm) & ~1u; break;
    case Op::beq:    if (a == b) next = pc + imm; break;
    case Op::bne:    if (a != b) next = pc + imm; break;
    case Op::blt:    if (widen(a) < widen(b)) next = pc + imm; break;
    case Op::bge:    if (widen(a) >= widen(b)) next = pc + imm; break;
    case Op::bltu:   if (a < b) next = pc + imm; break;
    case Op::bgeu:   if (a >= b) next = pc + imm; break;
    case Op::addi:   result = a + imm; break;
    case Op::slti:   result = widen(a) < widen(imm); break;
    case Op::sltiu:  result = a < imm; break;
    case Op::xori:   result = a ^ imm; break;
    case Op::ori:    result = a | imm; break;
    case Op::andi:   result = a & imm; break;
    case Op::slli:   result = a << imm % 32; break;
    case Op::srli:   result = a >> imm % 32; break;
    case Op::srai:   result = widen(a) >> imm % 32; break;
    case Op::add:    result = a + b; break;
    case Op::sub:    result = a - b; break;
    case Op::sll:    result = a << b % 32; break;
    case Op::slt:    result = widen(a) < widen(b); break;
    case Op::sltu:   result = a < b; break;
    case Op::xor_:   result = a ^ b; break;
    case Op::srl:    result = a >> b % 32; break;
    case Op::sra:    result = widen(a) >> b % 32; break;
    case Op::or_:    result = a | b; break;
    case Op::and_:   result = a & b; break;
    case Op::mul:    result = a * b; break;
    case Op::mulh:   result = widen(a) * widen(b) >> 32; break;
    case Op::mulhsu: result = widen(a) * int64_t(b) >> 32; break;
    case Op::mulhu:  result = uint64_t(a) * b >> 32; break;
    case Op::div:    result = b ? widen(a) / widen(b) : -1; break;
    case Op::divu:   result = b ? a / b : ~0u; break;
    case Op::rem:    result = b ? widen(a) % widen(b) : a; break;
    case Op::remu:   result = b ? a % b : a; break;
    case Op::fence:  break;
    case Op::mret:   next = csrs.leave_trap(); is_fault_open = false; break;
    case Op::wfi:    sleep(); break;
    case Op::ecall:  return {rv32::ENVIRONMENT_CALL, 0};
    case Op::ebreak: return {rv32::BREAKPOINT, pc};
    // clang-format on
    case Op::csr:
        if (std::optional<uint32_t> old = access_csr(instruction)) {
            result = *old;
            break;
        }
        [[fallthrough]];
    default:
        return {rv32::ILLEGAL_INSTRUCTION, instruction.bits};
    }
    return retire(instruction.rd, result, next);
}

Rv32::Trap Rv32::execute_extended(const rv32::Instruction& instruction) {
    if (instruction.op >= Op::ebreak) {
        if (instruction.op == Op::atomic) return execute_atomic(instruction);
        if (instruction.op == Op::mret) exclusive.reservation.reset();
        if (instruction.op == Op::ebreak && semihosting && is_semihosting_call() == true)
            return call_host();
    }
    uint32_t from = pc, overwritten = x[instruction.rd];
    Trap trap = execute(instruction);
    if (isa.has('c') || trap || !(pc & 2)) return trap;
    // The jump itself traps, and so has no effect.
    x[instruction.rd] = overwritten;
    --retired;
    return {rv32::MISALIGNED_FETCH, std::exchange(pc, from)};
}

rv32::Counts Rv32::counts() const {
    uint64_t now = keeper.get_current_time().value();
    uint64_t ticks = now / tick.value() + (machine_time ? machine_time->offset(tick) : 0);
    return {now / cycle.value(), retired, ticks};
}

std::optional<uint32_t> Rv32::access_csr(const rv32::Instruction& instruction) {
    enum Kind { SWAP = 1, SET, CLEAR, IMMEDIATE };
    unsigned number = instruction.immediate, funct3 = instruction.bits >> 12 & 7, kind = funct3 & 3;
    // The lines are only current once the rest of the platform has caught up.
    if (number == rv32::Csrs::MIP) keeper.sync();
    rv32::Counts counts = this->counts();
    std::optional<uint32_t> old = csrs.read(number, counts);
    if (!old || (kind != SWAP && instruction.rs1 == 0)) return old;
    uint32_t operand = funct3 & IMMEDIATE ? instruction.rs1 : x[instruction.rs1];
    uint32_t value = kind == SWAP ? operand : kind == SET ? *old | operand : *old & ~operand;
    return csrs.write(number, value, counts) ? old : std::nullopt;
}

void Rv32::sleep() {
    keeper.sync();
    while (!csrs.is_interrupt_pending() && !jump) wait(lines_changed);
    keeper.reset();
}

// A device may have withdrawn its request without the signal having had a chance to follow.
Rv32::Trap Rv32::confirm_interrupt() {
    keeper.sync();
    return csrs.is_interrupt_due() ? Trap{csrs.pending_cause(), 0} : Trap{};
}

void Rv32::take(Trap trap) {
    if (!(trap.cause & rv32::INTERRUPT)) {
        // An exception on the handler's first instruction would repeat for ever.
        if (pc == csrs.exception_handler())
            give_up(trap);
        else if (trap.cause != rv32::ENVIRONMENT_CALL)
            record_fault(trap);
    }
    last_trap = trap;
    last_trap_pc = pc;
    pc = csrs.enter_trap(trap.cause, pc, trap.value);
}

Rv32::Trap Rv32::call_host() {
    constexpr unsigned A0 = 10, A1 = 11;
    keeper.sync();
    uint32_t result = semihosting->call(x[A0], x[A1]);
    // If the call has ended the run, the core gets no further than this.
    keeper.sync();
    return retire(A0, result, pc + 4);
}

TWETO_MODEL(rv32, Rv32) {
    using Config = Rv32::Config;
    model.summary("A 32-bit RISC-V core with machine-mode traps and interrupts");
    model.parameter("clock", &Config::clock, "One instruction for each cycle");
    model.parameter("reset", &Config::reset, "The first pc, if not its image's entry").address();
    model.parameter("hart", &Config::hart, "The value of mhartid");
    model.parameter("dmi", &Config::dmi, "Whether it asks for direct pointers");
    model.parameter("timebase", &Config::timebase, "The rate of the time CSR");
    model.parameter("trace", &Config::trace, "Prints the time, pc and bits of each instruction");
    model.parameter("isa", &Config::isa, "rv32i with any of m, a and c");
    model.parameter("semihosting", &Config::semihosting, "Whether the guest can call the host");
    model.parameter("semihosting_dir", &Config::semihosting_dir, "The folder of the guest's files")
        .folder();
    model.initiator("bus", &Rv32::bus, "Instructions and data");
    model.input("software", &Rv32::software, "mip.MSIP");
    model.input("timer", &Rv32::timer, "mip.MTIP");
    model.input("external", &Rv32::external, "mip.MEIP");
    model.processor("riscv32", "reset");
}

} // namespace tweto::models
