// What the tests of the models share. Each test is a program run of its own, chosen by name.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <tlm_utils/simple_initiator_socket.h>
#include <tweto/payload.h>
#include <tweto/report.h>
#include <vector>

using namespace sc_core;
using namespace tlm;
namespace tweto::models {}
using namespace tweto::models;

inline std::map<std::string, void (*)()> tests;
// Every warning and error so far, as "source: message".
inline std::vector<std::string> reports;

#define TEST(name)                                                                                 \
    static void test_##name();                                                                     \
    static const bool has_test_##name = (tests[#name] = test_##name);                              \
    static void test_##name()

#define CHECK(...)                                                                                 \
    ((__VA_ARGS__) ? void()                                                                        \
                   : (std::printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), std::exit(1)))

inline sc_time ns(double count) { return {count, SC_NS}; }

// An initiator that runs a script in a thread.
class Probe : public sc_module {
public:
    tlm_utils::simple_initiator_socket_optional<Probe> out{"out"};
    // What the latest transaction took, and the ranges that were invalidated.
    sc_time delay;
    std::vector<std::pair<uint64_t, uint64_t>> invalidated;

    explicit Probe(sc_module_name name = "probe") : sc_module(name) {
        out.register_invalidate_direct_mem_ptr(this, &Probe::invalidate);
        SC_THREAD(follow);
    }

    // Simulates until the script has ended.
    void run(std::function<void()> steps) {
        script = std::move(steps);
        sc_start();
        CHECK(is_done);
    }

    tlm_response_status send(tlm_generic_payload& payload) {
        delay = SC_ZERO_TIME;
        out->b_transport(payload, delay);
        return payload.get_response_status();
    }

    tlm_response_status access(tlm_command command, uint64_t address, uint64_t& data,
                               unsigned length) {
        tlm_generic_payload payload;
        tweto::prepare(payload, command, address, &data, length);
        return send(payload);
    }

    tlm_response_status attempt(tlm_command command, uint64_t address, unsigned length = 4) {
        uint64_t data = 0;
        return access(command, address, data, length);
    }

    void write(uint64_t address, uint64_t data, unsigned length = 4) {
        CHECK(access(TLM_WRITE_COMMAND, address, data, length) == TLM_OK_RESPONSE);
    }

    uint64_t read(uint64_t address, unsigned length = 4) {
        uint64_t data = 0;
        CHECK(access(TLM_READ_COMMAND, address, data, length) == TLM_OK_RESPONSE);
        return data;
    }

    unsigned debug(tlm_command command, uint64_t address, uint64_t& data, unsigned length) {
        tlm_generic_payload payload;
        tweto::prepare(payload, command, address, &data, length);
        return out->transport_dbg(payload);
    }

    bool request(tlm_command command, uint64_t address, tlm_dmi& dmi) {
        tlm_generic_payload payload;
        tweto::prepare(payload, command, address, nullptr, 0);
        dmi.init();
        return out->get_direct_mem_ptr(payload, dmi);
    }

private:
    using SC_CURRENT_USER_MODULE = Probe;

    void follow() {
        if (!script) return;
        script();
        is_done = true;
        sc_pause();
    }
    void invalidate(sc_dt::uint64 start, sc_dt::uint64 end) {
        invalidated.emplace_back(start, end);
    }

    std::function<void()> script;
    bool is_done = false;
};
