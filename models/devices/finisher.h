// Lets firmware end the simulation, as the test device of QEMU's `virt` machine does.
//
//   0x0  FINISH  0x5555 exits with status 0, and (status << 16) | 0x3333 with that status
#pragma once
#include <tweto/peripheral.h>
#include <tweto/report.h>

namespace tweto::models {

class Finisher : public Peripheral {
public:
    explicit Finisher(sc_core::sc_module_name name);

private:
    enum Command { FAIL = 0x3333, PASS = 0x5555 };

    uint32_t read(uint64_t) override { return 0; }
    void write(uint64_t offset, uint32_t value) override;
    std::optional<uint32_t> read_for_debugger(uint64_t offset) override { return read(offset); }

    Warnings warnings;
};

} // namespace tweto::models
