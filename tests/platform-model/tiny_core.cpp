// A user's own core, with the least that gdb and traces need. It knows `addi` and `sw` of RISC-V,
// and ends the run at anything else, with a0 as the status.
#include <iostream>
#include <tweto/core.h>
#include <tweto/model.h>
#include <tweto/word.h>

struct TinyCore : sc_core::sc_module, tweto::Core {
    struct Config {
        uint32_t start = 0;
    };
    using SC_CURRENT_USER_MODULE = TinyCore;
    enum { A0 = 10, PC = 32 };

    tweto::WordInitiator bus{"bus"};
    uint32_t registers[PC + 1] = {};

    TinyCore(sc_core::sc_module_name name, const Config& config) : sc_module(name), Core(this) {
        registers[PC] = config.start;
        SC_THREAD(run);
    }

    Layout register_layout() const override {
        Feature cpu{"org.gnu.gdb.riscv.cpu", {}};
        for (int number = 0; number < PC; ++number)
            cpu.registers.push_back("x" + std::to_string(number));
        cpu.registers.push_back("pc");
        return {"riscv:rv32", 32, {cpu}};
    }
    uint64_t read_register(unsigned number) const override { return registers[number]; }
    bool write_register(unsigned number, uint64_t value) override {
        registers[number] = value;
        return true;
    }
    unsigned transport_debug(tlm::tlm_generic_payload& payload) override {
        return bus->transport_dbg(payload);
    }

    void run() {
        for (uint32_t& pc = registers[PC];; bus.sync()) {
            before_instruction(pc);
            uint32_t bits = bus.read(pc), base = registers[bits >> 15 & 31];
            trace_instruction(pc, bits, 4);
            if ((bits & 0x707f) == 0x13) {
                registers[bits >> 7 & 31] = base + (bits >> 20);
            } else if ((bits & 0x707f) == 0x2023) {
                before_access(base, 4, WRITE);
                bus.write(base, registers[bits >> 20 & 31]);
            } else {
                std::cout << "a0 is " << registers[A0] << std::endl;
                return tweto::finish(registers[A0]);
            }
            pc += 4;
            after_instruction();
        }
    }
};

TWETO_MODEL(tiny_core, TinyCore) {
    model.parameter("start", &TinyCore::Config::start).address();
    model.initiator("bus", &TinyCore::bus);
    model.processor("riscv32", "start");
}
