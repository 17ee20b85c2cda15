#include "bench.h"
#include <fabric/traffic.h>
#include <set>
#include <tlm_utils/simple_target_socket.h>

struct Recorder : sc_module {
    tlm_utils::simple_target_socket<Recorder> in{"in"};
    std::set<uint64_t> addresses;
    unsigned reads = 0, writes = 0;

    explicit Recorder(sc_module_name name) : sc_module(name) {
        in.register_b_transport(this, &Recorder::transport);
    }

    void transport(tlm_generic_payload& payload, sc_time&) {
        CHECK(payload.get_data_length() == 8);
        addresses.insert(payload.get_address());
        ++(payload.is_write() ? writes : reads);
        payload.set_response_status(TLM_OK_RESPONSE);
    }
};

TEST(traffic) {
    Traffic traffic("traffic", {0x100, 0x1c, 1000, 8, 25, 1, ns(3)});
    Recorder recorder("recorder");
    traffic.bus.bind(recorder.in);
    sc_start();
    CHECK(recorder.addresses == std::set<uint64_t>{0x100, 0x108, 0x110});
    CHECK(recorder.reads + recorder.writes == 1000 && sc_time_stamp() == ns(3000));
    CHECK(recorder.writes > 200 && recorder.writes < 300);
}
