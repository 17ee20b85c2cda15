// An initiator writes the numbers below 1000, through a socket, to whichever device is linked in.
#include "device.h"
#include <cstdio>
#include <memory>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
using namespace sc_core;

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    std::unique_ptr<Device> device{make_device()};
    SC_CTOR(Target) { in.register_b_transport(this, &Target::transport); }
    void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
        device->write(payload.get_address());
        delay += sc_time(10, SC_NS);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        for (unsigned i = 0; i < 1000; ++i) {
            tlm::tlm_generic_payload payload;
            sc_time delay;
            payload.set_address(i);
            out->b_transport(payload, delay);
            wait(delay);
        }
    }
};

EXPORTED int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Target target("target");
    cpu.out(target.in);
    sc_start();
    std::printf("sum %08x at %s\n", target.device->sum(), sc_time_stamp().to_string().c_str());
    return 0;
}
