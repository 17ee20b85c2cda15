// Copies memory in bursts, from the lowest address up, while the cores go on.
//
//   0x00  SOURCE       These three advance as it copies, and ignore writes until it stops
//   0x04  DESTINATION
//   0x08  LENGTH       The bytes that are left
//   0x0c  CONTROL      0 start (reads as 0), 1 interrupt when done
//   0x10  STATUS       0 busy, 1 done, 2 stopped at a failed access; writing 1 clears bit 1 or 2
#pragma once
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <tweto/frequency.h>
#include <tweto/peripheral.h>
#include <vector>

namespace tweto::models {

class Dma : public Peripheral {
public:
    struct Config {
        Frequency clock{100e6};
        uint32_t burst = 64;
        sc_core::sc_time latency{10, sc_core::SC_NS};
    };

    tlm_utils::simple_initiator_socket<Dma> bus{"bus"};
    sc_core::sc_out<bool> irq{"irq"};

    Dma(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = Dma;
    enum Register { SOURCE = 0x0, DESTINATION = 0x4, LENGTH = 0x8, CONTROL = 0xc, STATUS = 0x10 };
    enum Control { START = 1, INTERRUPT = 2 };
    enum Status { BUSY = 1, DONE = 2, FAILED = 4 };

    uint32_t read(uint64_t offset) override;
    void write(uint64_t offset, uint32_t value) override;
    std::optional<uint32_t> read_for_debugger(uint64_t offset) override { return read(offset); }
    void run();
    bool copy();
    bool access(tlm::tlm_command command, uint32_t address, unsigned count);
    void drive_irq();

    const sc_core::sc_time cycle;
    std::vector<unsigned char> buffer;
    uint32_t source = 0, destination = 0, length = 0, control = 0, status = 0;
    tlm_utils::tlm_quantumkeeper keeper;
    sc_core::sc_event changed;
};

} // namespace tweto::models
