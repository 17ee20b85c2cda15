// The RISC-V platform-level interrupt controller, with level-triggered sources numbered from 1.
//
//   0x000000 + 4 * source        PRIORITY   0 to 7; a source at 0 never interrupts
//   0x001000                     PENDING    A bit for each source; read only
//   0x002000 + 0x80 * context    ENABLE     A bit for each source
//   0x200000 + 0x1000 * context  THRESHOLD  Only higher priorities interrupt
//   0x200004 + 0x1000 * context  CLAIM      Reading claims a source, and writing it completes it
//
// A claim ignores the threshold, and a context can only complete a source that it has enabled.
#pragma once
#include <bitset>
#include <tweto/peripheral.h>
#include <vector>

namespace tweto::models {

class Plic : public Peripheral {
public:
    struct Config {
        uint32_t sources = 31;
        uint32_t contexts = 1;
        sc_core::sc_time latency{10, sc_core::SC_NS};
    };

    // Element 0 is source 1.
    sc_core::sc_vector<sc_core::sc_in<bool>> source;
    sc_core::sc_vector<sc_core::sc_out<bool>> context;

    Plic(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = Plic;
    using Sources = std::bitset<1024>;
    enum Register : uint64_t {
        PENDING = 0x1000,
        ENABLE = 0x2000,
        ENABLE_STRIDE = 0x80,
        THRESHOLD = 0x200000,
        CLAIM = 4,
        CONTEXT_STRIDE = 0x1000,
    };
    static constexpr uint32_t MAX_PRIORITY = 7;
    struct Context {
        Sources enabled;
        uint32_t threshold = 0;
    };

    uint32_t read(uint64_t offset) override;
    void write(uint64_t offset, uint32_t value) override;
    std::optional<uint32_t> read_for_debugger(uint64_t offset) override;
    Context* context_at(uint64_t offset, uint64_t first, uint64_t stride);
    bool is_claim(uint64_t offset);
    // The most urgent of the pending sources of `target` whose priority is above `to_beat`, or 0.
    uint32_t best_source(const Context& target, uint32_t to_beat) const;
    void drive_outputs();

    std::vector<uint32_t> priorities;
    std::vector<Context> contexts;
    Sources pending, claimed;
    sc_core::sc_event changed;
};

} // namespace tweto::models
