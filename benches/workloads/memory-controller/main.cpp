// A generator keeps a DRAM controller busy. The time goes into methods that read timing rules.
// With a second argument, each bank serves its requests in order.
#include "controller.h"
#include <cstdio>
#include <cstdlib>
#include <tlm_utils/simple_initiator_socket.h>
using namespace sc_core;

constexpr unsigned BURST = 64, OUTSTANDING = 24;

struct Generator : sc_module {
    tlm_utils::simple_initiator_socket<Generator> out{"out"};
    Payload payloads[OUTSTANDING];
    unsigned char bytes[BURST] = {};
    std::vector<Payload*> spare;
    sc_event has_spare;
    long remaining = 0;
    uint64_t seed = 1, address = 0, order = 0;

    SC_CTOR(Generator) {
        for (Payload& payload : payloads) spare.push_back(&payload);
        out.register_nb_transport_bw(this, &Generator::complete);
        SC_METHOD(send);
        sensitive << has_spare;
    }

    void send() {
        for (; remaining > 0 && !spare.empty(); --remaining) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            address = seed >> 62 ? (seed >> 20) % (1 << 25) * BURST : address + BURST;
            Payload& payload = *spare.back();
            spare.pop_back();
            payload.set_command(seed >> 48 & 3 ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
            payload.set_address(address);
            payload.set_data_ptr(bytes);
            payload.set_data_length(BURST);
            tlm::tlm_phase phase = tlm::BEGIN_REQ;
            sc_time delay;
            out->nb_transport_fw(payload, phase, delay);
        }
    }

    tlm::tlm_sync_enum complete(Payload& payload, tlm::tlm_phase&, sc_time& delay) {
        order = order * 31 + payload.get_address() / BURST;
        spare.push_back(&payload);
        has_spare.notify(delay);
        return tlm::TLM_COMPLETED;
    }
};

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    Specification specification = Specification::example();
    Generator generator("generator");
    Controller controller("controller", specification, argc < 3);
    generator.remaining = 1'000'000 * scale;
    generator.out.bind(controller.in);
    sc_start();
    std::printf("order %016llx, %llu activations, at %s\n",
                static_cast<unsigned long long>(generator.order),
                static_cast<unsigned long long>(controller.issued[ACTIVATE]),
                sc_time_stamp().to_string().c_str());
    return 0;
}
