// b_transport into a socket that has only a non-blocking callback goes through the socket's own
// converter, with its extra process, waits and delta cycles.
#include <tlm_utils/peq_with_get.h>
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

struct Target : sc_module {
    tlm_utils::simple_target_socket<Target> in{"in"};
    tlm_utils::peq_with_get<Payload> queue{"queue"};
    unsigned seen = 0, latency = 2;
    SC_CTOR(Target) {
        in.register_nb_transport_fw(this, &Target::forward);
        SC_METHOD(respond);
        sensitive << queue.get_event();
        dont_initialize();
    }
    tlm::tlm_sync_enum forward(Payload& p, tlm::tlm_phase& phase, sc_time& delay) {
        if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
        if (++seen == 1)
            std::cout << "called by " << sc_get_current_process_handle().name() << '\n';
        if (seen == 100123 || seen == 190456) latency += 3;
        reply(p, p.get_address() + latency);
        if (seen % 4 != 0) return tlm::TLM_COMPLETED;
        queue.notify(p, delay + sc_time(latency, SC_NS));
        return tlm::TLM_ACCEPTED;
    }
    void respond() {
        while (Payload* p = queue.get_next_transaction()) {
            tlm::tlm_phase phase = tlm::BEGIN_RESP;
            sc_time delay;
            in->nb_transport_bw(*p, phase, delay);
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
    Target target("target");
    cpu.out(target.in);
    sc_start();
    std::cout << "delta " << sc_delta_count() << '\n';
    return 0;
}
