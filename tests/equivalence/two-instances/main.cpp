// Instances of one class keep their own targets and fields, also when two of them start out equal
// and only one is later changed.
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

struct Fifo : sc_module {
    tlm_utils::simple_target_socket<Fifo> in{"in"};
    unsigned next = 0;
    SC_CTOR(Fifo) { in.register_b_transport(this, &Fifo::transport); }
    void transport(Payload& p, sc_time& delay) {
        reply(p, next += 3);
        delay += sc_time(2, SC_NS);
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
    Cpu first("first"), second("second"), third("third");
    Rom a("a", 3), b("b", 3);
    Fifo fifo("fifo");
    first.out(a.in);
    second.out(b.in);
    third.out(fifo.in);
    sc_start(301, SC_US);
    b.tag = 5;
    sc_start(270, SC_US);
    a.tag = 4;
    sc_start();
    return 0;
}
