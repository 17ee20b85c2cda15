// A map entry edited in place by the initiator applies to its very next transaction,
// with no wait() in between.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <cstring>
#include <iostream>
#include <utility>
#include <vector>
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
    struct Range {
        uint64_t base, size;
        unsigned port;
    };
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::simple_initiator_socket<Bus> out[2];
    std::vector<Range> map{{0x000, 0x100, 0}, {0x100, 0x100, 1}};
    SC_CTOR(Bus) { in.register_b_transport(this, &Bus::transport); }
    void transport(Payload& p, sc_time& delay) {
        for (const Range& r : map) {
            if (p.get_address() - r.base >= r.size) continue;
            p.set_address(p.get_address() - r.base);
            return out[r.port]->b_transport(p, delay);
        }
        p.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
};

struct Cpu : sc_module {
    tlm_utils::simple_initiator_socket<Cpu> out{"out"};
    Bus* bus = nullptr;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        sc_time delay;
        for (unsigned i = 1, hash = 0; i <= 200000; ++i) {
            if (i == 100123) std::swap(bus->map[0].port, bus->map[1].port);
            if (i == 190456) bus->map[1].size = 0x40;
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
    cpu.bus = &bus;
    cpu.out(bus.in);
    bus.out[0](a.in);
    bus.out[1](b.in);
    sc_start();
    return 0;
}
