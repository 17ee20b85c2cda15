// Translates a core's addresses through a table of pages, and turns its accesses into transactions.
#pragma once
#include <cstdint>
#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <unordered_map>

struct Fault {
    uint32_t address;
};

// Each access may throw a `Fault`.
struct MemoryInterface {
    virtual ~MemoryInterface() = default;
    virtual uint32_t load(uint32_t address, unsigned size) = 0;
    virtual void store(uint32_t address, unsigned size, uint32_t value) = 0;
};

class MemoryUnit : public sc_core::sc_module, public MemoryInterface {
public:
    static constexpr uint32_t PAGE = 0x1000;
    tlm_utils::simple_initiator_socket<MemoryUnit> out{"out"};
    // From a virtual page's number to its physical address.
    std::unordered_map<uint32_t, uint32_t> pages;

    MemoryUnit(sc_core::sc_module_name name, tlm_utils::tlm_quantumkeeper& keeper);
    uint32_t load(uint32_t address, unsigned size) override;
    void store(uint32_t address, unsigned size, uint32_t value) override;

private:
    struct Translation {
        uint32_t page = ~0u, base = 0;
    };
    uint32_t translate(uint32_t address);
    void access(tlm::tlm_command command, uint32_t address, unsigned size, uint32_t& value);

    tlm_utils::tlm_quantumkeeper& keeper;
    Translation recent[16];
};
