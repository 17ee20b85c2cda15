#include "traffic.h"
#include <tweto/model.h>
#include <tweto/payload.h>
#include <vector>

namespace tweto::models {
using namespace sc_core;

Traffic::Traffic(sc_module_name name, const Config& config) : sc_module(name), config(config) {
    if (config.length > config.size) SC_REPORT_ERROR(this->name(), "`length` is more than `size`");
    SC_THREAD(run);
}

void Traffic::run() {
    // Knuth's 64-bit linear congruential generator. Its low bits are poor.
    auto random = [state = config.seed]() mutable {
        state = state * 6364136223846793005u + 1442695040888963407u;
        return state >> 24;
    };
    std::vector<unsigned char> data(config.length);
    unsigned long long writes = 0;
    uint32_t checksum = 0;
    keeper.reset();
    for (uint64_t done = 0; done < config.transactions; ++done) {
        uint64_t address = config.base + random() % (config.size / config.length) * config.length;
        bool is_write = random() % 100 < config.writes;
        if (is_write)
            for (unsigned char& byte : data) byte = random();
        access(is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, address, data.data());
        if (!is_write)
            for (unsigned char byte : data) checksum = checksum * 31 + byte;
        writes += is_write;
    }
    keeper.sync();
    std::printf("%s: %llu reads and %llu writes, checksum %08x, at %s\n", name(),
                config.transactions - writes, writes, checksum,
                sc_time_stamp().to_string().c_str());
}

void Traffic::access(tlm::tlm_command command, uint64_t address, unsigned char* data) {
    tlm::tlm_generic_payload payload;
    prepare(payload, command, address, data, config.length);
    sc_time delay = keeper.get_local_time();
    bus->b_transport(payload, delay);
    if (payload.is_response_error())
        report_failed_access(payload.get_response_status(), payload.is_write(), address,
                             config.length, delay);
    keeper.set(delay + config.interval);
    if (keeper.need_sync()) keeper.sync();
}

TWETO_MODEL(traffic, Traffic) {
    using Config = Traffic::Config;
    model.summary("Makes seeded random reads and writes, and prints a checksum");
    model.parameter("base", &Config::base, "The lowest address").address();
    model.parameter("size", &Config::size, "The bytes that it covers")
        .size()
        .required()
        .at_least(1);
    model.parameter("transactions", &Config::transactions, "How many it makes");
    model.parameter("length", &Config::length, "The bytes in each")
        .size()
        .at_least(1)
        .at_most(1 << 16);
    model.parameter("writes", &Config::writes, "The percentage that write").at_most(100);
    model.parameter("seed", &Config::seed, "Chooses the addresses and the data");
    model.parameter("interval", &Config::interval, "The pause after each");
    model.initiator("bus", &Traffic::bus);
}

} // namespace tweto::models
