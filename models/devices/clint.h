// The RISC-V core-local interruptor: a timer and a software interrupt for each hart.
//
//   0x0000 + 4 * hart  MSIP      Bit 0 drives `software`
//   0x4000 + 8 * hart  MTIMECMP  64 bits; `timer` is high while MTIME is at least this
//   0xbff8             MTIME     64 bits; counts at the rate of `clock`
#pragma once
#include <tweto/frequency.h>
#include <tweto/machine_time.h>
#include <tweto/peripheral.h>
#include <vector>

namespace tweto::models {

class Clint : public Peripheral {
public:
    struct Config {
        uint32_t harts = 1;
        Frequency clock{10e6};
        sc_core::sc_time latency{10, sc_core::SC_NS};
    };

    sc_core::sc_vector<sc_core::sc_out<bool>> software, timer;

    Clint(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = Clint;
    enum Register : uint64_t { MTIMECMP = 0x4000, MTIME = 0xbff8 };

    uint32_t read(uint64_t offset) override;
    void write(uint64_t offset, uint32_t value) override;
    std::optional<uint32_t> read_for_debugger(uint64_t offset) override { return read(offset); }
    uint64_t ticks() const { return sc_core::sc_time_stamp().value() / tick.value(); }
    uint64_t mtime() const { return ticks() + mtime_at_reset; }
    void drive_outputs();

    const sc_core::sc_time tick;
    uint64_t mtime_at_reset = 0;
    MachineTime shared_time{*this};
    std::vector<bool> msip;
    std::vector<uint64_t> mtimecmp;
    sc_core::sc_event changed;
};

} // namespace tweto::models
