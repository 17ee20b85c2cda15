// Reads and writes at seeded random addresses, then prints a checksum of what it read.
#pragma once
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

namespace tweto::models {

class Traffic : public sc_core::sc_module {
public:
    struct Config {
        uint64_t base = 0;
        uint64_t size = 0;
        uint64_t transactions = 1000;
        uint32_t length = 4;
        uint32_t writes = 50;
        uint64_t seed = 1;
        sc_core::sc_time interval{10, sc_core::SC_NS};
    };

    tlm_utils::simple_initiator_socket<Traffic> bus{"bus"};

    Traffic(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = Traffic;

    void run();
    void access(tlm::tlm_command command, uint64_t address, unsigned char* data);

    const Config config;
    tlm_utils::tlm_quantumkeeper keeper;
};

} // namespace tweto::models
