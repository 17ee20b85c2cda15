// Two buses forward to each other, so b_transport re-enters itself to a depth set by the address.
// Each level keeps its own locals and sees what deeper levels changed.
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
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
    tlm_utils::multi_passthrough_target_socket<Bus> in{"in"};
    tlm_utils::simple_initiator_socket<Bus> peer{"peer"};
    uint64_t window = 0x80;
    unsigned key, depth = 0, deepest = 0, served = 0;
    Bus(sc_module_name, unsigned k) : key(k) { in.register_b_transport(this, &Bus::transport); }
    void transport(int, Payload& p, sc_time& delay) {
        deepest = std::max(deepest, ++depth);
        delay += sc_time(1, SC_NS);
        if (p.get_address() < window) {
            ++served;
            if (served == 50060 || served == 95200) window /= 4;
            reply(p, p.get_address() * key);
        } else {
            unsigned inner = read32(peer, p.get_address() - window, delay);
            reply(p, inner * key + depth + window);
        }
        --depth;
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
    Bus north("north", 3), south("south", 5);
    cpu.out(north.in);
    north.peer(south.in);
    south.peer(north.in);
    sc_start();
    for (Bus* b : {&north, &south})
        std::cout << b->name() << " served " << b->served << " deepest " << b->deepest << '\n';
    return 0;
}
