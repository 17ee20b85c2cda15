// Another process remaps the bus while a transaction waits inside b_transport.
// The waiting transaction resumes with the new route.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <utility>
using namespace sc_core;
using Payload = tlm::tlm_generic_payload;

template <class Socket> unsigned read32(Socket& socket, uint64_t addr, sc_time& delay) {
    unsigned value = 0;
    Payload p;
    p.set_read();
    p.set_address(addr);
    p.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    p.set_data_length(4);
    p.set_streaming_width(4);
    socket->b_transport(p, delay);
    return value;
}
inline void reply(Payload& p, unsigned value) {
    std::memcpy(p.get_data_ptr(), &value, 4);
    p.set_response_status(tlm::TLM_OK_RESPONSE);
}

struct Rom : sc_module {
    tlm_utils::simple_target_socket<Rom> in{"in"};
    unsigned tag;
    Rom(sc_module_name, unsigned t) : tag(t) { in.register_b_transport(this, &Rom::transport); }
    void transport(Payload& p, sc_time& delay) {
        reply(p, tag * 1000 + p.get_address());
        delay += sc_time(tag, SC_NS);
    }
};

struct Bus : sc_module {
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::simple_initiator_socket<Bus> out[2];
    unsigned route = 0, seen = 0;
    sc_event stalled;
    SC_CTOR(Bus) {
        in.register_b_transport(this, &Bus::transport);
        SC_THREAD(manage);
    }
    void transport(Payload& p, sc_time& delay) {
        unsigned before = route;
        if (++seen % 97 == 0) {
            stalled.notify(1, SC_NS);
            wait(2, SC_NS);
        }
        if (route != before) std::cout << "rerouted #" << seen << " at " << sc_time_stamp() << '\n';
        out[route]->b_transport(p, delay);
    }
    void manage() {
        for (int stall = 1;; ++stall) {
            wait(stalled);
            if (stall == 1030 || stall == 1990) route ^= 1;
        }
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            hash = hash * 31 + read32(out, i * 4 % 0x200, delay);
            if (i % 1000 == 0) wait(std::exchange(delay, SC_ZERO_TIME));
            if (i % 50000 == 0)
                std::cout << name() << ' ' << hash << " at " << sc_time_stamp() << '\n';
        }
    }
};

int sc_main(int, char*[]) {
    Cpu cpu("cpu");
    Bus bus("bus");
    Rom a("a", 1), b("b", 7);
    cpu.out(bus.in);
    bus.out[0](a.in);
    bus.out[1](b.in);
    sc_start();
    return 0;
}
