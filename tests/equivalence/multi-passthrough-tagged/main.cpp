// Multi-sockets and tagged sockets that share one callback each pass their own index or tag.
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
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

struct Crossbar : sc_module {
    tlm_utils::multi_passthrough_target_socket<Crossbar> in{"in"};
    tlm_utils::multi_passthrough_initiator_socket<Crossbar> out{"out"};
    unsigned seen = 0, rotation = 0;
    SC_CTOR(Crossbar) { in.register_b_transport(this, &Crossbar::transport); }
    void transport(int id, Payload& p, sc_time& delay) {
        ++seen;
        if (seen == 200123 || seen == 380456) ++rotation;
        delay += sc_time(1 + id, SC_NS);
        out[(p.get_address() / 0x100 + id + rotation) % out.size()]->b_transport(p, delay);
    }
};

struct Banks : sc_module {
    tlm_utils::simple_target_socket_tagged<Banks> a{"a"}, b{"b"};
    tlm_utils::passthrough_target_socket_tagged<Banks> c{"c"};
    SC_CTOR(Banks) {
        a.register_b_transport(this, &Banks::transport, 40);
        b.register_b_transport(this, &Banks::transport, 7);
        c.register_b_transport(this, &Banks::transport, 19);
    }
    void transport(int tag, Payload& p, sc_time& delay) {
        reply(p, p.get_address() * tag);
        delay += sc_time(tag, SC_PS);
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
    Cpu first("first"), second("second");
    Crossbar crossbar("crossbar");
    Banks banks("banks");
    second.out(crossbar.in); // Indices follow binding order, not construction order.
    first.out(crossbar.in);
    crossbar.out(banks.c);
    crossbar.out(banks.a);
    crossbar.out(banks.b);
    sc_start();
    return 0;
}
