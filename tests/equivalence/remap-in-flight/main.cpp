// A target remaps the bus while that bus is forwarding to it. The rest of the same
// transaction already sees the new route.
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

struct Bus : sc_module {
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::simple_initiator_socket<Bus> out[2];
    unsigned route = 0, crossed = 0;
    SC_CTOR(Bus) { in.register_b_transport(this, &Bus::transport); }
    void transport(Payload& p, sc_time& delay) {
        unsigned before = route;
        out[route]->b_transport(p, delay);
        delay += sc_time(route ? 5 : 1, SC_NS);
        if (route != before) ++crossed;
    }
};

struct Bank : sc_module {
    tlm_utils::simple_target_socket<Bank> in{"in"};
    Bus& bus;
    unsigned id, left;
    Bank(sc_module_name, Bus& b, unsigned i, unsigned n) : bus(b), id(i), left(n) {
        in.register_b_transport(this, &Bank::transport);
    }
    void transport(Payload& p, sc_time&) {
        if (--left == 0) bus.route ^= 1;
        reply(p, id + bus.route * 100 + p.get_address());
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
    Bank boot("boot", bus, 3, 100123), ram("ram", bus, 8, 90333);
    cpu.out(bus.in);
    bus.out[0](boot.in);
    bus.out[1](ram.in);
    sc_start();
    std::cout << "remapped in flight " << bus.crossed << '\n';
    return 0;
}
